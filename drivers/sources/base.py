"""What every source can do."""

from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import Final, Self, TypeAlias

from ..errors import CsidError

READ_LIMIT: Final = 1 << 20  # bytes in one read, roughly


class Boundary(Enum):
    """An edge in a source's bytes."""

    DISCONNECTED = auto()  # the sender has gone; another may come
    ENDED = auto()  # nothing can follow


Piece: TypeAlias = bytes | Boundary


class Source(ABC):
    """Gives a radio's bytes as its recordings hold them, cut anywhere, and never blocks."""

    live = True  # False for a regular file, which is always ready
    may_be_recording = False  # a pipe, into which one can be poured flat out
    overruns = 0  # times that the kernel threw data away
    malformed = 0  # messages that could not be made into a record
    failure: CsidError | None = None  # why it ended early

    @abstractmethod
    def descriptors(self) -> list[int]:
        """The descriptors that become readable when `read` has something to do."""

    @abstractmethod
    def read(self) -> list[Piece]:
        """What has gathered since the last read, up to about `READ_LIMIT`."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the descriptors."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
