"""Whole records for `record` and `doctor`, from a source of their own or from a running daemon."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Final, NamedTuple, TypeAlias

from ...drivers.errors import CsidError, UsageError
from ...drivers.radios import RADIOS
from ...drivers.radios.base import Radio
from ...drivers.senders import format_mac
from ...drivers.sources import Boundary
from ...drivers.sources.arrival import ArrivalClock
from ...drivers.sources.buffered import BufferedSource, draining
from ...drivers.sources.pace import Pace, PaceCheck
from ...drivers.stream import PacketStream
from ..bulk import RawMessage
from ..bus.client import Subscription, ask_status, subscribe
from ..bus.endpoints import find_daemon
from ..config.settings import Config, SourceConfig
from ..events import Status

_GATHER_S: Final = 0.1
_EAGER_BYTES: Final = 1 << 17  # a read of as much suggests that more is waiting


class Chunk(NamedTuple):
    """Whole records, byte for byte; perhaps none."""

    data: bytes = b""
    time: datetime | None = None  # of the last packet among them, if they are live


class SourceTap:
    """Reads a source directly."""

    missed = 0  # nothing lies between it and the source
    tasks_turned_off = frozenset[str]()  # by a daemon

    def __init__(self, name: str, buffered: BufferedSource, sender: int | None) -> None:
        self.name, self.ended, self.live = name, False, buffered.source.live
        self.sender, self._stream = sender, PacketStream(sender)
        self._buffered, self._clock = buffered, ArrivalClock()
        self._whole: list[bytes] = []
        self._stream.tap = self._whole.append
        self._stream_s: float | None = None
        self._size = 0
        self._pace = PaceCheck()

    @property
    def lag_s(self) -> float:
        """How late packets arrive."""
        return self._clock.lag_s if self.live else 0

    @property
    def rejected(self) -> int:
        """Damaged records so far."""
        return self._stream.counts.rejected

    @property
    def senders(self) -> dict[str, int]:
        """The packets so far of the busiest senders, followed or not."""
        return self._stream.senders.busiest()

    @property
    def followed(self) -> str | None:
        """The address of the sender that is followed."""
        return self._stream.senders.followed_mac

    @property
    def is_foreign(self) -> bool:
        """Whether bytes have come, and no CSI among them."""
        has_heard = self._stream.n_bytes or self._buffered.source.malformed
        return bool(has_heard and not self._stream.counts.records)

    @property
    def radio(self) -> Radio | None:
        """The one that the bytes are of, if that shows."""
        radio, counts = self._stream.radio, self._stream.counts
        return radio if counts.records or counts.other else None

    def read(self) -> Chunk:
        """What comes within about a tenth of a second."""
        if not self._buffered.behind and self._size < _EAGER_BYTES:
            time.sleep(_GATHER_S)
        arrival = self._buffered.take()
        self._size, arrival_s = arrival.size, arrival.read_s if self.live else None
        for piece in arrival.pieces:
            if isinstance(piece, bytes):
                packets = self._stream.feed(piece, arrival_s)
            else:
                packets, self.ended = self._stream.finish(arrival_s), piece is Boundary.ENDED
            if self.live and len(packets):
                self._clock.note(packets, arrival.after_s, arrival.read_s)
                self._pace.note(packets, arrival.read_s)
                is_live = self._pace.pace is Pace.LIVE or not self._buffered.source.may_be_recording
                self._stream_s = float(packets.time_s[-1]) if is_live else None
            if isinstance(piece, Boundary):
                self._pace = PaceCheck()
                self._clock.restart()
        if self._buffered.source.failure:
            raise self._buffered.source.failure
        data = b"".join(self._whole)
        self._whole.clear()
        return Chunk(data, None if self._stream_s is None else self._clock.to_utc(self._stream_s))


class DaemonTap:
    """Reads one of a daemon's sources from its bulk endpoint, also across its restarts."""

    ended, live = False, True

    def __init__(self, name: str, subscription: Subscription, sender: int | None) -> None:
        self.name, self.sender, self._subscription = name, sender, subscription
        self.lag_s, self.rejected, self.is_foreign = 0.0, 0, False
        self._rejected_before = sys.maxsize
        self.senders: dict[str, int] = {}
        self.followed: str | None = None
        self.radio: Radio | None = None
        self.tasks_turned_off: set[str | None] = set()
        self._kept: list[bytes] = []
        self._sieve = PacketStream(sender)
        self._sieve.tap = self._kept.append

    @property
    def missed(self) -> int:
        """Messages that the daemon dropped because this reader was too slow."""
        return self._subscription.missed

    def read(self) -> Chunk:
        """What comes within about a tenth of a second."""
        message = self._subscription.receive(_GATHER_S)
        if isinstance(message, RawMessage) and message.source == self.name:
            return Chunk(self._sift(message.data), message.time)
        if isinstance(message, Status) and (source := message.sources.get(self.name)):
            self._rejected_before = min(self._rejected_before, source.rejected)
            self.lag_s, self.rejected = source.lag_s, source.rejected - self._rejected_before
            self.is_foreign = bool(source.rejected and not source.packets)
            self.senders = source.senders
            self.tasks_turned_off = {it.task for it in source.models.values() if not it.enabled}
            self.followed = source.sender if self.sender is None else format_mac(self.sender)
            self.radio = next((it for it in RADIOS if it.name == source.radio), None)
        return Chunk()

    def _sift(self, records: bytes) -> bytes:
        if self.sender is None:
            return records
        self._kept.clear()
        self._sieve.feed(records)
        return b"".join(self._kept)


Tap: TypeAlias = SourceTap | DaemonTap


def choose_sources(
    config: Config, source: str | None, endpoint: str | None
) -> tuple[str | None, list[str]]:
    """A daemon's endpoint and names of its sources, or None and names of the config's.

    `source` is an address, or the name of a source of the daemon or of the config.
    """
    try:
        daemon = endpoint or find_daemon()
        names = list(ask_status(daemon).sources) if daemon else []
    except CsidError:
        if endpoint or not source:
            raise
        return None, [source]  # a daemon that we cannot ask has no say in a source of our own
    if daemon and (source is None or source in names):
        return daemon, [source] if source else names
    if endpoint:
        raise UsageError(f"the daemon has no source {source!r}: choose from {', '.join(names)}")
    return None, [source] if source else [it.name for it in config.sources]


def settings_of(config: Config, name: str) -> SourceConfig:
    """The entry of a source that the config names; anything else is an address itself."""
    named = [it for it in config.sources if it.name == name]
    return (named or Config.load(None, sources=name).sources)[0]


@contextmanager
def open_tap(
    config: Config, daemon: str | None, name: str, sender: int | None = None
) -> Iterator[Tap]:
    """Open one of the sources that `choose_sources` gave. A `sender` goes before the config's."""
    if daemon:
        with subscribe("raw", "status", endpoint=daemon) as subscription:
            yield DaemonTap(name, subscription, sender)
    else:
        settings = settings_of(config, name)
        with (
            config.open(settings.address) as source,
            draining([buffered := BufferedSource(source)]),
        ):
            yield SourceTap(name, buffered, settings.sender if sender is None else sender)
