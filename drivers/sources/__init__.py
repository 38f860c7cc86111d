"""Where live bytes come from. To add a kind, subclass `Source` and name it in `open_source`."""

import os
import stat
from pathlib import Path

from ..errors import CsidError
from .base import Boundary, Source
from .netlink import DEFAULT_BUFFER_MB, NetlinkSource
from .pipes import FifoSource, FileSource, PipeSource
from .tcp import TcpSource, split_address

__all__ = ["Boundary", "Source", "check_address", "is_path", "open_source"]


def check_address(address: str) -> str:
    """Raise ValueError for an address that no source could have."""
    if address.startswith("tcp://"):
        split_address(address)
    elif "://" in address or not address or "\0" in address:
        raise ValueError(
            f"{address!r} is not a source: write netlink, tcp://HOST:PORT, - or a path"
        )
    return address


def is_path(address: str) -> bool:
    """Whether an address names something in the file system."""
    return address not in ("netlink", "-") and "://" not in address


def open_source(
    address: str, *, group: int | None = None, buffer_mb: float = DEFAULT_BUFFER_MB
) -> Source:
    """Open `netlink`, `tcp://HOST:PORT`, `-` or a path. The options are for netlink."""
    if address == "netlink":
        return NetlinkSource(group, buffer_mb)
    if address == "-":
        return PipeSource(os.dup(0))
    if not is_path(address):
        return TcpSource(address)
    path = Path(address)
    try:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise CsidError(f"{path} is a folder: give a file, or use `csid replay`")
        if stat.S_ISREG(mode):
            return FileSource(path)
        # The shell's <(command) is a pipe without a name, to which no second writer can come.
        if stat.S_ISFIFO(mode) and path.resolve().exists():
            return FifoSource(path)
        return PipeSource(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    except OSError as error:
        raise CsidError(
            f"cannot open the source {path}: {error.strerror}; a source is netlink, "
            "tcp://HOST:PORT, - or the path of a FIFO or file"
        ) from error
