"""Finds and reads recordings."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Final

import numpy as np

from .errors import CsidError
from .inputs import CHUNK_SIZE, read_chunks
from .packets import Packets
from .radios import RADIO_NAMES, RADIOS
from .radios.base import Radio
from .span import Span
from .stream import PacketStream

MAX_FOREIGN_BYTES: Final = 16 << 20  # with no CSI record in as much, a file is not a recording
MAX_LOADED_BYTES: Final = 4 << 30  # decoded; more than a file of `csid record` gives
_PROBE_BYTES: Final = 256 << 10  # a serial log may begin with a build's output
_PROBE_STEP: Final = 16 << 10
_SUFFIXES: Final = tuple(
    radio.suffix + end
    for radio in RADIOS
    for end in ("", ".gz", ".xz")
    if radio.suffix != ".csv"  # which label tables have too
)


def find_recordings(paths: Iterable[str | Path]) -> list[str]:
    """Each file as given, and for each folder the recordings below it in name order.

    In a folder, a recording is a file that begins with CSI, whatever its name, or one with a
    suffix that only recordings have (also `.gz`, `.xz`).
    """
    found = []
    for path in paths:
        if Path(path).is_dir():
            inside = [str(file) for file in sorted(Path(path).rglob("*")) if _is_recording(file)]
            if not inside:
                raise CsidError(f"{path} holds no recordings: expected those of an {RADIO_NAMES}")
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
        return radio_of(next(read_chunks(path, _PROBE_BYTES), b"")) is not None
    except CsidError:
        return False


def radio_of(data: bytes) -> Radio | None:
    """The radio whose CSI these bytes begin with."""
    stream = PacketStream()
    for start in range(0, min(len(data), _PROBE_BYTES), _PROBE_STEP):
        stream.feed(data[start : start + _PROBE_STEP])
        if stream.counts.records:
            break
    stream.finish()
    return stream.radio if stream.counts.records else None


def read_packets(
    path: str | Path, stream: PacketStream | None = None, chunk_size: int = CHUNK_SIZE
) -> Iterator[Packets]:
    """The packets of a recording, block by block. Pass a `stream` to see its counts."""
    stream = stream or PacketStream()
    for chunk in read_chunks(path, chunk_size):
        yield stream.feed(chunk)
        if not stream.counts.records and stream.counts.skipped_bytes > MAX_FOREIGN_BYTES:
            break
    yield stream.finish()
    if not stream.n_bytes:
        raise CsidError(f"{path} is empty: nothing was captured; `csid doctor` can tell why")
    if not stream.counts.records:
        if stream.counts.other and not stream.counts.skipped_bytes:
            raise CsidError(
                f"{path} holds lines or frames but no CSI: {stream.radio.no_csi_advice}"
            )
        if stream.radio.hallmark and stream.counts.rejected:
            raise CsidError(
                f"{path} has {stream.radio.name} records, and all are damaged: give it as it was "
                "captured, with nothing added to them or changed"
            )
        raise CsidError(f"{path} is not an {RADIO_NAMES} CSI recording: it has no valid CSI record")
    if absence := stream.senders.absence():
        raise CsidError(f"{path} has {absence}")


def load_packets(
    path: str | Path, spans: Sequence[Span] = (), max_bytes: int = MAX_LOADED_BYTES
) -> Packets:
    """A recording as one block: all of it, or what lies within some spans."""
    blocks, n_bytes = [], 0
    for block in read_packets(path):
        inside = [(block.time_s >= it.start_s) & (block.time_s <= it.end_s) for it in spans]
        blocks.append(block[np.any(inside, axis=0)] if spans else block)
        if (n_bytes := n_bytes + blocks[-1].csi.nbytes) > max_bytes:
            raise CsidError(f"{path} is over the limit of {max_bytes >> 20} MiB of CSI: use a part")
    return Packets.join(blocks)
