"""Nexmon's datagrams, made into the records of a capture."""

import select
import socket
import struct
from contextlib import suppress
from typing import Final

from ..radios.nexmon.payloads import MAGIC
from ..radios.nexmon.pcap import to_record
from .addresses import cannot_listen, split_address
from .base import READ_LIMIT
from .pumped import WAIT_S, PumpedSource

_SO_TIMESTAMP, _SO_RXQ_OVFL = 29, 40  # not in Python's socket module
_TIME, _DROPS = struct.Struct("@ll"), struct.Struct("@I")
_NOTES_SIZE: Final = socket.CMSG_SPACE(_TIME.size) + socket.CMSG_SPACE(_DROPS.size)
_MAX_PAYLOAD: Final = 2048
_BUFFER_BYTES: Final = 4 << 20  # the kernel gives as much of it as net.core.rmem_max allows


class UdpSource(PumpedSource):
    """Listens on `udp://HOST:PORT`. A datagram has no time, so it gets the kernel's at arrival."""

    def __init__(self, address: str) -> None:
        host, port = split_address(address)
        self._socket = socket.socket(
            socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM
        )
        for option, value in (
            (_SO_TIMESTAMP, 1),
            (_SO_RXQ_OVFL, 1),
            (socket.SO_RCVBUF, _BUFFER_BYTES),
        ):
            self._socket.setsockopt(socket.SOL_SOCKET, option, value)
        try:
            self._socket.bind((host, port))
        except OSError as error:
            self._socket.close()
            raise cannot_listen(address, error) from error
        self._socket.setblocking(False)
        self._n_dropped = 0
        super().__init__()

    def fetch(self) -> bytes:
        """The records of the datagrams that are waiting."""
        select.select([self._socket], [], [], WAIT_S)
        records = []
        with suppress(BlockingIOError):
            for _ in range(READ_LIMIT // _MAX_PAYLOAD):
                payload, ancillary, _, _ = self._socket.recvmsg(_MAX_PAYLOAD, _NOTES_SIZE)
                notes = {kind: data for _, kind, data in ancillary}
                if _SO_RXQ_OVFL in notes:
                    (n_dropped,) = _DROPS.unpack(notes[_SO_RXQ_OVFL])
                    self.overruns += n_dropped != self._n_dropped
                    self._n_dropped = n_dropped
                if payload.startswith(MAGIC):
                    seconds, rest_us = _TIME.unpack(notes[_SO_TIMESTAMP])
                    records.append(to_record(seconds * 10**6 + rest_us, payload))
                else:
                    self.malformed += 1
        return b"".join(records)

    def release(self) -> None:
        """Close the socket."""
        self._socket.close()
