"""One stream's way from packets to events, the same for a live source and a recording."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from ..drivers.clock import Packets
from ..drivers.records import NO_RECORDS, antenna_rss_dbm
from ..drivers.stream import PacketStream
from ..models.bundle import Bundle
from ..models.detection import Detection, Interruption
from ..models.picture import Picture
from ..models.sensor import Sensor
from .bulk import PictureMessage
from .bus import Bus, Run
from .events import (
    Activity,
    Event,
    FogEnd,
    FogStart,
    Gesture,
    JournalStatus,
    ModelStatus,
    Origin,
    SourceStatus,
    State,
    Status,
)
from .provenance import is_simulated
from .terminal import printable

SIGNAL_LOST_AFTER_S: Final = 1.4  # from a read that may come 0.5 s after the last packet
ToUtc = Callable[[float], datetime | None]  # from stream time
_KINDS: Final[dict[str, type[Event]]] = {
    "gesture": Gesture,
    "activity": Activity,
    "fog.start": FogStart,
    "fog.end": FogEnd,
}
_SILENCES: Final[dict[State, str]] = {
    "waiting": "no packets yet",
    "no_signal": "no signal",
    "too_fast": "too many packets a second",
    "ended": "the source has ended",
}


class Narrator:
    """Turns one stream's detections into events."""

    def __init__(self, run: Run, source: str, origin: Origin, to_utc: ToUtc) -> None:
        self.run, self.source, self.origin, self._to_utc = run, printable(source), origin, to_utc
        self.freeze: FogStart | None = None

    def tell(self, detections: Iterable[Detection]) -> list[Event]:
        """Number and date the next detections."""
        return [self._event(detection) for detection in detections]

    def _event(self, found: Detection) -> Event:
        seq = self.run.next_seq(found.topic)
        fields: dict[str, Any] = {"time": self._to_utc(found.start_s)}
        if found.topic == "fog.start":
            fields["episode"] = f"{self.run.id}-{seq}"
        elif found.topic == "fog.end":
            assert self.freeze is not None
            fields |= {"episode": self.freeze.episode, "reason": found.reason}
            if round(found.start_s, 3) == self.freeze.start_s:
                fields["time"] = self.freeze.time  # the host's clock may have been set since
            self.freeze = None
        event = _KINDS[found.topic](
            run=self.run.id,
            seq=seq,
            source=self.source,
            origin=self.origin,
            start_s=round(found.start_s, 3),
            end_s=None if found.end_s is None else round(found.end_s, 3),
            decided_s=round(found.decided_s, 3),
            label=found.label,
            confidence=round(found.confidence, 3),
            model=found.model,
            simulated_training=found.simulated_training,
            **fields,
        )
        if isinstance(event, FogStart):
            self.freeze = event
        return event


class Channel:
    """The sensor of one stream, with what the bus needs to know about it."""

    def __init__(
        self,
        narrator: Narrator,
        bundles: Sequence[Bundle],
        stream: PacketStream,
        bus: Bus | None,
        path: str | None = None,
    ) -> None:
        """`path` is that of the recording, if the stream is one."""
        self.narrator, self.stream, self.sensor = narrator, stream, Sensor(bundles)
        self.now_s = 0.0  # stream time of the latest packet
        self._bus = bus
        self._simulated = narrator.origin == "simulated" or bool(path and is_simulated(path))
        self._silence: State | None = "waiting"
        self._latest = NO_RECORDS

    @property
    def state(self) -> State:
        """How the source is doing. It is too slow if that turns any model off."""
        if self.sensor.failure and not self._silence:
            return "model_failed"
        return self._silence or ("too_slow" if any(self.sensor.model_states.values()) else "ok")

    @property
    def has_signal(self) -> bool:
        """Whether packets are reaching the sensor."""
        return self._silence is None

    def push(self, packets: Packets) -> list[Event]:
        """Take the next packets."""
        if not len(packets.records):
            return []
        watched = self._bus is not None and self._bus.wants("picture")
        self.sensor.on_picture = self._send_picture if watched else None
        self._silence, self.now_s = None, float(packets.time_s[-1])
        self._latest = packets.records[-1:]
        return self.narrator.tell(self.sensor.push(packets))

    def interrupt(self, reason: Interruption, state: State) -> list[Event]:
        """Decide what is pending and end an open freeze. Packets may follow."""
        had_signal, self._silence = self.has_signal, state
        return self.narrator.tell(self.sensor.interrupt(reason)) if had_signal else []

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
        freeze, silence = self.narrator.freeze, _SILENCES.get(state)
        rss = [math.nan] * 3 if silence else antenna_rss_dbm(self._latest)[0].tolist()
        return SourceStatus(
            origin=self.narrator.origin,
            simulated=self._simulated,
            state=state,
            activity=None if silence else self.sensor.activity,
            episode=freeze.episode if freeze else None,
            rate_hz=0 if silence else round(self.sensor.rate_hz, 1),
            packets=self.stream.counts.records,
            dropped=self.stream.lost + refused,
            lag_s=0 if silence else round(lag_s, 3),
            rejected=self.stream.counts.rejected + malformed,
            overruns=overruns,
            stream_s=round(self.now_s, 3),
            rss_dbm=[None if math.isnan(value) else value for value in rss],
            models={
                name: ModelStatus(on=not (silence or why), reason=silence or why)
                for name, why in self.sensor.model_states.items()
            },
        )

    def _send_picture(self, picture: Picture) -> None:
        assert self._bus is not None
        narrator = self.narrator
        self._bus.publish_bulk(
            PictureMessage(
                run=narrator.run.id,
                seq=narrator.run.next_seq("picture"),
                source=narrator.source,
                origin=narrator.origin,
                time_s=_rounded(picture.time_s, 3),
                amplitude_db=_rounded(picture.amplitude_db, 1),
                doppler_db=_rounded(picture.doppler_db, 1),
                doppler_hz=_rounded(picture.doppler_hz, 2),
                motion_db=_rounded(picture.motion_db, 1),
                gate_db=picture.gate_db,
                probabilities=picture.probabilities,
            )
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
        models |= {name: it for name, it in source.models.items() if it.on or name not in models}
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
