"""The figures of a stretch of a track: all of it, a day, or a trial."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from operator import attrgetter, itemgetter
from statistics import median
from typing import Any, Final

from .capture import Episode
from .local_time import clock_s, local
from .track import Gap, Track

WALKS: Final = ("slow_walk", "fast_walk")
_SLIVER_S: Final = 0.001  # what rounding leaves


@dataclass(frozen=True)
class Figures:
    """What happened between two moments. The first four times add up to all of it."""

    track: Track
    start_s: float
    end_s: float
    watched_s: float
    no_signal_s: float
    not_running_s: float
    model_off_s: float  # there was a signal, and no gait model at work on it
    activity_s: dict[str, float]
    episodes: list[Episode]
    gestures: Counter[str]
    gestures_watched_s: float
    moving_s: float
    motion_watched_s: float
    is_trial: bool

    @property
    def missing_s(self) -> float:
        """How long a freeze could not have been seen."""
        return self.no_signal_s + self.not_running_s + self.model_off_s

    @property
    def frozen_s(self) -> float:
        """The time in freezes."""
        return self.activity_s.get("fog", 0)

    @property
    def walking_s(self) -> float:
        """The time walking, at any pace."""
        return sum(self.activity_s.get(label, 0) for label in WALKS)

    @property
    def percent_frozen(self) -> float | None:
        """Of a trial's watched time, or else of walking and freezing; None if there was none."""
        base_s = self.watched_s if self.is_trial else self.walking_s + self.frozen_s
        return 100 * self.frozen_s / base_s if base_s else None

    @property
    def median_s(self) -> float | None:
        """The median length of the episodes."""
        return median(it.length_s for it in self.episodes) if self.episodes else None

    @property
    def longest_s(self) -> float | None:
        """The length of the longest episode."""
        return max((it.length_s for it in self.episodes), default=None)

    @property
    def gaps(self) -> list[Gap]:
        """The gaps that begin in it, whole."""
        gaps = self.track.gaps
        return gaps[bisect_left(gaps, (self.start_s,)) : bisect_left(gaps, (self.end_s,))]

    def as_dict(self) -> dict[str, Any]:
        """For programs. What was not measured is None."""
        track = self.track
        gaps = ("watched_s", "missing_s", "no_signal_s", "not_running_s", "model_off_s")
        freezing = ("percent_frozen", "frozen_s", "walking_s", "median_s", "longest_s")
        numbers = {name: getattr(self, name) if track.gaps_known else None for name in gaps}
        numbers |= {name: getattr(self, name) if self.watched_s else None for name in freezing}
        numbers["moving_s"] = self.moving_s if self.motion_watched_s else None
        numbers["motion_watched_s"] = self.motion_watched_s if track.gaps_known else None
        return {
            "origin": track.origin,
            "source": track.name,
            "start": moment(track, self.start_s),
            "end": moment(track, self.end_s),
            **{name: None if it is None else round(it, 3) for name, it in numbers.items()},
            "episodes": len(self.episodes) if self.watched_s else None,
            "settings": track.settings,
            "activity_s": {label: round(it, 3) for label, it in self.activity_s.items()},
            "gestures": dict(self.gestures),
        }


def moment(track: Track, at_s: float) -> str | float:
    """For programs: local time with its offset, or else stream time."""
    return local(at_s).isoformat() if track.dated else round(at_s, 3)


def measure(track: Track, start_s: float, end_s: float, *, is_trial: bool = False) -> Figures:
    """An episode counts where it begins, whole; but in a trial its part inside the trial counts."""
    first, last = (
        bisect_left(track.episodes, edge, key=attrgetter("start_s")) for edge in (start_s, end_s)
    )
    episodes = track.episodes[first:last]
    if is_trial:
        episodes = [
            it._replace(start_s=max(it.start_s, start_s), end_s=min(it.end_s, end_s))
            for it in track.episodes[max(0, first - 1) : last]
            if it.end_s > start_s + _SLIVER_S
        ]
    first, last = (bisect_left(track.gestures, it, key=itemgetter(0)) for it in (start_s, end_s))
    watched_s, signal_s, running_s = (
        spans.within(start_s, end_s).total_s
        for spans in (track.watched, track.signal, track.running)
    )
    activity_s = {
        label: spans.within(start_s, end_s).total_s for label, spans in track.activities.items()
    }
    return Figures(
        track=track,
        start_s=start_s,
        end_s=end_s,
        watched_s=watched_s,
        no_signal_s=_without_sliver(running_s - signal_s),
        not_running_s=_without_sliver(end_s - start_s - running_s),
        model_off_s=_without_sliver(signal_s - watched_s),
        activity_s={label: it for label, it in activity_s.items() if it > _SLIVER_S},
        episodes=episodes,
        gestures=Counter(label for _, label in track.gestures[first:last]),
        gestures_watched_s=track.gestures_watched.within(start_s, end_s).total_s,
        moving_s=track.moving.within(start_s, end_s).total_s,
        motion_watched_s=track.motion_watched.within(start_s, end_s).total_s,
        is_trial=is_trial,
    )


def _without_sliver(seconds: float) -> float:
    return seconds if seconds > _SLIVER_S else 0.0


def whole(track: Track) -> Figures:
    """The figures of a track from its first moment to its last."""
    return measure(track, track.start_s, track.end_s)


def by_day(track: Track, *, each: bool = False) -> Iterator[tuple[date, date, Figures]]:
    """The first day, last day and figures of each local day.

    Days without csid come as one, unless `each` is wanted.
    """
    at_s = track.start_s
    while track.dated and at_s < track.end_s:
        first = local(at_s).date()
        resumed_s, _ = next(iter(track.running.within(at_s, track.end_s)), (track.end_s, 0))
        last = first if each else max(first, local(resumed_s).date() - timedelta(1))
        end_s = min(clock_s(last + timedelta(1)), track.end_s)
        yield first, last, measure(track, at_s, end_s)
        at_s = end_s
