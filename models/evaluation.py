"""What scoring a model on labelled recordings gives, whatever its task."""

from collections import Counter
from dataclasses import dataclass, field

from .rates import FalseRate


@dataclass
class Evaluation:
    """The figures for one set of recordings. One that the labels leave undefined is left out."""

    figures: dict[str, float] = field(default_factory=dict)  # shares, or seconds if named *_s
    false_rates: dict[str, FalseRate] = field(default_factory=dict)
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)  # (labelled, found)
