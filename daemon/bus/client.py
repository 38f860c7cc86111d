"""The subscribing side of the bus. It loads no model and no numpy."""

import time
from pathlib import Path
from typing import Final, Self, TypeAlias

import zmq
from pydantic import TypeAdapter, ValidationError

from ...drivers.errors import CsidError, UsageError
from ..bulk import BULK_TOPICS, LastGestureMessage, PictureMessage, RawMessage
from ..events import GONE_AFTER_S, TOPICS, DaemonGone, Event, Status, by_topic
from .endpoints import check_endpoint, default_endpoints, ipc_path, is_served, tcp_host

_Sent: TypeAlias = Event | Status | PictureMessage | RawMessage | LastGestureMessage
Message: TypeAlias = _Sent | DaemonGone
_SENT: Final[TypeAdapter[_Sent]] = by_topic(Status, PictureMessage, RawMessage, LastGestureMessage)
_QUEUE: Final = 1000  # messages that may wait to be read
_REMOTE_EVENT_QUEUE: Final = 1_000_000
_KNOWN: Final = (*TOPICS, *BULK_TOPICS)


def subscribe(
    *topics: str,
    endpoint: str | None = None,
    server_key: str | Path | None = None,
    client_key: str | Path | None = None,
) -> "Subscription":
    """Listen to a daemon or a replay, with `for` or `async for`.

    A topic may be a prefix, such as "fog"; with none, all events and `status` are given. The
    bulk topics, such as "picture", come only if named. Whatever the topics, a `DaemonGone`
    comes once each time the daemon stops or is silent for 3 s, and the subscription goes on.

    Without `endpoint` the daemon on this machine is found. A remote one needs the paths of its
    public key and of this client's secret key.
    """
    return Subscription(_expand(topics), endpoint, server_key, client_key)


def _expand(prefixes: tuple[str, ...]) -> set[str]:
    topics = set() if prefixes else set(TOPICS)
    for prefix in prefixes:
        matches = [prefix] if prefix in BULK_TOPICS else [t for t in TOPICS if t.startswith(prefix)]
        if not matches:
            raise UsageError(f"there is no topic {prefix!r}: choose from {', '.join(TOPICS)}")
        topics.update(matches)
    return topics


