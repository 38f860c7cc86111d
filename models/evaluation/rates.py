"""How sure a count of rare events is."""

from typing import NamedTuple


class FalseRate(NamedTuple):
    """False events in some hours of signal during which the model was on."""

    events: int
    hours: float

    @property
    def per_hour(self) -> float | None:
        """The rate seen, or None without any hours."""
        return self.events / self.hours if self.hours else None

    @property
    def upper_bound(self) -> float | None:
        """The one-sided 95% upper bound of the rate an hour, taking events as Poisson."""
        from scipy.special import gammaincinv  # here, to spare the daemon its 20 MB

        return float(gammaincinv(self.events + 1, 0.95)) / self.hours if self.hours else None

    def __str__(self) -> str:
        if not self.hours:
            return "no time to count in"
        return (
            f"{self.events} in {self.hours:.2f} h: {self.per_hour:.1f} an hour, "
            f"95% upper bound {self.upper_bound:.1f}"
        )
