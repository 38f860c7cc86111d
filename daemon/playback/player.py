"""Plays streams that are not live, flat out or paced, and keeps a bus informed."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Final, Self

from ...drivers.errors import CsidError
from ...drivers.packets import Packets
from ...drivers.recordings import read_packets
from ...drivers.stream import PacketStream
from ...models.store.model import Model
from ..bus.event_builder import EventBuilder
from ..bus.pipeline import SIGNAL_LOST_AFTER_S, Pipeline, publish_status
from ..bus.publisher import Bus, Run
from ..events import STATUS_INTERVAL_S, Event, Origin
from ..recording.sidecar import Sidecar
from .blind_spots import describe_blind_spots

_STEP_S: Final = 0.05  # of the host's time, between the blocks of a paced stream


class Player:
    """Plays one stream after another as one run. Leaving its `with` block says goodbye."""

    def __init__(
        self,
        models: Sequence[Model],
        *,
        origin: Origin = "replay",
        speed: float | None = None,
        bus: Bus | None = None,
        sender: int | None = None,
    ) -> None:
        self.run = Run()
        self.on_progress: Callable[[float, int], None] | None = None  # stream time, bytes
        self._models, self._origin, self._speed, self._bus = models, origin, speed, bus
        self._sender = sender
        self._pipeline: Pipeline | None = None
        self._status_due_s = 0.0
        self._in_gap = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._send_status(stopping=True)

    def play_file(self, path: str, name: str | None = None) -> Iterator[Event]:
        """The events of a recording, published as they are given. Its source is `name`, or it."""
        stream = PacketStream(self._sender)
        builder = EventBuilder(
            self.run, name or path, self._origin, Sidecar.beside(path).to_utc, path
        )
        return self._play(builder, stream, read_packets(path, stream))

    def play_bytes(self, chunks: Iterable[bytes], name: str) -> Iterator[Event]:
        """The same for a recording's bytes that are in no file."""
        stream = PacketStream(self._sender)
        return self._play(
            EventBuilder(self.run, name, self._origin, lambda _: None), stream, stream.read(chunks)
        )

    def blind_spots(self) -> list[str]:
        """What could not be watched of the stream that was played last."""
        pipeline = self._pipeline
        return describe_blind_spots(pipeline.sensor, pipeline.stream) if pipeline else []

    def _play(
        self, builder: EventBuilder, stream: PacketStream, blocks: Iterable[Packets]
    ) -> Iterator[Event]:
        pipeline = self._pipeline = Pipeline(builder, self._models, stream, self._bus)
        self._status_due_s = 0.0  # a subscriber hears of a source before its events
        try:
            for packets in self._pace(blocks, self._speed) if self._speed else blocks:
                self._serve(0)
                yield from self._publish(pipeline.push(packets))
                if self.on_progress:
                    self.on_progress(pipeline.sensor.last_s, stream.n_bytes)
        except GeneratorExit:
            self._publish(pipeline.interrupt("shutdown", "ended"))
            raise
        except (CsidError, KeyboardInterrupt) as error:
            failed = isinstance(error, CsidError)
            ends = pipeline.interrupt("stream_ended" if failed else "shutdown", "ended")
            yield from self._publish(ends)
            raise
        yield from self._publish(pipeline.interrupt("stream_ended", "ended"))
        if pipeline.sensor.failure:
            raise pipeline.sensor.failure

    def _pace(self, blocks: Iterable[Packets], speed: float) -> Iterator[Packets]:
        """Cut blocks small and give each when its last packet is due, so no delay adds up."""
        began_s, played_s = time.monotonic(), 0.0
        for block in blocks:
            for packets in block.in_steps(_STEP_S * speed):
                if packets.time_s[0] - played_s > SIGNAL_LOST_AFTER_S:
                    self._wait_until(began_s + (played_s + SIGNAL_LOST_AFTER_S) / speed)
                    self._in_gap = True
                played_s = packets.time_s[-1]
                self._wait_until(began_s + played_s / speed)
                self._in_gap = False
                yield packets

    def _wait_until(self, due_s: float) -> None:
        while (left_s := due_s - time.monotonic()) > 0:
            self._serve(left_s)

    def _serve(self, timeout_s: float) -> None:
        if self._bus is None:
            if timeout_s:
                time.sleep(timeout_s)
            return
        self._bus.wait(min(timeout_s, self._status_due_s - time.monotonic()))
        if self._bus.status_wanted or time.monotonic() >= self._status_due_s:
            self._send_status()

    def _send_status(self, *, stopping: bool = False) -> None:
        if self._bus and (pipeline := self._pipeline):
            sources = {pipeline.builder.source: pipeline.status(in_gap=self._in_gap)}
            publish_status(self._bus, self.run, sources, stopping=stopping)
            self._status_due_s = time.monotonic() + STATUS_INTERVAL_S

    def _publish(self, events: list[Event]) -> list[Event]:
        if self._bus:
            for event in events:
                self._bus.publish(event)
        return events
