"""What scoring a model on labelled recordings gives, whatever its task."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final, NamedTuple, TypeAlias

from ...drivers.span import Span
from .rates import FalseRate
from .shares import MeanShare, Share

Estimate: TypeAlias = Share | MeanShare
NO_EVENT: Final = "(none)"


class Verdict(NamedTuple):
    """What a model made of one labelled span."""

    span: Span
    expected: str  # the class that its label stands for
    found: tuple[str, ...]  # never empty: it may be `NO_EVENT`


@dataclass
class Evaluation:
    """The figures for one set of recordings. One that the labels leave undefined is left out."""

    figures: dict[str, float] = field(default_factory=dict)  # shares, or seconds if named *_s
    estimates: dict[str, Estimate] = field(default_factory=dict)  # how sure the shares are
    false_rates: dict[str, FalseRate] = field(default_factory=dict)
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)  # (labelled, found)
    verdicts: list[Verdict] = field(default_factory=list)

    def add_estimates(self, estimates: Mapping[str, Estimate]) -> None:
        """Take some figures that come with their counts."""
        self.estimates |= estimates
        self.figures |= {name: it.value for name, it in estimates.items()}

    def add_verdict(self, span: Span, expected: str, found: str) -> None:
        """Count a span that gets one class."""
        self.verdicts.append(Verdict(span, expected, (found,)))
        self.confusion[expected, found] += 1

    def add_false_events(self, n_events: int, kind: str, hours: float) -> None:
        """Count the false events of some more hours of `quiet` or `moving` time."""
        if hours:
            before = self.false_rates.get(kind, FalseRate(0, 0))
            self.false_rates[kind] = FalseRate(before.events + n_events, before.hours + hours)

    def by_class(self) -> dict[str, dict[str, Share]]:
        """The `recall` and `precision` of each class, as far as they are defined."""
        expected = Counter(it.expected for it in self.verdicts)
        found = Counter(label for it in self.verdicts for label in it.found)
        hits = Counter(it.expected for it in self.verdicts if it.expected in it.found)
        wholes = {"recall": expected, "precision": found}
        return {
            label: {name: Share(hits[label], n[label]) for name, n in wholes.items() if n[label]}
            for label in sorted({*expected, *found} - {NO_EVENT})
        }
