"""Ties a stream's time to the time of day."""

import math
from bisect import bisect_right
from operator import itemgetter
from typing import Final

import numpy as np

from .packets import Packets

MAX_BACKLOG_S: Final = 65.0  # that a live sender may make up: a minute, and its buffers
_TOLERANCE_S: Final = 0.02  # under one frame of video
_PROVISIONAL_S: Final = 30.0  # drift alone takes longer to use up the tolerance
_GAP_S: Final = 0.5


class Anchors:
    """From each anchor to the next, POSIX time is stream time plus that anchor's offset.

    No packet comes early. So if a fresh anchor is undercut, its packets were a backlog, and it is
    corrected rather than followed by another.
    """

    def __init__(self) -> None:
        self.points: list[tuple[float, float]] = []  # stream time, rising; offset
        self.changed_s = math.inf  # the earliest stream time that was tied since this was reset
        self._seen_s = -math.inf  # POSIX time of the last anchor's evidence
        self._last_s = 0.0

    def index(self, stream_s: float) -> int:
        """That of the anchor in force. The first also holds for the time before it."""
        return max(0, bisect_right(self.points, stream_s, key=itemgetter(0)) - 1)

    def to_posix(self, stream_s: float) -> float:
        """When a moment of the stream was. Without anchors it stays as it is."""
        return stream_s + (self.points[self.index(stream_s)][1] if self.points else 0)

    def set(self, stream_s: float, offset_s: float) -> None:
        """Add an anchor, which overrules those at or after it."""
        while self.points and self.points[-1][0] >= stream_s:
            self.points.pop()
        self.points.append((stream_s, offset_s))
        self.changed_s = min(self.changed_s, stream_s)

    def tie(self, stream_s: float, offset_s: float, seen_s: float, *, after_gap: bool) -> None:
        """Add an anchor that was seen at a POSIX time, or correct the last one by it."""
        if self.points and abs(seen_s - self._seen_s) < _PROVISIONAL_S:
            last_s, last_offset_s = self.points[-1]
            # Over a gap, a greater gain is the leap of a radio's clock.
            if 0 < last_offset_s - offset_s <= (MAX_BACKLOG_S if after_gap else math.inf):
                stream_s = last_s
        self._seen_s = seen_s
        self.set(stream_s, offset_s)

    def note(self, packets: Packets, offset_s: float, since_s: float | None = None) -> None:
        """Take the offset of the last of the next packets. It may have held from `since_s`."""
        time_s, before_s = packets.time_s, self._last_s
        self._last_s = float(time_s[-1])
        if packets.breaks.any():
            self._seen_s, since_s = -math.inf, float(time_s[packets.breaks][-1])
        elif self.points and abs(offset_s - self.points[-1][1]) <= _TOLERANCE_S:
            return
        waits_s = np.diff(time_s, prepend=before_s)
        after_gap = bool(waits_s.max() > _GAP_S)
        if since_s is None:
            since_s = float(time_s[waits_s.argmax() if after_gap else 0])
        self.tie(since_s, offset_s, self._last_s + offset_s, after_gap=after_gap)
