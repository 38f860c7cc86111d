"""Finds and reads recordings."""

import gzip
import lzma
import zlib
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import Final, cast

import numpy as np

from .clock import Packets
from .errors import CsidError
from .records import RECORD, as_rows
from .stream import PacketStream

CHUNK_SIZE: Final = 1 << 20
MAX_FOREIGN_BYTES: Final = 16 << 20  # with no CSI record in as much, a file is not a recording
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


def read_chunks(path: str | Path, size: int = CHUNK_SIZE) -> Iterator[bytes]:
    """The bytes of a file, unpacked if it is named `.gz` or `.xz`."""
    opener = {".gz": gzip.open, ".xz": lzma.open}.get(Path(path).suffix.lower(), open)
    chunk = bytearray()
    try:
        with cast("BufferedIOBase", opener(path, "rb")) as file:  # type: ignore[operator]
            # Small reads of an archive, so that damage to it loses nothing that came before.
            while piece := file.read1(size - len(chunk)):
                chunk += piece
                if len(chunk) >= size or not Path(path).is_file():
                    yield bytes(chunk)
                    chunk.clear()
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        if chunk:
            yield bytes(chunk)
        reason = getattr(error, "strerror", None) or error
        raise CsidError(f"cannot read {path}: {reason}") from error
    if chunk:
        yield bytes(chunk)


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


def load_packets(path: str | Path) -> Packets:
    """A whole recording as one block, for clips that fit in memory."""
    records, time_s, breaks = zip(*read_packets(path), strict=True)
    rows = np.concatenate([as_rows(block) for block in records])
    return Packets(rows.view(RECORD)[:, 0], np.concatenate(time_s), np.concatenate(breaks))