class Subscription:
    """An endless iterator of typed messages. Close it, or use it in a `with` block."""

    def __init__(
        self,
        topics: set[str],
        endpoint: str | None,
        server_key: str | Path | None,
        client_key: str | Path | None,
    ) -> None:
        self.endpoints = [check_endpoint(endpoint)] if endpoint else default_endpoints()
        if ipc_path(self.endpoints[0]):
            is_served(self.endpoints[0])  # ZeroMQ would keep a lack of permission to itself
        self.missed = 0  # messages that were sent and never came, going by their `seq`
        self._topics = topics
        self._heard_s = time.monotonic()
        self._gone = self._said_goodbye = False
        self._bulk_endpoint: str | None = None
        self._last: dict[str, tuple[str, int]] = {}  # topic -> run, seq
        keys = curve_options(server_key, client_key)
        self._poller = zmq.Poller()
        is_remote = not ipc_path(self.endpoints[0])
        # A full queue stops ZeroMQ reading, and so hearing the heartbeat: it would hang up.
        event_queue = _REMOTE_EVENT_QUEUE if is_remote else _QUEUE
        self._events = self._open({*topics.intersection(TOPICS), "status"}, event_queue, keys)
        self._bulk = self._open(topics.intersection(BULK_TOPICS), _QUEUE, keys)
        for address in self.endpoints:
            try:
                self._events.connect(address)
            except zmq.ZMQError as error:
                self.close()
                raise UsageError(f"cannot connect to {address}: check the host") from error

    def _open(self, topics: set[str], queue: int, keys: dict[int, bytes]) -> zmq.Socket[bytes]:
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
        socket.linger, socket.rcvhwm, socket.ipv6 = 0, queue, "[" in self.endpoints[0]
        if not ipc_path(self.endpoints[0]):  # a machine that loses power closes no connection
            socket.heartbeat_ivl, socket.heartbeat_timeout = 1000, 3000
            socket.connect_timeout = 3000  # the kernel would wait minutes between attempts
        for option, key in keys.items():
            socket.setsockopt(option, key)
        for topic in topics:
            socket.subscribe(topic)
        self._poller.register(socket, zmq.POLLIN)
        return socket

    def close(self) -> None:
        """Stop listening."""
        self._events.close()
        self._bulk.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        # `for event in subscribe():` leaves its caller nothing to close.
        if hasattr(self, "_bulk"):
            self.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Message:
        while (message := self.receive(GONE_AFTER_S)) is None:
            pass
        return message

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Message:
        import zmq.asyncio  # asyncio takes longer to import than all the rest

        poller = zmq.asyncio.Poller()
        poller.register(self._events, zmq.POLLIN)
        poller.register(self._bulk, zmq.POLLIN)
        while (message := self._take()) is None:
            await poller.poll(self._patience_ms(GONE_AFTER_S))
        return message

    def receive(self, timeout_s: float) -> Message | None:
        """The next message, or None if there is none within `timeout_s`."""
        deadline_s = time.monotonic() + timeout_s
        while (message := self._take()) is None:
            if (left_s := deadline_s - time.monotonic()) <= 0:
                break
            self._poller.poll(self._patience_ms(left_s))
        return message

    def _patience_ms(self, limit_s: float) -> int:
        if not self._gone:
            limit_s = min(limit_s, self._heard_s + GONE_AFTER_S - time.monotonic())
        return max(0, round(limit_s * 1000)) + 1

    def _take(self) -> Message | None:
        """What is waiting, if anything."""
        while not self._said_goodbye and (ready := self._poller.poll(0)):
            message = self._parse(ready[0][0].recv_multipart())
            if message and message.topic in self._topics:
                return message
        silent = not self._gone and time.monotonic() - self._heard_s >= GONE_AFTER_S
        if not (silent or self._said_goodbye):
            return None
        gone = DaemonGone(reason="stopped" if self._said_goodbye else "silent")
        self._gone, self._said_goodbye = True, False
        return gone

    def _parse(self, frames: list[bytes]) -> _Sent | None:
        if frames[0].decode(errors="replace") not in _KNOWN:
            return None  # a topic of a later version
        try:
            message = _SENT.validate_json(b"".join(frames[1:2]))
        except ValidationError as error:
            raise CsidError(
                f"{self.endpoints[0]} sent a message that this version of csid cannot read"
            ) from error
        counter = f"raw {message.source}" if isinstance(message, RawMessage) else message.topic
        run, seq = self._last.get(counter, (None, 0))
        if run == message.run:
            self.missed += max(0, message.seq - seq - 1)
        self._last[counter] = message.run, message.seq
        if isinstance(message, RawMessage | LastGestureMessage):
            return message.model_copy(update={"data": b"".join(frames[2:])})
        if isinstance(message, Status):
            self._heard_s, self._gone = time.monotonic(), False
            self._said_goodbye = message.stopping
            if self._topics.intersection(BULK_TOPICS):
                self._follow_bulk(message.bulk)
        return message

    def _follow_bulk(self, offered: list[str]) -> None:
        """Connect to the bulk endpoint that is reached the same way as the events."""
        ours = self.endpoints[0]
        bulk = next((endpoint for endpoint in offered if endpoint[:3] == ours[:3]), None)
        if bulk and not ipc_path(bulk):
            bulk = f"tcp://{tcp_host(ours)}:{bulk.rpartition(':')[2]}"
        if bulk and bulk != self._bulk_endpoint:
            if self._bulk_endpoint:
                self._bulk.disconnect(self._bulk_endpoint)
            self._bulk.connect(bulk)
            self._bulk_endpoint = bulk


def ask_status(
    endpoint: str | None, server_key: str | None = None, client_key: str | None = None
) -> Status:
    """A daemon's next status."""
    with subscribe(
        "status", endpoint=endpoint, server_key=server_key, client_key=client_key
    ) as bus:
        where = " or ".join(bus.endpoints)
        if all(ipc_path(it) and not is_served(it) for it in bus.endpoints):
            raise CsidError(f"no daemon is running on {where}: start one, or give --connect")
        if not isinstance(status := next(bus), Status):
            raise CsidError(f"no daemon answers on {where}: look into its log, and check any keys")
        return status


def curve_options(server: str | Path | None, client: str | Path | None) -> dict[int, bytes]:
    """The socket options for a pair of key files, which are read and checked."""
    if not (server or client):
        return {}
    if not (server and client):
        raise UsageError("CURVE needs both the server's public key and the client's secret key")
    from .curve import read_key

    return {
        zmq.CURVE_SERVERKEY: read_key(Path(server)),
        zmq.CURVE_PUBLICKEY: read_key(Path(client)),
        zmq.CURVE_SECRETKEY: read_key(Path(client), secret=True),
    }
