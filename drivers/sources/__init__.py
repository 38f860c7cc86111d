"""Where live bytes come from. To add a kind, subclass `Source` and name it in `open_source`."""

import os
import stat
from pathlib import Path
from typing import Final

from ..errors import CsidError
from .addresses import split_address
from .base import Boundary, Source
from .netlink import DEFAULT_BUFFER_MB, NetlinkSource
from .pipes import FifoSource, FileSource, PipeSource
from .serial_port import SerialSource, serial_port
from .tcp import TcpSource
from .udp import UdpSource

__all__ = ["Boundary", "Source", "check_address", "is_path", "open_source", "serial_port"]

_KINDS: Final = "netlink, serial:///dev/PORT, udp://HOST:PORT, tcp://HOST:PORT, - or a path"


def check_address(address: str) -> str:
    """Raise ValueError for an address that no source could have."""
    if address.startswith(("tcp://", "udp://")):
        split_address(address)
    elif not serial_port(address) and ("://" in address or not address or "\0" in address):
        raise ValueError(f"{address!r} is not a source: write {_KINDS}")
    return address


def is_path(address: str) -> bool:
    """Whether an address names something in the file system."""
    return address not in ("netlink", "-") and "://" not in address


def open_source(
    address: str, *, group: int | None = None, buffer_mb: float = DEFAULT_BUFFER_MB
) -> Source:
    """Open an address that `check_address` has passed. The options are for netlink."""
    if address == "netlink":
        return NetlinkSource(group, buffer_mb)
    if address == "-":
        return PipeSource(os.dup(0))
    if port := serial_port(address):
        return SerialSource(port)
    if not is_path(address):
        return UdpSource(address) if address.startswith("udp://") else TcpSource(address)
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
            f"cannot open the source {path}: {error.strerror}; a source is {_KINDS}"
        ) from error
