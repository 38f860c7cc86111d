"""What a radio must provide: a parser from its bytes to decoded records."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Final, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..blocks import Block
from ..packets import NO_PACKETS, Csi
from .remedies import Remedies

SUBCARRIER_SPACING_HZ: Final = 312_500.0


@dataclass(frozen=True, slots=True)
class Decoded(Block):
    """Good CSI records, not yet timed. The last four fields are those of `Packets`."""

    timestamp_us: NDArray[np.uint32]  # the radio's own clock, which may wrap, step or stand still
    counter: NDArray[np.uint16]  # goes up by one for each record made; constant if there is none
    csi: Csi
    layout: NDArray[np.object_]
    rss_dbm: NDArray[np.float32]
    sender: NDArray[np.uint64]

    FILLERS: ClassVar[dict[str, float]] = {"rss_dbm": np.nan}


NOTHING_DECODED: Final = Decoded(
    np.empty(0, np.uint32),
    np.empty(0, np.uint16),
    NO_PACKETS.csi,
    NO_PACKETS.layout,
    NO_PACKETS.rss_dbm,
    NO_PACKETS.sender,
)


@dataclass
class RecordCounts:
    """What a stream has held so far."""

    records: int = 0  # good CSI records
    rejected: int = 0  # damaged or cut records; a run of foreign bytes counts as one
    other: int = 0  # whole records without CSI, such as 802.11 frames or lines of a log
    skipped_bytes: int = 0  # bytes that belong to no whole record


class Parsed(NamedTuple):
    """What one chunk completed."""

    decoded: Decoded
    whole: Sequence[bytes | memoryview]  # the whole records that a recording keeps
    senders: Sequence[int] = ()  # of each of those, if the radio names them; 0 for none


class Parser(Protocol):
    """Reads one stream. The result must not depend on how the bytes are cut into chunks."""

    counts: RecordCounts

    def parse(self, chunk: bytes, *, final: bool) -> Parsed:
        """Take the next bytes. After a `final` chunk, another file or connection may follow."""


class Radio(NamedTuple):
    """One kind of receiver."""

    name: str  # for people
    suffix: str  # of its recordings
    new_parser: Callable[[], Parser]
    no_csi_advice: str  # for a recording that has other records only
    new_scaled_parser: Callable[[], Parser] | None = None  # if its MATLAB tools scale the values
    names_senders: bool = False
    file_header: bytes = b""  # what a recording has before its first record
    hallmark: re.Pattern[bytes] | None = None  # tells its bytes even if they hold no CSI
    source: str | None = None  # how addresses begin that only this radio can be at
    remedies: Remedies = Remedies()
