"""Relates a live stream's time to the host's clock."""

import time
from collections import deque
from datetime import UTC, datetime
from typing import Final

from ..packets import Packets

_MEMORY_S: Final = 30.0  # short enough to follow the drift between the two clocks
_RECENT_READS: Final = 8


class ArrivalClock:
    """Dates stream time by the packet that lately came fastest, taking it as not late at all."""

    def __init__(self) -> None:
        # An offset is the monotonic time of a read minus the stream time of its last packet.
        self._lowest: deque[tuple[float, float]] = deque()  # read time, offset; both rising
        self._offsets: deque[float] = deque(maxlen=_RECENT_READS)
        self._lags: deque[float] = deque([0.0], maxlen=_RECENT_READS)

    @property
    def lag_s(self) -> float:
        """How late the latest of the recent packets was, at least."""
        return max(self._lags)

    def note(self, packets: Packets, after_s: float, read_s: float) -> None:
        """Learn from packets that arrived between two moments of the monotonic clock."""
        offset_s = read_s - float(packets.time_s[-1])
        while self._lowest and self._lowest[-1][1] >= offset_s:
            self._lowest.pop()
        self._lowest.append((read_s, offset_s))
        while self._lowest[0][0] < read_s - _MEMORY_S:
            self._lowest.popleft()
        self._offsets.append(offset_s)
        self._lags.append(max(0.0, after_s - self.to_monotonic(float(packets.time_s[0]))))

    def expected_s(self, stream_s: float) -> float:
        """The earliest that a packet of this stream time may arrive, going by the recent ones."""
        return stream_s + min(self._offsets)

    def to_monotonic(self, stream_s: float) -> float:
        """When a moment of the stream was."""
        return stream_s + self._lowest[0][1]

    def to_utc(self, stream_s: float) -> datetime:
        """The same on the wall clock."""
        ago_s = time.monotonic() - self.to_monotonic(stream_s)
        return datetime.fromtimestamp(round(time.time() - ago_s, 3), UTC)
