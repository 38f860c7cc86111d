"""A TCP listener for a radio's records, with one sender at a time.

The protocol has no handshake, so a connection becomes the sender by sending valid records.
Until then it holds nothing up, whether it is silent or sends garbage.
"""

import socket
import time
from dataclasses import dataclass, field
from typing import Final

import structlog

from ..stream import PacketStream
from .addresses import cannot_listen, split_address
from .base import READ_LIMIT, Boundary, Piece, Source

MAX_CANDIDATES: Final = 16  # connections without a record; as many again may await their turn
MAX_GARBAGE: Final = 64 << 10  # bytes that one may send before its first record
TAKEOVER_AFTER_S: Final = 1.0  # a sender that lost power never closes its connection
_REFUSE_AFTER_S: Final = 3.0
_WARN_EVERY_S: Final = 10.0

log = structlog.get_logger()


@dataclass(eq=False)
class _Connection:
    socket: socket.socket
    peer: str
    heard_s: float
    opening: bytearray = field(default_factory=bytearray)  # all that it sent as a candidate
    stream: PacketStream = field(default_factory=PacketStream)

    @property
    def proven(self) -> bool:
        counts = self.stream.counts
        return counts.records > 0 or (counts.other > 2 and not counts.rejected)

    def receive(self, limit: int) -> bytes | None:
        """What is waiting; empty if the connection is over, None if there is nothing yet."""
        try:
            data = self.socket.recv(limit)
        except BlockingIOError:
            return None
        except OSError:
            return b""
        self.heard_s = time.monotonic()
        return data


class TcpSource(Source):
    """Listens on `tcp://HOST:PORT`. Senders may drop and come back."""

    def __init__(self, address: str) -> None:
        self._address = address
        host, port = split_address(address)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._listener = socket.create_server((host, port), family=family)
        except OSError as error:
            raise cannot_listen(address, error) from error
        self._listener.setblocking(False)
        self._sender: _Connection | None = None
        self._candidates: list[_Connection] = []
        self._warned_s = -_WARN_EVERY_S

    def descriptors(self) -> list[int]:
        """The listener, the sender, and the connections that have yet to prove themselves."""
        heard = filter(None, [self._sender, *self._unproven()])
        listening = [self._listener.fileno()] if self._room() > 0 else []
        return [*listening, *(it.socket.fileno() for it in heard)]

    def read(self) -> list[Piece]:
        """The sender's bytes, with a boundary wherever one sender gives way to the next."""
        pieces = self._read_sender()
        self._accept()
        for candidate in self._candidates.copy():
            if not candidate.proven:
                self._examine(candidate)
            if candidate.proven:
                pieces += self._promote(candidate)
        return pieces

    def close(self) -> None:
        """Close the listener and every connection."""
        for connection in filter(None, [self._sender, *self._candidates]):
            connection.socket.close()
        self._listener.close()

    def _read_sender(self) -> list[Piece]:
        chunks, size = [], 0
        ending: list[Piece] = []
        while self._sender and size < READ_LIMIT:
            data = self._sender.receive(READ_LIMIT // 4)
            if data is None:
                break
            if not data:
                ending = self._drop_sender()
            chunks.append(data)
            size += len(data)
        return [b"".join(chunks), *ending] if size else ending

    def _drop_sender(self) -> list[Piece]:
        if self._sender is None:
            return []
        log.info("a sender has gone", address=self._address, peer=self._sender.peer)
        self._sender.socket.close()
        self._sender = None
        return [Boundary.DISCONNECTED]

    def _unproven(self) -> list[_Connection]:
        return [it for it in self._candidates if not it.proven]

    def _room(self) -> int:
        """How many to accept. The rest wait in the kernel, so no sender is pushed out."""
        return MAX_CANDIDATES - sum(it.proven for it in self._candidates)

    def _accept(self) -> None:
        # No more than fit, so that each is examined before a later one can push it out.
        for _ in range(self._room()):
            try:
                connection, peer = self._listener.accept()
            except OSError:
                return
            connection.setblocking(False)
            self._candidates.append(_Connection(connection, peer[0], time.monotonic()))
            if len(unproven := self._unproven()) > MAX_CANDIDATES:
                idlest = min(unproven, key=lambda it: it.heard_s)
                self._refuse(idlest, f"more than {MAX_CANDIDATES} connections are waiting")

    def _examine(self, candidate: _Connection) -> None:
        data = candidate.receive(MAX_GARBAGE)
        if data is None:
            return
        candidate.opening += data
        candidate.stream.feed(data)
        if not candidate.proven and (not data or len(candidate.opening) >= MAX_GARBAGE):
            why = "it sent no CSI records" if candidate.opening else None
            self._refuse(candidate, why)

    def _promote(self, candidate: _Connection) -> list[Piece]:
        now_s = time.monotonic()
        if self._sender and now_s - self._sender.heard_s < TAKEOVER_AFTER_S:
            if now_s - candidate.heard_s > _REFUSE_AFTER_S:
                self._refuse(candidate, "another sender is using this port; give each its own")
            return []
        pieces = self._drop_sender()
        for waiting in self._candidates:
            if waiting.proven:  # the queue is moving, so their wait begins anew
                waiting.heard_s = now_s
        self._candidates.remove(candidate)
        self._sender = candidate
        log.info("a sender has connected", address=self._address, peer=candidate.peer)
        return [*pieces, bytes(candidate.opening)]

    def _refuse(self, candidate: _Connection, why: str | None) -> None:
        candidate.socket.close()
        self._candidates.remove(candidate)
        if why and time.monotonic() - self._warned_s >= _WARN_EVERY_S:
            self._warned_s = time.monotonic()
            log.warning("closed a connection", address=self._address, peer=candidate.peer, why=why)
