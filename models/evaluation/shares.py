"""How sure a share of a few examples is."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Final, NamedTuple, Self

_Z: Final = 1.96


class Share(NamedTuple):
    """So many of so many, which are not none."""

    part: int
    whole: int

    @classmethod
    def of(cls, outcomes: Sequence[bool]) -> Self:
        """The share of those that are true."""
        return cls(sum(outcomes), len(outcomes))

    @property
    def value(self) -> float:
        """From 0 to 1."""
        return self.part / self.whole

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which takes the examples as independent."""
        spread = _Z * math.sqrt(self.part * (1 - self.value) + _Z**2 / 4)
        middle, total = self.part + _Z**2 / 2, self.whole + _Z**2
        return max((middle - spread) / total, 0), min((middle + spread) / total, 1)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.value:.1%} ({self.part} of {self.whole}; {100 * low:.0f}-{high:.0%})"


class MeanShare(NamedTuple):
    """The mean of a share for each of some people. Seconds of one person are not independent."""

    shares: Sequence[float]

    @property
    def value(self) -> float:
        """From 0 to 1."""
        return fmean(self.shares)

    @property
    def interval(self) -> tuple[float, float] | None:
        """Student's 95% interval. People who all score alike, or one alone, show no spread."""
        from scipy.special import stdtrit  # here, to spare the daemon its 20 MB

        if len(set(self.shares)) < 2:
            return None
        n_people = len(self.shares)
        spread = float(stdtrit(n_people - 1, 0.975)) * stdev(self.shares) / math.sqrt(n_people)
        return max(self.value - spread, 0), min(self.value + spread, 1)

    def __str__(self) -> str:
        if len(self.shares) == 1:
            return f"{self.value:.1%} (1 person)"
        ends = self.interval
        interval = f"; {100 * ends[0]:.0f}-{ends[1]:.0%}" if ends else ""
        return f"{self.value:.1%} (mean of {len(self.shares)} people{interval})"
