"""Keeps the records round each source's latest gesture in memory, for `csid record --last`."""

import time
from collections import deque
from collections.abc import Sequence
from typing import Final, NamedTuple

from ..bulk import LastGestureMessage
from ..bus.publisher import Run
from ..events import Event, Gesture

_BEFORE_S: Final = 2.0
_AFTER_S: Final = 1.0  # after the decision
_RECENT_S: Final = 7.5 + _BEFORE_S  # an event's start lies at most 7.5 s before its decision
_MAX_BYTES: Final = 32 << 20  # in case stream time stands still


class _Chunk(NamedTuple):
    end_s: float  # stream time
    data: bytes


class LastGesture:
    """The recent records of one source, and those of its latest gesture."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._recent: deque[_Chunk] = deque()
        self._n_recent_bytes = 0
        self._gesture: Gesture | None = None
        self._clip: list[bytes] = []
        self._room_bytes = 0  # that the clip may still take
        self._kept_s = 0.0  # on the monotonic clock

    def add(self, data: bytes, end_s: float) -> None:
        """Take whole records that reach until `end_s` of stream time."""
        recent = self._recent
        previous_s = recent[-1].end_s if recent else end_s
        while recent and (
            recent[0].end_s < previous_s - _RECENT_S or self._n_recent_bytes > _MAX_BYTES
        ):
            self._n_recent_bytes -= len(recent.popleft().data)
        recent.append(_Chunk(end_s, data))
        self._n_recent_bytes += len(data)
        if self._gesture and previous_s < self._gesture.decided_s + _AFTER_S:
            self._room_bytes -= len(data)
            self._clip += [data] if self._room_bytes >= 0 else []

    def note(self, events: Sequence[Event]) -> None:
        """Take the events that the records so far have given."""
        for gesture in (event for event in events if isinstance(event, Gesture)):
            self._gesture, self._kept_s, self._room_bytes = gesture, time.monotonic(), _MAX_BYTES
            self._clip = [it.data for it in self._recent if it.end_s > gesture.start_s - _BEFORE_S]

    def message(self, run: Run) -> LastGestureMessage:
        """What is kept, also if that is nothing."""
        return LastGestureMessage(
            run=run.id,
            seq=run.next_seq("last_gesture"),
            source=self._source,
            label=self._gesture.label if self._gesture else None,
            age_s=round(time.monotonic() - self._kept_s, 3) if self._gesture else 0,
            data=b"".join(self._clip),
        )
