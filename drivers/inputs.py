"""Reads files, packed or not, within limits."""

import gzip
import lzma
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import Final, cast

from .errors import CsidError

CHUNK_SIZE: Final = 1 << 20
_OPENERS: Final = {".gz": gzip.open, ".xz": lzma.open}


def unpacked_name(path: str | Path) -> Path:
    """What a file was called before it was packed."""
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in _OPENERS else path


def read_chunks(path: str | Path, size: int = CHUNK_SIZE) -> Iterator[bytes]:
    """The bytes of a file, unpacked if it is named `.gz` or `.xz`."""
    opener = _OPENERS.get(Path(path).suffix.lower(), open)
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


def read_limited(path: str | Path, max_bytes: int) -> bytes:
    """A whole file. Its size on disk says nothing of an archive or a device, so bytes count."""
    content = bytearray()
    for chunk in read_chunks(path):
        content += chunk
        if len(content) > max_bytes:
            raise CsidError(f"{path} is over the limit of {_size(max_bytes)}")
    return bytes(content)


def read_lines(path: str | Path, max_line_bytes: int) -> Iterator[bytes]:
    """The lines of a file of any length, without their ends."""
    rest = b""
    for chunk in read_chunks(path):
        *lines, rest = (rest + chunk).replace(b"\r\n", b"\n").replace(b"\r", b"\n").split(b"\n")
        if max(map(len, [*lines, rest])) > max_line_bytes:
            raise CsidError(f"{path} has a line over the limit of {_size(max_line_bytes)}")
        yield from lines
    yield rest


def _size(n_bytes: int) -> str:
    return f"{n_bytes >> 20} MiB" if n_bytes >> 20 else f"{n_bytes >> 10} KiB"
