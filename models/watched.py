"""The one account of when a model could have seen something, and why not."""

from collections import defaultdict
from collections.abc import Callable
from enum import StrEnum


class Sight(StrEnum):
    """What a model could see. The values are words for people."""

    WATCHED = "watched"
    NO_SIGNAL = "no signal"
    TOO_SLOW = "too slow"
    TOO_FAST = "too fast"
    BURSTS = "bursts"
    FEW_ANTENNAS = "too few antennas"
    OTHER_RADIO = "not measured on this radio"
    TURNED_OFF = "turned off"
    FAILED = "model failed"


class WatchedTime:
    """Gives each moment of stream time its `Sight`, for one model."""

    def __init__(self) -> None:
        self.seconds: defaultdict[Sight, float] = defaultdict(float)
        self.on_span: Callable[[Sight, float, float], None] | None = None  # with start and end
        self._until_s = 0.0

    @property
    def unwatched_s(self) -> dict[Sight, float]:
        """The time that was not watched, by cause."""
        return {sight: it for sight, it in self.seconds.items() if sight is not Sight.WATCHED}

    def extend(self, sight: Sight, until_s: float) -> None:
        """Account for the time since the last call."""
        if until_s > self._until_s:
            self.seconds[sight] += until_s - self._until_s
            if self.on_span:
                self.on_span(sight, self._until_s, until_s)
            self._until_s = until_s
