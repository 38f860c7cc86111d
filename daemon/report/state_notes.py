"""Reads a source that has no account of watched time: the first release's, or a list of events."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Final

from ...drivers.anchors import Anchors
from ...models.watched import Sight
from ..events import Activity, Event
from ..journal.lines import ModelInfo, SourceNote
from .capture import Capture, CaptureBuilder, Steps

WITH_SIGNAL: Final = ("ok", "too_slow", "model_failed")
_MODEL_OFF: Final = "model off"
_MAX_LEAD_S: Final = 5.0


class StateNotes:
    """Takes the changes of a source's state for its account. All is in POSIX time."""

    def __init__(self) -> None:
        self.notes: list[SourceNote] = []
        self._seen, self._anchors = CaptureBuilder(activities_lapse=False), Anchors()
        self._sights: defaultdict[str, Steps] = defaultdict(Steps)  # by task

    @property
    def outran_the_host(self) -> bool:
        """Whether it came far faster than real time, so that its times tell nothing."""
        ahead_s = total_s = 0.0
        for before, after in pairwise(self.notes):
            if before.state == "waiting":
                ahead_s += after.stream_s
            elif before.state in WITH_SIGNAL:  # during an outage the card's clock may jump
                host_s = (after.time - before.time).total_seconds()
                ahead_s += after.stream_s - before.stream_s - host_s
                total_s += host_s
        return ahead_s > _MAX_LEAD_S + total_s

    def note(self, note: SourceNote, models: Sequence[ModelInfo]) -> None:
        """Take a change of state."""
        self.notes.append(note)
        at_s = note.time.timestamp()
        for model in models:
            sight = Sight.WATCHED if model.name in note.models_on else _MODEL_OFF
            self._sights[model.task].change(at_s, sight if note.state in WITH_SIGNAL else None)
            if model.task == "gait" and (note.activity or sight != Sight.WATCHED):
                self._seen.activity.change(at_s, note.activity)

    def add(self, event: Event) -> None:
        """Take an event."""
        if event.time:
            self._seen.add(event, at_s := event.time.timestamp())
            if isinstance(event, Activity):
                self._anchors.set(event.start_s, at_s - event.start_s)

    def place(self, capture: Capture) -> None:
        """Put it all into a capture whose running time is known."""
        for task, steps in self._sights.items():
            for sight, spans in steps.spans().items():
                self._seen.spans[task, sight] = list(spans & capture.running)
        if not self.notes:
            self._seen.assume_watched(capture.start_s, capture.end_s)
        self._seen.place(capture, Anchors())
        capture.anchors = self._anchors
