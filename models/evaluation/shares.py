"""How sure a share of a few examples is."""

import math
from typing import Final, NamedTuple

_Z: Final = 1.96


class Share(NamedTuple):
    """So many of so many, which are not none."""

    part: int
    whole: int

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
