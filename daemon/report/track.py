"""What is known about one source over time, whether it came from a journal or from recordings."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Final, NamedTuple

from ...models.watched import Sight
from ..events import Origin
from ..journal.lines import DOWN_AFTER_S
from .capture import Capture
from .intervals import Intervals
from .local_time import clock_s, local

STOPPED: Final = "csid stopped"
CRASHED: Final = "csid crashed"
SUSPENDED: Final = "csid suspended"
NOT_RUNNING: Final = "csid not running"  # and its journal does not say why
NOT_RECORDING: Final = "not recording"
SHORTEST_GAP_S: Final = 0.5  # shorter ones are counted, and not listed
_OVERLAP_S: Final = 2.0  # more than the clocks of two consecutive captures disagree by
_BY_DESIGN: Final = (Sight.OTHER_RADIO, Sight.TURNED_OFF)


class Gap(NamedTuple):
    """A time that was not watched."""

    start_s: float
    end_s: float
    cause: str  # for people

    @property
    def length_s(self) -> float:
        """How long it lasted."""
        return self.end_s - self.start_s


class Track:
    """Captures of one source that follow each other. Time between them counts as missing."""

    def __init__(self, name: str, captures: Sequence[Capture]) -> None:
        self.name, self.captures, last = name, captures, captures[-1]
        self.origin, self.dated = last.origin, last.dated
        self.gaps_known = all(capture.gaps_known for capture in captures)
        episodes = (episode for capture in captures for episode in capture.episodes)
        self.episodes = sorted(episodes, key=attrgetter("start_s"))
        used = [it.setting for capture in captures for it in capture.models]
        self.settings = sorted(filter(None, {*used, *(it.event.setting for it in self.episodes)}))
        self.gestures = sorted(gesture for capture in captures for gesture in capture.gestures)

        # Each holds the one before: a freeze was watched, and what was watched had a signal.
        self.frozen = Intervals((episode.start_s, episode.end_s) for episode in self.episodes)
        sought = (capture.watched("gait") for capture in captures if capture.seeks_freezes)
        self.watched = Intervals.union([*sought, self.frozen])
        self.signal = Intervals.union([*(capture.signal for capture in captures), self.watched])
        self.running = Intervals.union([*(capture.running for capture in captures), self.signal])
        self.gestures_watched = Intervals.union(it.watched("gesture") for it in captures)
        self.motion_watched = Intervals.union(it.watched("motion") for it in captures)
        self.moving = Intervals.union(capture.moving for capture in captures)

        self.start_s = min([captures[0].start_s, *self.running.edges[:1, 0].tolist()])
        self.end_s = max([last.end_s, *self.running.edges[-1:, 1].tolist()])
        is_dead = last.ending == CRASHED and time.time() - self.end_s > DOWN_AFTER_S
        self.broke_off_s = self.end_s if is_dead else None
        if is_dead or last.ending == STOPPED:  # or its last day would look whole
            midnight_s = clock_s(local(self.end_s).date() + timedelta(1))
            self.end_s = max(self.end_s, min(midnight_s, time.time()))

        parts = defaultdict(list)
        for capture in captures:
            for label, spans in capture.activities.items():
                parts[label].append(spans)
        self.activities = {label: Intervals.union(it) - self.frozen for label, it in parts.items()}
        self.activities["fog"] = self.frozen

    @cached_property
    def gaps(self) -> list[Gap]:
        """The times in which no freeze could have been seen, in order."""
        return self.find_gaps(self.watched, ["gait"]) if self.gaps_known else []

    def find_gaps(self, watched: Intervals, tasks: Sequence[str]) -> list[Gap]:
        """What is not `watched`, in order, with the causes that held for these tasks."""
        gaps, left = [], (~watched).within(self.start_s, self.end_s)
        for cause, spans in self._causes(tasks):
            gaps += [Gap(*it, cause) for it in left & spans if it[1] - it[0] >= SHORTEST_GAP_S]
            left -= spans
        return sorted(gaps)

    def _causes(self, tasks: Sequence[str]) -> Iterator[tuple[str, Intervals]]:
        """Each cause with when it held. Of those that held together, the first counts."""
        sights, endings = defaultdict(list), defaultdict(list)
        nexts_s = [*(capture.start_s for capture in self.captures[1:]), math.inf]
        for capture, next_s in zip(self.captures, nexts_s, strict=True):
            endings[capture.ending or NOT_RUNNING].append((capture.end_s, next_s))
            for (task, sight), spans in capture.sights.items():
                if task in tasks:  # what the model watched is left only if freezes are ignored
                    sights[Sight.TURNED_OFF if sight == Sight.WATCHED else sight].append(spans)
        for sight in sorted(sights, key=lambda it: it in _BY_DESIGN):
            yield str(sight), Intervals.union(sights[sight])
        yield Sight.TURNED_OFF.value, self.signal
        yield Sight.NO_SIGNAL.value, self.running
        yield SUSPENDED, Intervals.union(capture.suspended for capture in self.captures)
        yield from ((ending, Intervals(spans)) for ending, spans in endings.items())
        yield NOT_RUNNING, ~Intervals()


def join_captures(captures: Iterable[Capture]) -> list[Track]:
    """A track for each source, origin and folder. Captures that overlap cannot be of one source."""
    lanes: defaultdict[tuple[Origin, Path, str], list[list[Capture]]] = defaultdict(list)
    for capture in sorted(captures, key=attrgetter("start_s")):
        known = lanes[capture.origin, capture.folder, capture.source]
        lane = next((lane for lane in known if _follows(capture, lane[-1])), None)
        if lane is None:
            known.append([capture])
        else:
            lane.append(capture)

    folders = defaultdict(set)
    for origin, folder, source in lanes:
        folders[origin, source].add(folder)
    tracks = []
    for (origin, folder, source), found in sorted(lanes.items()):
        name = f"{source} in {folder}" if len(folders[origin, source]) > 1 else source
        for number, lane in enumerate(found, 1):
            tracks.append(Track(f"{name} ({number})" if len(found) > 1 else name, lane))
    return tracks


def _follows(capture: Capture, last: Capture) -> bool:
    return capture.dated and last.dated and capture.start_s >= last.end_s - _OVERLAP_S
