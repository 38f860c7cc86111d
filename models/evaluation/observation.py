"""What a model finds in a labelled stream, of whose labels it is told nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ...drivers.blocks import Block
from ...drivers.packets import Packets
from ...drivers.recordings import read_packets
from ...drivers.span import Span
from ...drivers.stream import PacketStream
from ..datasets.labels import LabelledRecording
from ..detection import Detection
from ..frontend.frames import FRAME_RATE_HZ
from ..sensor import Sensor
from ..store.card import ModelCard
from ..store.model import Model
from ..watched import Sight

_QUIET_SHARE: Final = 0.2  # of the time in motion, below which a recording is mostly at rest


@dataclass(frozen=True, slots=True)
class Levels(Block):
    """What scoring needs of each frame."""

    time_s: NDArray[np.float64]
    motion_db: NDArray[np.float32]
    moving: NDArray[np.bool_]


@dataclass(frozen=True)
class Observation:
    """One model's detections in one stream, beside what was there."""

    card: ModelCard
    person: str
    spans: Sequence[Span]
    detections: Sequence[Detection]
    duration_s: float
    frames: Levels | None = None  # those during which the model was on
    unwatched_s: Mapping[Sight, float] = field(default_factory=dict)  # the rest, by cause

    def watched(self, start_s: float = -np.inf, end_s: float = np.inf) -> NDArray[np.bool_]:
        """For each watched frame between two moments, whether the room was in motion."""
        if self.frames is None:
            return np.zeros(0, bool)
        return self.frames.moving[(self.frames.time_s >= start_s) & (self.frames.time_s <= end_s)]


def hours_by_kind(n_frames: int, n_moving: int) -> tuple[str, float]:
    """Whether watched frames are `quiet` or `moving` time, and how long they last.

    An event needs motion, so it counts as quiet if the time round it is mostly at rest.
    """
    kind = "quiet" if n_moving < _QUIET_SHARE * n_frames else "moving"
    return kind, n_frames / FRAME_RATE_HZ / 3600


def observe(
    models: Sequence[Model], blocks: Iterable[Packets], person: str, spans: Sequence[Span]
) -> list[Observation]:
    """Stream packets through some models, whose names differ."""
    sensor, parts = Sensor(models), list[Levels]()
    sensor.on_frames = lambda it: parts.append(Levels(it.time_s, it.motion_db, it.moving))
    changes: list[list[tuple[float, bool]]] = [[] for _ in models]  # until when, and whether on
    for runner, own in zip(sensor.runners, changes, strict=True):
        runner.watched.on_span = partial(_note, own)
    found = list(sensor.run(blocks))
    observations = []
    for runner, own in zip(sensor.runners, changes, strict=True):
        frames = Levels.join(parts) if parts else None
        if frames:
            ends_s, is_on = map(np.array, zip(*own, strict=True))
            frames = frames[is_on[ends_s.searchsorted(frames.time_s).clip(max=len(own) - 1)]]
        detections = [it for it in found if it.model == runner.card.name]
        unwatched_s = runner.watched.unwatched_s
        observations.append(
            Observation(runner.card, person, spans, detections, sensor.last_s, frames, unwatched_s)
        )
    return observations


def observe_recording(
    model: Model, recording: LabelledRecording, sender: int | None = None
) -> Observation:
    """Replay a file through one model."""
    person = recording.person or str(recording.path)
    blocks = read_packets(recording.path, PacketStream(sender))
    return observe([model], blocks, person, recording.spans)[0]


def _note(changes: list[tuple[float, bool]], sight: Sight, _start_s: float, end_s: float) -> None:
    changes.append((end_s, sight is Sight.WATCHED))
