"""Sources whose kernel buffer is too small to wait for the reader, so a thread keeps it empty."""

import os
import threading
from abc import abstractmethod
from collections import deque
from contextlib import suppress
from typing import Final

from .base import READ_LIMIT, Piece, Source

MAX_HELD_BYTES: Final = 8 << 20
WAIT_S: Final = 0.1  # the longest that `fetch` may block
_REST_S: Final = 0.01  # at 2 Mbaud, half of a terminal's 4 KiB
_EAGER_BYTES: Final = 2048  # a fetch of as much suggests that more is waiting


class PumpedSource(Source):
    """Subclasses give `fetch` and `release`, and call this constructor last."""

    def __init__(self) -> None:
        self._pieces: deque[Piece] = deque()
        self._n_fetched = self._n_read = 0  # bytes; each is counted by one thread only
        self._ready, self._signal = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._pump, name="pump", daemon=True)
        self._thread.start()

    @abstractmethod
    def fetch(self) -> Piece:
        """What comes within `WAIT_S`; perhaps no bytes."""

    @abstractmethod
    def release(self) -> None:
        """Let go of what `fetch` reads."""

    def descriptors(self) -> list[int]:
        """A pipe that is readable while something is held."""
        return [self._ready]

    def read(self) -> list[Piece]:
        """What is held."""
        with suppress(BlockingIOError):
            os.read(self._ready, READ_LIMIT)
        pieces: list[Piece] = []
        run: list[bytes] = []
        limit = self._n_read + READ_LIMIT
        while self._pieces and self._n_read < limit:
            if isinstance(piece := self._pieces.popleft(), bytes):
                run.append(piece)
                self._n_read += len(piece)
            else:
                pieces += [b"".join(run), piece]
                run.clear()
        if self._pieces:
            self._wake()
        return [piece for piece in (*pieces, b"".join(run)) if piece]

    def close(self) -> None:
        """End the thread, then close everything."""
        self._closing.set()
        self._thread.join()
        self.release()
        os.close(self._ready)
        os.close(self._signal)

    def _pump(self) -> None:
        size = 0
        while not self._closing.wait(_REST_S if size < _EAGER_BYTES else 0):
            piece = self.fetch()
            size = len(piece) if isinstance(piece, bytes) else 0
            if self._n_fetched + size - self._n_read > MAX_HELD_BYTES:
                self.overruns += 1
            elif piece:
                self._n_fetched += size
                self._pieces.append(piece)
                self._wake()

    def _wake(self) -> None:
        with suppress(BlockingIOError):  # a full pipe is readable already
            os.write(self._signal, b"!")
