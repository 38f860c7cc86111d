"""One of the daemon's sources: when to read it, and what its bytes and its silences mean."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Final

import structlog

from ...drivers.errors import CsidError
from ...drivers.packets import Packets
from ...drivers.radios import RADIO_NAMES
from ...drivers.sources import Boundary, Source
from ...drivers.sources.arrival import ArrivalClock
from ...drivers.sources.buffered import Arrival, BufferedSource
from ...drivers.sources.pace import Pace
from ...drivers.sources.pace_filter import PaceFilter
from ...drivers.stream import PacketStream
from ...models.detection import Interruption
from ...models.frontend.frames import DECISION_S
from ...models.store.model import Model
from ...models.watched import Sight
from ..bulk import RawMessage
from ..bus.event_builder import EventBuilder
from ..bus.pipeline import SIGNAL_LOST_AFTER_S, Pipeline
from ..bus.publisher import Bus, Run
from ..events import Event, SourceStatus
from ..journal.lines import WatchedNote
from ..recording.sidecar import Sidecar
from .bookkeeper import Bookkeeper

MAX_RATE_HZ: Final = 5000  # packets a second of stream time; the models are made for 2,000
_MARGIN_S: Final = 0.004  # lets the deciding packet arrive before the read, as a rule
_MIN_REST_S: Final = 0.008
_MAX_REST_S: Final = DECISION_S + 0.02
_IDLE_REST_S: Final = 0.02  # after bytes that completed no packet
_ABSENT_AFTER_S: Final = 3.0
_CATCHING_UP_S: Final = 0.1
_SETTLE_S: Final = 0.1  # that a backlog may pause for, before its events are dated
_MAX_HOLD_S: Final = 1.0
_MAX_WATCH_S: Final = 1.0
_FULL_PIPE_BYTES: Final = 32 << 10  # a read of as much suggests that more is waiting

log = structlog.get_logger()


class SourceReader:
    """Reads a source only when a decision falls due, since each read has a fixed cost.

    The loop calls `step` at `due_s`. While `watching`, the packet that is needed has not come,
    and the loop also calls it when a descriptor is readable.
    """

    def __init__(
        self,
        name: str,
        source: Source,
        path: str | None,
        models: Sequence[Model],
        run: Run,
        bus: Bus,
        sender: int | None = None,
    ) -> None:
        """`path` is that of the recording, if the source is one."""
        self.buffered = BufferedSource(source)
        self.due_s, self.watching = 0.0, False
        self._clock, self._stream, self._bus = ArrivalClock(), PacketStream(sender), bus
        if source.live:
            builder = EventBuilder(run, name, "live", self._clock.to_utc)
        else:
            to_utc = Sidecar.beside(path).to_utc if path else lambda _: None
            builder = EventBuilder(run, name, "replay", to_utc, path)
        self.name = builder.source
        self.pipeline = Pipeline(builder, models, self._stream, bus)
        self._heard_s, self._stream_s = math.inf, 0.0  # the latest packet, on each clock
        self._allowance, self._refused = float(MAX_RATE_HZ), 0
        self._raw: list[bytes] = []
        self._pace_filter = PaceFilter() if source.may_be_recording else None
        self._models, self._absent_since_s = models, math.inf
        self._piped: Pipeline | None = None  # a recording piped in since the last live data
        self._n_piped = 0  # records of such recordings
        self._hold_s: tuple[float, float] | None = None  # since and until when events are held
        self._books: list[Bookkeeper] = []
        self._books_piped = False

    @property
    def ended(self) -> bool:
        """Whether nothing more can come."""
        return self.pipeline.state == "ended"

    @property
    def failure(self) -> CsidError | None:
        """Why a source that has ended was of no use."""
        if self.buffered.exhausted and not (
            self._stream.counts.records or self._n_piped or self.buffered.source.failure
        ):
            return CsidError(f"{self.name} ended without one {RADIO_NAMES} CSI record")
        if self.buffered.exhausted and (absence := self._stream.senders.absence()):
            return CsidError(f"{self.name} gave {absence}")
        return self.buffered.source.failure or self.pipeline.sensor.failure

    def last_packet_time(self) -> datetime | None:
        """When the latest packet of a live source was."""
        known = self.buffered.source.live and self._stream.counts.records
        return self._clock.to_utc(self._stream_s) if known else None

    def keep_books(self, *, with_replays: bool) -> None:
        """From now on, gather the account of watched time for `watched_notes`."""
        anchors = self._clock.anchors if self.buffered.source.live else None
        self._books, self._books_piped = [Bookkeeper(self.pipeline, anchors)], with_replays

    def watched_notes(self) -> Iterator[WatchedNote]:
        """The journal's lines on the time since the last call."""
        books = self._books
        self._books = [it for it in books if it.pipeline.state != "ended"]
        return (it.take_note() for it in books)

    def shown_pipeline(self, *, with_replays: bool) -> Pipeline:
        """The pipeline that stands for this source, where recordings may or may not be shown."""
        return self._piped if self._piped and with_replays else self.pipeline

    def status(self, *, with_replays: bool = False) -> SourceStatus:
        """This source's part of a status."""
        if self._piped and with_replays:
            return self._piped.status()
        source = self.buffered.source
        return self.pipeline.status(
            lag_s=self._clock.lag_s if source.live else 0,
            refused=self._refused,
            overruns=source.overruns,
            malformed=source.malformed,
        )

    def step(self, *, woken: bool) -> list[Event]:
        """Process what has gathered. `woken` says that it has only just come."""
        arrival = self.buffered.take()
        if woken and arrival.read_s - arrival.after_s < 2 * _MAX_WATCH_S:  # else we were suspended
            arrival = arrival._replace(after_s=arrival.read_s)
        before_s, heard_s = self._stream_s, self._heard_s
        self._stream.tap = self._raw.append if self._bus.wants("raw") else None
        events = []
        for part, pace in (
            self._pace_filter.sort(arrival) if self._pace_filter else [(arrival, Pace.LIVE)]
        ):
            if pace is Pace.LIVE:
                events += self.end_piped("stream_ended") + self._take(part)
                self._piped = None
            else:
                events += self._lose_signal() + self._take_piped(part)
        if arrival.read_s >= self._heard_s + SIGNAL_LOST_AFTER_S and not self.ended:
            events += self._lose_signal()
        if self._hold_s and arrival.read_s >= self._hold_s[1]:
            events += self.release()
        self._send_raw()
        ahead_s = self._stream_s - before_s - max(0, arrival.read_s - heard_s)
        is_backed_up = self._heard_s != arrival.read_s and arrival.size >= _FULL_PIPE_BYTES
        self._schedule(arrival, catching_up=ahead_s > _CATCHING_UP_S or is_backed_up)
        if self._hold_s:
            self.due_s = min(self.due_s, self._hold_s[1])
        return events

    @property
    def is_holding(self) -> bool:
        """Whether events wait for the end of a backlog, by which they will be dated."""
        return self._hold_s is not None

    def release(self) -> list[Event]:
        """Those events, dated as well as they can be now."""
        self._hold_s = None
        return self.pipeline.release()

    def end_piped(self, reason: Interruption) -> list[Event]:
        """End the recording that is being piped in, if there is one."""
        if (piped := self._piped) is None or piped.state == "ended":
            return []
        events = piped.push(piped.stream.finish()) + piped.interrupt(reason, "ended")
        self._n_piped += piped.stream.counts.records
        return events

    def _take(self, arrival: Arrival) -> list[Event]:
        arrival_s = arrival.read_s if self.buffered.source.live else None
        events = []
        for piece in arrival.pieces:
            if isinstance(piece, bytes):
                events += self._push(self._stream.feed(piece, arrival_s), arrival)
                continue
            events += self._push(self._stream.finish(arrival_s), arrival)
            if piece is Boundary.ENDED:
                events += self.pipeline.interrupt("stream_ended", "ended")
            else:
                events += self._lose_signal()
                self._clock.restart()
        return events

    def _take_piped(self, arrival: Arrival) -> list[Event]:
        """Play a recording as a stream of its own, which has no time of day."""
        (piece,) = arrival.pieces
        if isinstance(piece, Boundary):
            return self.end_piped("stream_ended") + self._take(arrival)
        if self._piped is None or self._piped.state == "ended":
            log.warning(
                "this is a recording, not a live sender: it stays off the default endpoint and "
                "journal; to see its events, use `csid replay`",
                name=self.name,
            )
            builder = EventBuilder(self.pipeline.builder.run, self.name, "replay", lambda _: None)
            stream = PacketStream(self._stream.senders.named)
            self._piped = Pipeline(builder, self._models, stream, None)
            if self._books_piped:
                self._books.append(Bookkeeper(self._piped))
        return self._piped.push(self._piped.stream.feed(piece))

    def _push(self, packets: Packets, arrival: Arrival) -> list[Event]:
        if not len(packets):
            self._note_absence(arrival.read_s)
            return []
        self._clock.note(packets, arrival.after_s, arrival.read_s)
        before_s, self._stream_s = self._stream_s, float(packets.time_s[-1])
        self._heard_s = arrival.read_s
        self._allowance += (self._stream_s - before_s) * MAX_RATE_HZ - len(packets)
        self._allowance = max(-MAX_RATE_HZ, min(MAX_RATE_HZ, self._allowance))
        if self._allowance >= 0:
            if self.buffered.source.live and self._clock.gain_s > _CATCHING_UP_S:
                # This may be a backlog, which has its dates only once its end has come.
                since_s = self._hold_s[0] if self._hold_s else arrival.read_s
                self._hold_s = since_s, min(arrival.read_s + _SETTLE_S, since_s + _MAX_HOLD_S)
            return self.pipeline.push(packets, hold=self.is_holding)
        self._refused += len(packets)
        events = self.pipeline.interrupt("signal_lost", "too_fast")
        self.pipeline.sensor.pass_over(Sight.NO_SIGNAL, float(packets.time_s[0]) - 1 / MAX_RATE_HZ)
        self.pipeline.sensor.pass_over(Sight.TOO_FAST, self._stream_s)
        return events

    def _note_absence(self, now_s: float) -> None:
        """Say once that the named sender is not heard, which would else pass for no signal."""
        if self._absent_since_s != -math.inf and (absence := self._stream.senders.absence()):
            self._absent_since_s = min(self._absent_since_s, now_s)
            if now_s - self._absent_since_s >= _ABSENT_AFTER_S:
                self._absent_since_s = -math.inf
                log.warning(f"the source gives {absence}", name=self.name)

    def _lose_signal(self) -> list[Event]:
        if self._heard_s == math.inf:
            return []
        self._heard_s = math.inf
        return self.pipeline.interrupt("signal_lost", "no_signal")

    def _send_raw(self) -> None:
        if self._raw:
            run = self.pipeline.builder.run
            message = RawMessage(
                run=run.id,
                seq=run.next_seq(f"raw {self.name}"),
                source=self.name,
                time=self.last_packet_time(),
                data=b"".join(self._raw),
            )
            self._raw.clear()
            self._bus.publish_bulk(message)

    def _schedule(self, arrival: Arrival, *, catching_up: bool) -> None:
        now_s, self.watching = arrival.read_s, False
        if self.ended:
            self.due_s = math.inf
        elif self.buffered.behind or catching_up:
            self.due_s = now_s
        elif not arrival.pieces:
            self.watching = True
            self.due_s = min(self._heard_s + SIGNAL_LOST_AFTER_S, now_s + _MAX_WATCH_S)
        elif self._heard_s != now_s:
            self.due_s = now_s + _IDLE_REST_S
        elif self.pipeline.has_signal:
            # Also in a room at rest, since any one decision may start an episode of motion.
            due_s = self._clock.expected_s(self.pipeline.sensor.next_decision_s) + _MARGIN_S
            self.due_s = max(now_s + _MIN_REST_S, min(now_s + _MAX_REST_S, due_s))
        else:
            self.due_s = now_s + _MAX_REST_S
