"""Keeps sources drained while their reader is busy.

Bytes gather in the kernel, and the reader fetches them a few times a second. A thread steps in
only when the reader is late, so the usual path has no hand-over between threads. When even the
backlog is full, the kernel pushes back on the sender or drops, and the driver's counter shows it.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Final, NamedTuple

from .base import Boundary, Piece, Source

MAX_BACKLOG: Final = 8 << 20  # bytes for each source: 14 s of 3x3 records at 1 kHz
_LATE_S: Final = 0.7


class Arrival(NamedTuple):
    """What one read gave. It came between `after_s` and `read_s`, on the monotonic clock."""

    pieces: list[Piece]
    after_s: float
    read_s: float

    @property
    def size(self) -> int:
        """Its bytes."""
        return sum(len(piece) for piece in self.pieces if isinstance(piece, bytes))


class BufferedSource:
    """A source with a bounded backlog."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.awaited = False  # the reader is asleep on the descriptors, and so cannot be late
        self._lock = threading.Lock()
        self._backlog: deque[Arrival] = deque()
        self._size = 0
        self._read_s = time.monotonic()
        self.exhausted = False  # the source has said that nothing can follow

    @property
    def behind(self) -> bool:
        """Whether `take` has something already, whatever the descriptors say."""
        return bool(self._backlog) or not self.source.live

    def take(self) -> Arrival:
        """The oldest arrival in the backlog, else what the source has now."""
        with self._lock:
            if not self._backlog:
                return self._read()
            self._size -= self._backlog[0].size
            return self._backlog.popleft()

    def drain(self) -> None:
        """Move what has gathered into the backlog, if the reader is late."""
        with self._lock:
            late = not self.awaited and time.monotonic() - self._read_s > _LATE_S
            if late and self.source.live and self._size < MAX_BACKLOG:
                arrival = self._read()
                if arrival.pieces:
                    self._backlog.append(arrival)
                    self._size += arrival.size

    def _read(self) -> Arrival:
        pieces = [] if self.exhausted else self.source.read()
        self.exhausted |= Boundary.ENDED in pieces
        after_s, self._read_s = self._read_s, time.monotonic()
        return Arrival(pieces, after_s, self._read_s)


@contextmanager
def draining(sources: Sequence[BufferedSource]) -> Iterator[None]:
    """Run the thread that steps in for a late reader."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_LATE_S):
            for buffered in sources:
                buffered.drain()

    thread = threading.Thread(target=watch, name="drain")
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
