"""Standard input, FIFOs and files."""

import fcntl
import os
import select
import stat
from contextlib import suppress
from pathlib import Path

import structlog

from ..errors import CsidError
from ..files import read_chunks
from .base import READ_LIMIT, Boundary, Piece, Source

log = structlog.get_logger()


class PipeSource(Source):
    """A descriptor that ends with its writer."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.live = not stat.S_ISREG(os.fstat(descriptor).st_mode)
        with suppress(OSError):  # it may be no pipe; a pipe's usual 64 KiB last 0.1 s at 1 kHz
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, READ_LIMIT)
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

    def close(self) -> None:
        """Close the pipe."""
        os.close(self._descriptor)

    def _at_end(self) -> Boundary:
        return Boundary.ENDED


class FifoSource(PipeSource):
    """A named pipe. It outlives its writers, so the logger can be restarted."""

    def __init__(self, path: Path) -> None:
        self._path = path
        super().__init__(self._open())

    def _open(self) -> int:
        return os.open(self._path, os.O_RDONLY | os.O_NONBLOCK)

    def _at_end(self) -> Boundary:
        # The old descriptor would report its hang-up for ever; a new one waits for a writer.
        try:
            fresh = self._open()
        except OSError as error:
            log.warning("the FIFO cannot be opened again", path=str(self._path), why=error.strerror)
            return Boundary.ENDED
        os.dup2(fresh, self._descriptor, inheritable=False)
        os.close(fresh)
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
