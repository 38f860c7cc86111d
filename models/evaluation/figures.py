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

    def add_false_events(self, n_events: int, kind: str, hours: float) -> None:
        """Count the false events of some more hours of `quiet` or `moving` time."""
        if hours:
            before = self.false_rates.get(kind, FalseRate(0, 0))
            self.false_rates[kind] = FalseRate(before.events + n_events, before.hours + hours)
