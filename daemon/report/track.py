"""What is known about one source over time, whether it came from a journal or a recording."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Final, NamedTuple

from ..events import Activity, Event, FogEnd, FogStart, Gesture, Origin
from ..journal.lines import ModelInfo
from .intervals import Intervals
from .local_time import clock_s, local

_OVERLAP_S: Final = 2.0  # more than the clocks of two consecutive captures disagree by


class Episode(NamedTuple):
    """One freeze, on its track's time axis."""

    start_s: float
    end_s: float
    event: FogStart | FogEnd  # its start, if its end has not been written

    @property
    def length_s(self) -> float:
        """How long it was seen to last."""
        return self.end_s - self.start_s

    @property
    def reason(self) -> str:
        """Why it ended. Unless that is `recovered`, it may have gone on unseen."""
        return self.event.reason if isinstance(self.event, FogEnd) else "open"


class Steps:
    """A value that changes over time. A change dated back overrules those after its date."""

    def __init__(self) -> None:
        self._changes: list[tuple[float, str | None]] = []

    def change(self, at_s: float, value: str | None) -> None:
        """From `at_s` on the value is this; None if there is none."""
        while self._changes and self._changes[-1][0] >= at_s:
            self._changes.pop()
        self._changes.append((at_s, value))

    def spans(self) -> dict[str, Intervals]:
        """When each value held. The last holds for ever."""
        pairs = defaultdict(list)
        for (start_s, value), (end_s, _) in pairwise([*self._changes, (float("inf"), None)]):
            if value is not None:
                pairs[value].append((start_s, end_s))
        return {value: Intervals(found) for value, found in pairs.items()}


@dataclass
class Capture:
    """One recording, or one source during one run of the daemon.

    Its axis is POSIX time if it is `dated`, and else stream time.
    """

    source: str
    origin: Origin
    folder: Path
    dated: bool
    path: Path | None = None  # of a recording
    models: Sequence[ModelInfo] = ()
    start_s: float = 0
    end_s: float = 0
    gaps_known: bool = True
    breaks_off: bool = False  # its daemon fell silent without a clean stop
    running: Intervals = field(default_factory=Intervals)
    signal: Intervals = field(default_factory=Intervals)
    model_on: dict[str, Intervals] = field(default_factory=dict)  # by task
    activity: Steps = field(default_factory=Steps)
    episodes: dict[str, Episode] = field(default_factory=dict)
    gestures: list[tuple[float, str]] = field(default_factory=list)
    anchors: list[tuple[float, float]] = field(default_factory=list)  # stream time, axis time

    def add(self, event: Event) -> None:
        """Place an event on the axis. A freeze lasts until it was decided, unless it has ended."""
        at_s = event.time.timestamp() if self.dated and event.time else self.to_axis(event.start_s)
        if isinstance(event, Activity):
            self.activity.change(at_s, event.label)
            if self.dated and not self.path:
                self.anchors.append((event.start_s, at_s))
        elif isinstance(event, Gesture):
            self.gestures.append((at_s, event.label))
        elif isinstance(event, FogStart | FogEnd):
            last_s = event.decided_s if event.end_s is None else event.end_s
            self.episodes[event.episode] = Episode(at_s, at_s + last_s - event.start_s, event)

    def to_axis(self, stream_s: float) -> float:
        """Where a moment of stream time lies."""
        if not self.anchors:
            return stream_s
        after = bisect_right(self.anchors, stream_s, key=itemgetter(0))
        anchor_s, at_s = self.anchors[max(0, after - 1)]
        return at_s + stream_s - anchor_s


class Track:
    """Captures of one source that follow each other. Time between them counts as missing."""

    def __init__(self, name: str, captures: Sequence[Capture]) -> None:
        self.name, self.captures = name, captures
        self.origin, self.dated = captures[0].origin, captures[0].dated
        self.gaps_known = all(capture.gaps_known for capture in captures)
        episodes = (episode for capture in captures for episode in capture.episodes.values())
        self.episodes = sorted(episodes, key=attrgetter("start_s"))
        used = [it.setting for capture in captures for it in capture.models]
        self.settings = sorted(filter(None, {*used, *(it.event.setting for it in self.episodes)}))
        self.gestures = sorted(gesture for capture in captures for gesture in capture.gestures)
        self.frozen = Intervals((episode.start_s, episode.end_s) for episode in self.episodes)
        self.start_s = min([captures[0].start_s, *self.frozen.edges[:1, 0].tolist()])
        self.end_s = max([captures[-1].end_s, *self.frozen.edges[-1:, 1].tolist()])
        self.broke_off_s = self.end_s if captures[-1].breaks_off else None
        if self.broke_off_s is not None:  # or the day on which the daemon died would look whole
            midnight_s = clock_s(local(self.end_s).date() + timedelta(1))
            self.end_s = min(midnight_s, datetime.now(UTC).timestamp())

        # Each holds the one before: a freeze was watched, and what was watched had a signal.
        self.watched = self._model_on("gait") | self.frozen
        self.signal = Intervals.union(capture.signal for capture in captures) | self.watched
        self.running = Intervals.union(capture.running for capture in captures) | self.signal
        self.gestures_watched = self._model_on("gesture")

        parts = defaultdict(list)
        for capture in captures:
            for label, spans in capture.activity.spans().items():
                parts[label].append(spans.within(capture.start_s, capture.end_s))
        unfrozen = self.watched - self.frozen
        self.activities = {
            label: Intervals.union(found) & unfrozen for label, found in parts.items()
        }
        self.activities["fog"] = self.frozen

    def _model_on(self, task: str) -> Intervals:
        return Intervals.union(capture.model_on.get(task, Intervals()) for capture in self.captures)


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
