"""One stream's way from packets to events, the same for a live source and a recording."""

import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Final, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...drivers.packets import Packets
from ...drivers.stream import PacketStream
from ...models.detection import Detection, Interruption
from ...models.frontend.frames import DOPPLER_HZ, GATE_DB, Frames
from ...models.runner import ModelRunner
from ...models.sensor import Sensor
from ...models.store.model import Model
from ...models.tasks import FREEZE
from ...models.watched import Sight
from ..bulk import PictureMessage
from ..events import (
    Event,
    JournalStatus,
    ModelStatus,
    SourceModelStatus,
    SourceStatus,
    Status,
)
from .event_builder import EventBuilder
from .publisher import Bus, Run

SIGNAL_LOST_AFTER_S: Final = 1.4  # from a read that may come 0.5 s after the last packet
State: TypeAlias = Literal[
    "waiting", "ok", "too_slow", "too_fast", "model_failed", "no_signal", "ended"
]

_SILENCES: Final[dict[State, str]] = {
    "waiting": "no packets yet",
    "no_signal": "no signal",
    "too_fast": "too many packets a second",
    "ended": "the source has ended",
}


class Pipeline:
    """The sensor of one stream, with what the bus needs to know about it."""

    def __init__(
        self,
        builder: EventBuilder,
        models: Sequence[Model],
        stream: PacketStream,
        bus: Bus | None,
    ) -> None:
        self.builder, self.stream, self.sensor = builder, stream, Sensor(models)
        self._bus = bus
        self._silence: State | None = "waiting"
        self._rss_dbm: list[float] = []
        self._held: list[Detection] = []

    @property
    def state(self) -> State:
        """How the source is doing. A model that does not suit the radio leaves it `ok`."""
        if self.sensor.failure and not self._silence:
            return "model_failed"
        is_slow = any(it.sight in (Sight.TOO_SLOW, Sight.BURSTS) for it in self.sensor.runners)
        return self._silence or ("too_slow" if is_slow else "ok")

    @property
    def has_signal(self) -> bool:
        """Whether packets are reaching the sensor."""
        return self._silence is None

    def push(self, packets: Packets, *, hold: bool = False) -> list[Event]:
        """Take the next packets. With `hold`, their events wait to be dated and released."""
        if not len(packets):
            return []
        watched = self._bus is not None and self._bus.wants("picture")
        self.sensor.on_frames = self._send_picture if watched else None
        self._silence = None
        self._rss_dbm = packets.rss_dbm[-1].tolist()
        self._held += self.sensor.push(packets)
        return [] if hold else self.release()

    def release(self) -> list[Event]:
        """The events that were held."""
        held, self._held = self._held, []
        return self.builder.build(held)

    def interrupt(self, reason: Interruption, state: State) -> list[Event]:
        """Decide what is pending and end the open episodes. Packets may follow."""
        self._silence = state
        self._held += self.sensor.pause() if state == "no_signal" else self.sensor.interrupt(reason)
        return self.release()

    def status(
        self,
        *,
        in_gap: bool = False,
        lag_s: float = 0,
        refused: int = 0,
        overruns: int = 0,
        malformed: int = 0,
    ) -> SourceStatus:
        """This source's part of a status. A paced replay may be `in_gap` without interruption."""
        state: State = "no_signal" if in_gap else self.state
        silence = _SILENCES.get(state)
        episodes = {kind: start.episode for kind, start in self.builder.open_episodes.items()}
        return SourceStatus(
            origin=self.builder.origin,
            simulated=self.builder.simulated,
            state=state,
            activity=None if silence else self.sensor.activity,
            episode=episodes.pop(FREEZE, None),
            episodes=episodes,
            rate_hz=0 if silence else round(self.sensor.rate_hz, 1),
            packets=self.stream.counts.records,
            dropped=self.stream.clock.lost + refused,
            lag_s=0 if silence else round(lag_s, 3),
            rejected=self.stream.counts.rejected + malformed,
            overruns=overruns,
            stream_s=round(self.sensor.last_s, 3),
            radio=self.stream.radio.name if self.stream.counts.records else None,
            sender=self.stream.senders.followed_mac,
            senders=self.stream.senders.busiest(),
            rss_dbm=[None if silence or math.isnan(it) else it for it in self._rss_dbm],
            models={it.card.name: _model_status(it, silence) for it in self.sensor.runners},
        )

    def _send_picture(self, frames: Frames) -> None:
        assert self._bus is not None
        builder = self.builder
        self._bus.publish_bulk(
            PictureMessage(
                run=builder.run.id,
                seq=builder.run.next_seq("picture"),
                source=builder.source,
                origin=builder.origin,
                time_s=_rounded(frames.time_s, 3),
                amplitude_db=_rounded(frames.amplitude_db, 1),
                doppler_db=_rounded(frames.doppler_db, 1),
                doppler_hz=_rounded(DOPPLER_HZ, 2),
                rate_hz=_rounded(frames.rate_hz, 0),
                motion_db=_rounded(frames.motion_db, 1),
                gate_db=GATE_DB,
                probabilities={
                    it.card.name: it.detector.probabilities for it in self.sensor.runners
                },
            )
        )


def _model_status(runner: ModelRunner, silence: str | None) -> SourceModelStatus:
    why = runner.shortfall.reason if runner.shortfall else None
    reason = (silence if runner.enabled else None) or why
    return SourceModelStatus(
        on=not reason,
        reason=reason,
        task=runner.card.task,
        enabled=runner.enabled,
        labels=[it for it in runner.card.labels if it not in runner.ignored],
        watched_s=round(runner.watched.seconds.get(Sight.WATCHED, 0), 3),
        busy_s=round(runner.busy_s, 6),
    )


def _rounded(values: NDArray[np.floating], decimals: int) -> list[Any]:
    rounded: list[Any] = values.astype(np.float64).round(decimals).tolist()
    return rounded


def publish_status(
    bus: Bus,
    run: Run,
    sources: Mapping[str, SourceStatus],
    *,
    journal: JournalStatus | None = None,
    stopping: bool = False,
) -> None:
    """Send the heartbeat."""
    models: dict[str, ModelStatus] = {}
    for source in sources.values():
        for name, it in source.models.items():
            if it.on or name not in models:
                models[name] = ModelStatus(on=it.on, reason=it.reason)
    bus.publish(
        Status(
            run=run.id,
            seq=run.next_seq("status"),
            time=datetime.now(UTC),
            sources=dict(sources),
            models=models,
            journal=journal,
            bulk=bus.bulk_endpoints,
            stopping=stopping,
        )
    )
