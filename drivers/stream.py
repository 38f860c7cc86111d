"""The record path that every source shares: bytes in, timed packets out."""

from collections.abc import Callable

import numpy as np

from .clock import DEFAULT_FALLBACK_RATE_HZ, Packets, StreamClock
from .framer import Framed, Framer

_MAX_COUNTER_GAP = 2**15  # a larger one is a driver that was reloaded, not a loss


class PacketStream:
    """Frames, checks and times the bytes of one source."""

    def __init__(self, fallback_rate_hz: float = DEFAULT_FALLBACK_RATE_HZ) -> None:
        self._framer = Framer()
        self.clock = StreamClock(fallback_rate_hz)
        self.counts = self._framer.counts
        self.lost = 0  # records that the driver counted and that did not come through whole
        self.tap: Callable[[bytes], None] | None = None  # gets whole records, byte for byte
        self._counter: int | None = None

    def feed(self, chunk: bytes, arrival_s: float | None = None) -> Packets:
        """Take the next bytes. A live source gives `arrival_s`, from `time.monotonic`."""
        return self._time(self._framer.feed(chunk), arrival_s, final=False)

    def finish(self, arrival_s: float | None = None) -> Packets:
        """End a file or a connection. Stream time carries on if more bytes follow."""
        packets = self._time(self._framer.finish(), arrival_s, final=True)
        self.clock.restart()
        self._counter = None
        return packets

    def _time(self, framed: Framed, arrival_s: float | None, *, final: bool) -> Packets:
        if self.tap and framed.whole:
            self.tap(b"".join(framed.whole))
        strays = self.clock.strays
        packets = self.clock.time(framed.records, arrival_s, final=final)
        strays = self.clock.strays - strays
        self.counts.records -= strays
        self.counts.rejected += strays

        counters = packets.records["count"]
        if len(counters):
            before = np.empty(len(counters), np.uint16)
            before[0] = counters[0] if self._counter is None else self._counter
            before[1:] = counters[:-1]
            missing = counters - before - np.uint16(1)
            self.lost += int(missing[missing < _MAX_COUNTER_GAP].sum())
            self._counter = int(counters[-1])
        return packets
