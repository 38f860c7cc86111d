"""Records straight from the CSI Tool's driver, through the kernel's connector."""

import errno
import re
import socket
from pathlib import Path
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ..errors import CsidError
from .base import READ_LIMIT, Piece, Source
from .datagrams import N_SLOTS, DatagramReader

NETLINK_CONNECTOR: Final = 11
DEFAULT_GROUP: Final = 26  # on kernel 3.10 and later
DEFAULT_BUFFER_MB: Final = 16.0
CONNECTOR_LIST: Final = Path("/proc/net/connector")
_SOL_NETLINK, _ADD_MEMBERSHIP, _SO_RCVBUFFORCE = 270, 1, 33  # not in Python's socket module
_HEADER: Final = np.dtype(  # an nlmsghdr, then a cn_msg
    {
        "names": ["index", "value", "length"],
        "formats": ["=u4", "=u4", "=u2"],
        "offsets": [16, 20, 32],
        "itemsize": 36,
    }
)
_CSI_VALUE: Final = 1
_MAX_BATCHES: Final = READ_LIMIT // (256 * N_SLOTS)


def registered_group(listing: Path = CONNECTOR_LIST) -> int | None:
    """The multicast group that the driver has registered, if it is loaded."""
    try:
        found = re.search(r"^iwlagn\s+(\d+):", listing.read_text("ascii", "replace"), re.MULTILINE)
    except OSError:
        return None
    return int(found[1]) if found else None


def unwrap(
    datagrams: NDArray[np.uint8], sizes: NDArray[np.uint32], group: int
) -> tuple[bytes, int]:
    """The `.dat` bytes of the driver's datagrams, [datagram, byte], and how many were malformed."""
    start = _HEADER.itemsize
    headers = datagrams[:, :start].copy().view(_HEADER)[:, 0]
    # Datagrams are padded, so only the connector's length tells where a record ends.
    lengths = headers["length"].astype(np.intp)
    foreign = (sizes >= start) & ((headers["index"] != group) | (headers["value"] != _CSI_VALUE))
    good = ~foreign & (lengths > 0) & (lengths + start <= sizes)
    lengths = lengths[good]
    malformed = len(sizes) - len(lengths) - int(np.count_nonzero(foreign))
    if not len(lengths):
        return b"", malformed
    longest = lengths.max()
    records = datagrams[good, start - 2 : start + longest]
    records[:, 0], records[:, 1] = lengths >> 8, lengths & 0xFF
    if lengths.min() < longest:
        records = records[np.arange(longest + 2) < lengths[:, None] + 2]
    return records.tobytes(), malformed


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
        self._reader = DatagramReader(self._socket)
        try:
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
        parts = []
        for _ in range(_MAX_BATCHES):
            try:
                datagrams, sizes = self._reader.receive()
            except OSError as error:
                if error.errno != errno.ENOBUFS:
                    raise
                self.overruns += 1
                continue
            if len(sizes):
                data, malformed = unwrap(datagrams, sizes, self.group)
                parts.append(data)
                self.malformed += malformed
            if len(sizes) < N_SLOTS:
                break
        return [b"".join(parts)] if any(parts) else []

    def close(self) -> None:
        """Leave the group."""
        self._socket.close()
