"""Relates a live stream's time to the host's clock."""

import math
import time
from collections import deque
from datetime import UTC, datetime
from typing import Final, NamedTuple

from ..anchors import MAX_BACKLOG_S, Anchors
from ..packets import Packets

_MEMORY_S: Final = 10.0  # short enough to follow the drift between the two clocks
_RECENT_READS: Final = 8
_KEPT_ANCHORS: Final = 4096  # more than can be made before the journal takes them
_GAINING: Final = 1.1  # stream time for each second of the host's, in a read that catches up


class _Read(NamedTuple):
    offset_s: float  # its monotonic time minus `stream_s`
    stream_s: float  # of its last packet
    paced_s: float  # how long the stream had kept the host's pace until then


class ArrivalClock:
    """Dates stream time by the packet that lately came fastest, taking it as not late at all.

    Only time at the host's pace makes it forget that packet, so a stall and the backlog after it
    are dated by what came before them.
    """

    def __init__(self) -> None:
        self.anchors = Anchors()
        self.gain_s = 0.0  # how much faster than any before the latest packets came
        self._fastest: deque[_Read] = deque()  # in rising order of all fields
        self._offsets: deque[float] = deque(maxlen=_RECENT_READS)
        self._lags: deque[float] = deque([0.0], maxlen=_RECENT_READS)
        self._read_s = self._stream_s = self._paced_s = 0.0

    @property
    def lag_s(self) -> float:
        """How late the latest of the recent packets was, at least."""
        return max(self._lags)

    def restart(self) -> None:
        """Date what follows by itself: the sender, or its clock, may be another."""
        self._fastest.clear()

    def note(self, packets: Packets, after_s: float, read_s: float) -> None:
        """Learn from packets that arrived between two moments of the monotonic clock."""
        # In a long silence the radio's clock may have wrapped unseen.
        if after_s - self._read_s > MAX_BACKLOG_S or packets.breaks.any():
            self.restart()
        stream_s, fastest = float(packets.time_s[-1]), self._fastest
        if stream_s - self._stream_s <= _GAINING * (read_s - self._read_s):
            self._paced_s += min(stream_s - self._stream_s, 1)
        self._read_s, self._stream_s, offset_s = read_s, stream_s, read_s - stream_s
        self.gain_s = fastest[0].offset_s - offset_s if fastest else math.inf
        while fastest and fastest[-1].offset_s >= offset_s:
            fastest.pop()
        fastest.append(_Read(offset_s, stream_s, self._paced_s))
        late_since_s = None
        while fastest[0].paced_s < self._paced_s - _MEMORY_S:
            late_since_s = fastest.popleft().stream_s
        self._offsets.append(offset_s)
        self._lags.append(max(0.0, after_s - float(packets.time_s[0]) - fastest[0].offset_s))
        # Read in this order, a delay between the two clocks makes an anchor that is corrected.
        booted_s = -time.monotonic() + time.time()
        self.anchors.note(packets, booted_s + fastest[0].offset_s, late_since_s)
        del self.anchors.points[:-_KEPT_ANCHORS]

    def expected_s(self, stream_s: float) -> float:
        """The earliest that a packet of this stream time may arrive, going by the recent ones."""
        return stream_s + min(self._offsets)

    def to_utc(self, stream_s: float) -> datetime:
        """When a moment of the stream was."""
        return datetime.fromtimestamp(round(self.anchors.to_posix(stream_s), 3), UTC)
