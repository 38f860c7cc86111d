"""What csid saw of one stream, gathered in the stream's time and then placed on the clock."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np

from ...drivers.anchors import Anchors
from ...models.watched import Sight
from ..events import Activity, Event, FogEnd, FogStart, Gesture, MotionEnd, MotionStart, Origin
from ..journal.lines import ModelInfo, SightSpan
from .intervals import Intervals

_STEP_S: Final = 0.25  # a smaller change between two anchors is drift, and leaves no gap


class Episode(NamedTuple):
    """One freeze."""

    start_s: float
    end_s: float
    event: FogStart | FogEnd  # the first that told of it
    reason: str  # why it ended; unless that is `recovered`, it may have gone on unseen

    @property
    def length_s(self) -> float:
        """How long it was seen to last."""
        return self.end_s - self.start_s


class RecordedFile(NamedTuple):
    """A recording, and where it lies in its capture's stream time."""

    path: str
    start_s: float
    end_s: float


class Steps:
    """A value that changes over time. A change dated back overrules those after its date."""

    def __init__(self) -> None:
        self._changes: list[tuple[float, str | None]] = []

    def change(self, at_s: float, value: str | None) -> None:
        """From `at_s` on the value is this; None if there is none."""
        while self._changes and self._changes[-1][0] >= at_s:
            self._changes.pop()
        self._changes.append((at_s, value))

    def spans(self, lapses_s: Sequence[float] = ()) -> dict[str, Intervals]:
        """When each value held: until the next change, or the next of the rising `lapses_s`."""
        pairs, lapses_s = defaultdict(list), [*lapses_s, math.inf]
        for (start_s, value), (end_s, _) in pairwise([*self._changes, (math.inf, None)]):
            if value is not None:
                pairs[value].append(
                    (start_s, min(end_s, lapses_s[bisect_right(lapses_s, start_s)]))
                )
        return {value: Intervals(found) for value, found in pairs.items()}


@dataclass
class Capture:
    """Recordings that are one stream, or one source during one run of the daemon.

    Its axis is POSIX time if it is `dated`, and else stream time.
    """

    source: str
    origin: Origin
    folder: Path
    dated: bool
    models: Sequence[ModelInfo] = ()
    files: Sequence[RecordedFile] = ()
    anchors: Anchors = field(default_factory=Anchors)  # from stream time to its axis
    start_s: float = 0  # of the run or the recordings; a backlog may reach further back
    end_s: float = 0
    ending: str | None = None  # the cause of the gap that follows it, if that is known
    gaps_known: bool = True
    seeks_freezes: bool = True
    n_packets: int = 0
    running: Intervals = field(default_factory=Intervals)
    suspended: Intervals = field(default_factory=Intervals)
    sights: dict[tuple[str, str], Intervals] = field(default_factory=dict)  # by task and `Sight`
    activities: dict[str, Intervals] = field(default_factory=dict)
    episodes: list[Episode] = field(default_factory=list)
    gestures: list[tuple[float, str]] = field(default_factory=list)
    moving: Intervals = field(default_factory=Intervals)

    @property
    def signal(self) -> Intervals:
        """When packets came."""
        return Intervals.union(self.sights.values())

    def watched(self, task: str) -> Intervals:
        """When a task's model was at work."""
        return self.sights.get((task, Sight.WATCHED), Intervals())


