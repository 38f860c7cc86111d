"""The publishing side of the bus: an event socket and a bulk socket."""

import fcntl
import os
import select
import socket
import sys
import termios
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, Self

import zmq

from ...drivers.errors import CsidError, UsageError
from ..bulk import LastGestureMessage, PictureMessage, RawMessage
from ..events import Event, Status
from .endpoints import check_endpoint, ipc_path, is_local, refuse_live, tcp_host

if TYPE_CHECKING:
    from .curve import ServerKeys

EVENT_QUEUE: Final = 10_000  # messages kept for each subscriber that has fallen behind
BULK_QUEUE: Final = 128
_LINGER_MS: Final = 500
SETTLE_S: Final = 0.5  # after the latest subscription: a subscriber's topics arrive one by one
_MAX_SUBSCRIPTION: Final = 4096


class Run:
    """The id of one start of csid, and its message counters."""

    def __init__(self) -> None:
        self.id = uuid.uuid4().hex[-12:]
        self._counters: defaultdict[str, count[int]] = defaultdict(count)

    def next_seq(self, topic: str) -> int:
        """The number of the next message on a topic."""
        return next(self._counters[topic])


class Bus:
    """Publishes to whoever listens and never waits for them, unless it is `lossless`."""

    def __init__(
        self,
        endpoints: Sequence[str],
        *,
        bulk: Sequence[str] = (),
        keys: "ServerKeys | None" = None,
        lossless: bool = False,
    ) -> None:
        endpoints, bulk = [*map(check_endpoint, endpoints)], [*map(check_endpoint, bulk)]
        for endpoint in [*endpoints, *bulk]:
            if keys is None and not is_local(endpoint):
                raise UsageError(
                    f"{endpoint} is open to other machines, and events are health data: "
                    "use tcp://127.0.0.1:PORT, or set `curve` in the daemon's config"
                )
        self._lossless = lossless
        self._wanted: set[bytes] = set()  # prefixes subscribed to on the bulk socket
        self._peers: list[socket.socket] = []
        self._cleanup = ExitStack()
        with self._cleanup:
            self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
            self._cleanup.callback(self._await_peers)
            self._cleanup.callback(self._context.term)
            if keys:
                keys.guard(self._context, self._cleanup)
            self._events, self.endpoints = self._open(endpoints, EVENT_QUEUE, keys)
            bulk = bulk or [_bulk_beside(endpoint) for endpoint in endpoints]
            self._bulk, self.bulk_endpoints = self._open(bulk, BULK_QUEUE, keys)
            self._cleanup = self._cleanup.pop_all()
        self._events.setsockopt(zmq.XPUB_NODROP, lossless)
        self._poller = zmq.Poller()
        self._poller.register(self._events, zmq.POLLIN)
        self._poller.register(self._bulk, zmq.POLLIN)
        self.status_wanted = False  # someone has subscribed since the last status
        self.last_gesture_wanted = False  # the same, of that topic
        self.on_raw: Callable[[RawMessage], None] | None = None  # a subscriber in this process
        self._subscribed_s = 0.0

    @classmethod
    def for_replay(cls, endpoint: str, *, lossless: bool) -> Self:
        """A bus for events that are not live, which must keep off the live endpoint."""
        refuse_live(endpoint)
        return cls([endpoint], lossless=lossless)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._lossless &= error is None
        self._events.linger = -1 if self._lossless else _LINGER_MS
        self._bulk.linger = _LINGER_MS  # for the last records of a recording
        self._cleanup.close()

    def publish(self, message: Event | Status) -> None:
        """Send an event or a status."""
        self._events.send_multipart([message.topic.encode(), message.to_json().encode()])
        self.status_wanted &= message.topic != "status"

    def wants(self, topic: str) -> bool:
        """Whether anyone subscribes to a bulk topic."""
        is_kept = topic == "raw" and self.on_raw is not None
        return is_kept or any(map(topic.encode().startswith, self._wanted))

    def publish_bulk(self, message: PictureMessage | RawMessage | LastGestureMessage) -> None:
        """Send a picture or records."""
        if self.on_raw and isinstance(message, RawMessage):
            self.on_raw(message)
        if not any(map(message.topic.encode().startswith, self._wanted)):
            return
        data = [] if isinstance(message, PictureMessage) else [message.data]
        self._bulk.send_multipart([message.topic.encode(), message.to_json().encode(), *data])

    def wait(self, timeout_s: float | None, descriptors: Sequence[int] = ()) -> list[int]:
        """Take in subscriptions until one comes, time is up, or a descriptor is readable."""
        sockets = [*self._poller.sockets, *((fd, zmq.POLLIN) for fd in descriptors)]
        timeout_ms = -1 if timeout_s is None else max(0, int(timeout_s * 1000 + 0.999))
        readable = []
        polled: list[tuple[Any, int]] = zmq.zmq_poll(sockets, timeout_ms)
        for ready, _ in polled:
            if ready is self._events:
                self._greet(self._events.recv(copy=False))
            elif ready is self._bulk:
                request = self._bulk.recv()
                (self._wanted.add if request[:1] == b"\1" else self._wanted.discard)(request[1:])
                self.last_gesture_wanted |= request == b"\1last_gesture"
            else:
                readable.append(ready)
        return readable

    def await_subscriber(self) -> None:
        """Wait until someone has subscribed, so that the first event reaches them."""
        while not self.status_wanted:
            self.wait(None)
        while (left_s := self._subscribed_s + SETTLE_S - time.monotonic()) > 0:
            self.wait(left_s)

    def _greet(self, request: zmq.Frame) -> None:
        if request.bytes[:1] != b"\1":
            return
        self.status_wanted, self._subscribed_s = True, time.monotonic()
        if self._lossless and ipc_path(self.endpoints[0]):
            with suppress(OSError, zmq.ZMQError):  # it may have left already
                descriptor = request.get(zmq.SRCFD)
                self._peers.append(socket.fromfd(descriptor, socket.AF_UNIX, socket.SOCK_STREAM))

    def _await_peers(self) -> None:
        # A subscriber that is behind throws away what is still in the kernel when an ipc
        # connection closes, so a copy of each connection is kept open until it has been read.
        for peer in self._peers:
            with peer:
                hang_up = select.poll()
                hang_up.register(peer, select.POLLHUP)
                while self._lossless and _unread(peer) and not hang_up.poll(10):
                    pass

    def _open(
        self, endpoints: Sequence[str], queue: int, keys: "ServerKeys | None"
    ) -> tuple[zmq.Socket[bytes], list[str]]:
        publisher = self._cleanup.enter_context(self._context.socket(zmq.XPUB))
        publisher.linger, publisher.sndhwm, publisher.maxmsgsize = 0, queue, _MAX_SUBSCRIPTION
        publisher.setsockopt(zmq.XPUB_VERBOSE, 1)
        bound = []
        # Options hold for the binds that follow them: ipc comes first, and stays without CURVE.
        for endpoint in sorted(endpoints):
            if path := ipc_path(endpoint):
                self._claim(path)
            elif keys:
                publisher.curve_secretkey, publisher.curve_server = keys.secret, True
            publisher.ipv6 = "[" in endpoint
            umask = os.umask(0o117)
            try:
                publisher.bind(f"ipc://{path.absolute()}" if path else endpoint)
            except zmq.ZMQError as error:
                raise CsidError(
                    f"cannot publish on {endpoint}: {zmq.strerror(error.errno or 0)}; "
                    "stop what uses it, or choose another endpoint"
                ) from error
            finally:
                os.umask(umask)
            bound.append(publisher.getsockopt_string(zmq.LAST_ENDPOINT))
        return publisher, bound

    def _claim(self, path: Path) -> None:
        """Lock a socket's path, since ZeroMQ would silently take it over from anyone."""
        try:
            lock = os.open(f"{path}.lock", os.O_CREAT | os.O_RDONLY | os.O_NOFOLLOW, 0o600)
            self._cleanup.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise CsidError(
                f"another csid is already publishing on ipc://{path}: stop it, or use --publish"
            ) from error
        except OSError as error:
            raise CsidError(f"cannot publish in {path.parent}: {error.strerror}") from error
        if path.exists() and not path.is_socket():
            raise UsageError(f"{path} exists and is not a socket: choose another endpoint")


def _bulk_beside(endpoint: str) -> str:
    return f"{endpoint}.bulk" if ipc_path(endpoint) else f"tcp://{tcp_host(endpoint)}:*"


def _unread(peer: socket.socket) -> int:
    return int.from_bytes(fcntl.ioctl(peer, termios.TIOCOUTQ, bytes(4)), sys.byteorder)
