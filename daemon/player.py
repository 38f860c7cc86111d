"""Plays streams that are not live, flat out or paced, and keeps a bus informed."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Final, Self

import numpy as np

from ..drivers.clock import Packets
from ..drivers.errors import CsidError
from ..drivers.files import read_packets
from ..drivers.stream import PacketStream
from ..models.bundle import Bundle
from .bus import Bus, Run
from .channel import SIGNAL_LOST_AFTER_S, Channel, Narrator, publish_status
from .events import STATUS_INTERVAL_S, Event, Origin
from .sidecar import Sidecar

_STEP_S: Final = 0.05  # of the host's time, between the blocks of a paced stream


def in_steps(block: Packets, step_s: float) -> Iterator[Packets]:
    """A block cut at each multiple of `step_s` of stream time."""
    steps = block.time_s // step_s
    edges = [*np.flatnonzero(np.diff(steps, prepend=-1)).tolist(), len(steps)]
    for start, end in pairwise(edges):
        yield Packets(block.records[start:end], block.time_s[start:end], block.breaks[start:end])


class Player:
    """Plays one stream after another as one run. Leaving its `with` block says goodbye."""

    def __init__(
        self,
        bundles: Sequence[Bundle],
        *,
        origin: Origin = "replay",
        speed: float | None = None,
        bus: Bus | None = None,
    ) -> None:
        self.run = Run()
        self.on_progress: Callable[[Packets], None] | None = None
        self._bundles, self._origin, self._speed, self._bus = bundles, origin, speed, bus
        self._channel: Channel | None = None
        self._status_due_s = 0.0
        self._in_gap = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._send_status(stopping=True)

    def play_file(self, path: str) -> Iterator[Event]:
        """The events of a recording, published as they are given."""
        stream = PacketStream()
        narrator = Narrator(self.run, path, self._origin, Sidecar.beside(path).to_utc)
        return self._play(narrator, stream, read_packets(path, stream), path)

    def play_bytes(self, chunks: Iterable[bytes], name: str) -> Iterator[Event]:
        """The same for `.dat` bytes that are in no file."""
        stream = PacketStream()

        def blocks() -> Iterator[Packets]:
            yield from map(stream.feed, chunks)
            yield stream.finish()

        return self._play(Narrator(self.run, name, self._origin, lambda _: None), stream, blocks())

    def _play(
        self,
        narrator: Narrator,
        stream: PacketStream,
        blocks: Iterable[Packets],
        path: str | None = None,
    ) -> Iterator[Event]:
        channel = self._channel = Channel(narrator, self._bundles, stream, self._bus, path)
        try:
            for packets in self._pace(blocks, self._speed) if self._speed else blocks:
                self._serve(0)
                yield from self._publish(channel.push(packets))
                if self.on_progress:
                    self.on_progress(packets)
        except GeneratorExit:
            self._publish(channel.interrupt("shutdown", "ended"))
            raise
        except (CsidError, KeyboardInterrupt) as error:
            failed = isinstance(error, CsidError)
            ends = channel.interrupt("stream_ended" if failed else "shutdown", "ended")
            yield from self._publish(ends)
            raise
        yield from self._publish(channel.interrupt("stream_ended", "ended"))
        if channel.sensor.failure:
            raise channel.sensor.failure

    def _pace(self, blocks: Iterable[Packets], speed: float) -> Iterator[Packets]:
        """Cut blocks small and give each when its last packet is due, so no delay adds up."""
        began_s, played_s = time.monotonic(), 0.0
        for block in blocks:
            for packets in in_steps(block, _STEP_S * speed):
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
        if self._bus and (channel := self._channel):
            sources = {channel.narrator.source: channel.status(in_gap=self._in_gap)}
            publish_status(self._bus, self.run, sources, stopping=stopping)
            self._status_due_s = time.monotonic() + STATUS_INTERVAL_S

    def _publish(self, events: list[Event]) -> list[Event]:
        if self._bus:
            for event in events:
                self._bus.publish(event)
        return events