class CaptureBuilder:
    """The events and the account of watched time of one stream, all on one axis."""

    def __init__(self, *, activities_lapse: bool = True) -> None:
        """If they lapse, an activity ends with the watched time that it lies in."""
        self._activities_lapse = activities_lapse
        self.spans: defaultdict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
        self.activity = Steps()
        self.episodes: list[Episode] = []
        self._gestures: list[tuple[float, str]] = []
        self._motions: dict[str, tuple[float, float]] = {}  # by id; an open one lasts for ever
        self._is_taken_up = False  # the last episode
        self._indices: dict[str, int] = {}  # in `episodes`, by id

    def add_spans(self, by_task: Mapping[str, Iterable[SightSpan]]) -> None:
        """Take the next part of the account."""
        for task, spans in by_task.items():
            for sight, start_s, end_s in spans:
                own = self.spans[task, sight]
                own.append((own.pop()[0] if own and own[-1][1] == start_s else start_s, end_s))

    def assume_watched(self, start_s: float, end_s: float) -> None:
        """For input that tells of no gaps. Only their events show that gait and motion were on."""
        was_on = {"gait": self.activity.spans(), "motion": self._motions, "gesture": True}
        for task in filter(was_on.get, was_on):
            self.spans[task, Sight.WATCHED] = [(start_s, end_s)]

    def add(self, event: Event, at_s: float) -> None:
        """Take an event whose onset lies at `at_s`."""
        if isinstance(event, Activity):
            self.activity.change(at_s, event.label)
            # A freeze may prove to have been over before the stall after which it was taken up.
            if self._is_taken_up and (last := self.episodes[-1]).start_s < at_s < last.end_s:
                self.episodes[-1] = last._replace(end_s=at_s)
        elif isinstance(event, Gesture):
            self._gestures.append((at_s, event.label))
        elif isinstance(event, MotionStart | MotionEnd):
            end_s = math.inf if event.end_s is None else at_s + event.end_s - event.start_s
            self._motions[event.episode] = at_s, end_s
        elif isinstance(event, FogStart | FogEnd):
            self._add_freeze(event, at_s)

    def _add_freeze(self, event: FogStart | FogEnd, at_s: float) -> None:
        end_s = at_s + (event.decided_s if event.end_s is None else event.end_s) - event.start_s
        reason = event.reason if isinstance(event, FogEnd) else "open"
        if event.episode not in self._indices:
            # One that a stall cut is taken up again under a new id, just where it was ended.
            self._is_taken_up = any(
                last.reason == "signal_lost" and abs(last.end_s - at_s) < 1e-4
                for last in self.episodes[-1:]
            )
            if not self._is_taken_up:
                self.episodes.append(Episode(at_s, end_s, event, reason))
            self._indices[event.episode] = len(self.episodes) - 1
        index = self._indices[event.episode]
        self.episodes[index] = self.episodes[index]._replace(end_s=end_s, reason=reason)

    def place(self, capture: Capture, anchors: Anchors) -> None:
        """Put all this into a capture, through anchors that lead to its axis."""
        points = np.reshape(anchors.points, (-1, 2))
        steps_s = points[1:, 0][np.abs(np.diff(points[:, 1])) > _STEP_S]

        def placed(spans: Intervals) -> Intervals:
            if not len(points):
                return spans
            cuts_s = steps_s[spans.edges.ravel().searchsorted(steps_s) % 2 == 1]
            edges = np.sort(np.append(spans.edges, cuts_s.repeat(2))).reshape(-1, 2)
            indices = [
                points[:, 0].searchsorted(edges[:, 0], "right"),
                points[:, 0].searchsorted(edges[:, 1], "left"),
            ]
            return Intervals(edges + points[np.maximum(np.transpose(indices) - 1, 0), 1])

        sights = {key: Intervals(spans) for key, spans in self.spans.items()}
        watched = sights.get(("gait", Sight.WATCHED), Intervals())
        activities = self.activity.spans(
            watched.edges[:, 1].tolist() if self._activities_lapse else []
        )
        capture.sights = {key: placed(spans) for key, spans in sights.items()}
        capture.activities = {label: placed(it & watched) for label, it in activities.items()}
        moving = Intervals(self._motions.values())
        capture.moving = placed(moving & sights.get(("motion", Sight.WATCHED), Intervals()))
        capture.gestures = [(anchors.to_posix(at_s), label) for at_s, label in self._gestures]
        for episode in self.episodes:
            start_s, end_s = episode.start_s, episode.end_s
            if episode.reason == "open":  # it lasts as long as it was watched
                seen = watched.within(end_s, math.inf)
                end_s = next((end for start, end in seen if start == end_s), end_s)
            at_s = anchors.to_posix(start_s)
            capture.episodes.append(episode._replace(start_s=at_s, end_s=at_s + end_s - start_s))
