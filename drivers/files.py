"""Finds and reads recordings."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final

import numpy as np

from .clock import Packets
from .errors import CsidError
from .inputs import CHUNK_SIZE, read_chunks
from .records import RECORD, SIMULATED_MARK, as_rows
from .stream import PacketStream

MAX_FOREIGN_BYTES: Final = 16 << 20  # with no CSI record in as much, a file is not a recording
MAX_LOADED_PACKETS: Final = 5_000_000  # more than a file of `csid record` holds
_SUFFIXES: Final = (".dat", ".dat.gz", ".dat.xz")


def find_recordings(paths: Iterable[str | Path]) -> list[str]:
    """Each file as given, and for each folder the recordings below it in name order.

    In a folder, a recording is a file named `*.dat` (also `.gz`, `.xz`) or one that begins
    with CSI, whatever its name.
    """
    found = []
    for path in paths:
        if Path(path).is_dir():
            inside = [str(file) for file in sorted(Path(path).rglob("*")) if _is_recording(file)]
            if not inside:
                raise CsidError(f"{path} holds no recordings: expected Intel 5300 .dat files")
            prefix = "./" if str(path).startswith("./") and Path(path).parts else ""
            found += [prefix + file for file in inside]
        elif Path(path).exists():
            found.append(str(path))
        else:
            raise CsidError(f"{path} does not exist: check the path")
    return found


def _is_recording(path: Path) -> bool:
    if path.name.startswith(".") or not path.is_file():
        return False
    if path.name.lower().endswith(_SUFFIXES):
        return True
    try:
        return len(PacketStream().feed(next(read_chunks(path, 1 << 14), b"")).records) > 0
    except CsidError:
        return False


def read_packets(
    path: str | Path, stream: PacketStream | None = None, chunk_size: int = CHUNK_SIZE
) -> Iterator[Packets]:
    """The packets of a recording, block by block. Pass a `stream` to see its counts."""
    stream = stream or PacketStream()
    size = 0
    for chunk in read_chunks(path, chunk_size):
        size += len(chunk)
        yield stream.feed(chunk)
        if not stream.counts.records and stream.counts.skipped_bytes > MAX_FOREIGN_BYTES:
            break
    yield stream.finish()
    if not size:
        raise CsidError(f"{path} is empty: nothing was captured; `csid doctor` can tell why")
    if not stream.counts.records:
        if stream.counts.other and not stream.counts.skipped_bytes:
            raise CsidError(
                f"{path} holds 802.11 frames but no CSI: capture with connector_log=0x1 or 0x5, "
                "from an 802.11n sender"
            )
        raise CsidError(f"{path} is not an Intel 5300 CSI recording: it has no valid CSI record")


def load_packets(path: str | Path, max_packets: int = MAX_LOADED_PACKETS) -> Packets:
    """A whole recording as one block, for clips that fit in memory."""
    blocks, n_packets = [], 0
    for block in read_packets(path):
        blocks.append(block)
        if (n_packets := n_packets + len(block.time_s)) > max_packets:
            raise CsidError(
                f"{path} is over the limit of {max_packets:,} packets: use a part of it"
            )
    records, time_s, breaks = zip(*blocks, strict=True)
    rows = np.concatenate([as_rows(block) for block in records])
    return Packets(rows.view(RECORD)[:, 0], np.concatenate(time_s), np.concatenate(breaks))


def begins_simulated(head: bytes) -> bool:
    """Whether the first bytes of a recording are the simulator's."""
    marks = PacketStream().feed(head).records["reserved"]
    return len(marks) > 0 and bool((marks == SIMULATED_MARK).all())
