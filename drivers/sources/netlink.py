"""Records straight from the CSI Tool's driver, through the kernel's connector."""

import errno
import re
import socket
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Final

from ..errors import CsidError
from .base import READ_LIMIT, Piece, Source

NETLINK_CONNECTOR: Final = 11
DEFAULT_GROUP: Final = 26  # on kernel 3.10 and later
DEFAULT_BUFFER_MB: Final = 16.0
CONNECTOR_LIST: Final = Path("/proc/net/connector")
_SOL_NETLINK, _ADD_MEMBERSHIP, _SO_RCVBUFFORCE = 270, 1, 33  # not in Python's socket module
_HEADER: Final = struct.Struct("=16xII8xH2x")  # nlmsghdr, then cn_msg: idx, val and len
_CSI_VALUE: Final = 1
_MAX_DATAGRAM: Final = 16384  # twice the largest 802.11n frame
_MAX_DATAGRAMS: Final = READ_LIMIT // 256


def registered_group(listing: Path = CONNECTOR_LIST) -> int | None:
    """The multicast group that the driver has registered, if it is loaded."""
    try:
        found = re.search(r"^iwlagn\s+(\d+):", listing.read_text("ascii", "replace"), re.MULTILINE)
    except OSError:
        return None
    return int(found[1]) if found else None


def unwrap(datagrams: Iterable[bytes], group: int) -> tuple[bytes, int]:
    """The `.dat` bytes of the driver's datagrams, and how many datagrams were malformed."""
    parts: list[bytes] = []
    malformed, start, read_header = 0, _HEADER.size, _HEADER.unpack_from
    for datagram in datagrams:
        if len(datagram) < start:
            malformed += 1
            continue
        index, value, length = read_header(datagram)
        if index != group or value != _CSI_VALUE:
            continue
        # Datagrams are padded, so only the connector's length tells where the record ends.
        if 0 < length <= len(datagram) - start:
            parts += (length.to_bytes(2), datagram[start : start + length])
        else:
            malformed += 1
    return b"".join(parts), malformed


class NetlinkSource(Source):
    """Joins the driver's group: the one it has registered, else `group`, else 26."""

    def __init__(self, group: int | None = None, buffer_mb: float = DEFAULT_BUFFER_MB) -> None:
        self.group = registered_group() or group or DEFAULT_GROUP
        try:
            self._socket = socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_CONNECTOR)
        except OSError as error:
            raise CsidError(
                f"this kernel has no netlink connector ({error.strerror}): capture on another "
                "machine and use --source tcp://HOST:PORT"
            ) from error
        try:
            self._socket.setblocking(False)
            self._socket.bind((0, 0))
            self._reserve(round(buffer_mb * 2**20))
            self._socket.setsockopt(_SOL_NETLINK, _ADD_MEMBERSHIP, self.group)
        except OSError as error:
            self.close()
            if error.errno == errno.EPERM:
                raise CsidError(
                    "reading CSI from netlink needs CAP_NET_ADMIN: run with sudo, or set up the "
                    "service with `sudo csid install`"
                ) from error
            raise CsidError(f"cannot join netlink group {self.group}: {error.strerror}") from error

    def _reserve(self, size: int) -> None:
        try:
            self._socket.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, size)
        except PermissionError:  # in a user namespace; the size is then capped by rmem_max
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, size)

    def descriptors(self) -> list[int]:
        """The socket."""
        return [self._socket.fileno()]

    def read(self) -> list[Piece]:
        """The records that are queued. An overrun is counted, and the socket stays usable."""
        datagrams = []
        receive = self._socket.recv
        for _ in range(_MAX_DATAGRAMS):
            try:
                datagrams.append(receive(_MAX_DATAGRAM))
            except BlockingIOError:
                break
            except OSError as error:
                if error.errno != errno.ENOBUFS:
                    raise
                self.overruns += 1
        data, malformed = unwrap(datagrams, self.group)
        self.malformed += malformed
        return [data] if data else []

    def close(self) -> None:
        """Leave the group."""
        self._socket.close()
