"""Standard input, FIFOs and files."""

import fcntl
import os
import select
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import Final

import structlog

from ..errors import CsidError
from ..inputs import read_chunks
from .base import READ_LIMIT, Boundary, Piece, Source

_SILENT_AFTER_S: Final = 0.9

log = structlog.get_logger()


class PipeSource(Source):
    """A descriptor that ends with its writer."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.live = not stat.S_ISREG(os.fstat(descriptor).st_mode)
        self.may_be_recording = self.live
        self._enlarge()
        # Asking first spares standard input O_NONBLOCK, which the shell would inherit.
        self._ready = select.poll()
        self._ready.register(descriptor, select.POLLIN)

    def descriptors(self) -> list[int]:
        """The pipe."""
        return [self._descriptor]

    def read(self) -> list[Piece]:
        """What is in the pipe, or the end."""
        if not self._ready.poll(0):
            return []
        try:
            return [os.read(self._descriptor, READ_LIMIT) or self._at_end()]
        except BlockingIOError:  # a new writer came just as the last one left
            return []
        except OSError as error:  # a device that has gone
            self.failure = CsidError(f"cannot read the source: {error.strerror}")
            return [Boundary.ENDED]

    def close(self) -> None:
        """Close the pipe."""
        os.close(self._descriptor)

    def _enlarge(self) -> None:
        with suppress(OSError):  # it may be no pipe; a pipe's usual 64 KiB last 0.1 s at 1 kHz
            fcntl.fcntl(self._descriptor, fcntl.F_SETPIPE_SZ, READ_LIMIT)

    def _at_end(self) -> Boundary:
        return Boundary.ENDED


class FifoSource(PipeSource):
    """A named pipe. It outlives its writers, and may be deleted and made again."""

    def __init__(self, path: Path) -> None:
        self._path, self._heard_s, self._warned = path, 0.0, False
        super().__init__(os.open(path, os.O_RDONLY | os.O_NONBLOCK))

    def read(self) -> list[Piece]:
        """What is in the pipe. Once it is silent, a new one of its name takes its place."""
        pieces = super().read()
        if pieces:
            self._heard_s = time.monotonic()
        elif time.monotonic() - self._heard_s > _SILENT_AFTER_S and self._was_replaced():
            return [self._at_end()]
        return pieces

    def _was_replaced(self) -> bool:
        with suppress(OSError):
            if stat.S_ISFIFO((named := self._path.stat()).st_mode):
                self._warned = False
                return not os.path.samestat(named, os.fstat(self._descriptor))
        if not self._warned:
            self._warned = True
            log.warning("the FIFO is gone: make it again with mkfifo", path=str(self._path))
        return False

    def _at_end(self) -> Boundary:
        # The old descriptor would report its hang-up for ever; a new one waits for a writer.
        path = self._path if self._was_replaced() else f"/proc/self/fd/{self._descriptor}"
        try:
            fresh = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            self.failure = CsidError(f"cannot open the FIFO {self._path} again: {error.strerror}")
            return Boundary.ENDED
        os.dup2(fresh, self._descriptor, inheritable=False)
        os.close(fresh)
        self._enlarge()
        return Boundary.DISCONNECTED


class FileSource(Source):
    """A recording, read flat out."""

    live = False

    def __init__(self, path: Path) -> None:
        self._chunks = read_chunks(path)

    def descriptors(self) -> list[int]:
        """None: a file is always ready."""
        return []

    def read(self) -> list[Piece]:
        """The next chunk, or the end."""
        try:
            return [next(self._chunks, Boundary.ENDED)]
        except CsidError as error:
            self.failure = error
            return [Boundary.ENDED]

    def close(self) -> None:
        """Close the file."""
        self._chunks = iter(())
