"""Makes episodes of the front end's motion level."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Final

from ..detection import Detection
from ..frontend.frames import FRAME_RATE_HZ, PLAIN_MOTION_DB, WINDOW_S, Frames
from ..store.card import FrontEndSettings, ModelCard
from ..store.model import Model, read_thresholds

MOTION: Final = "motion"
_DB_PER_LOGIT: Final = 3.0


@dataclass(frozen=True)
class Thresholds:
    """The `thresholds` of the card."""

    start_db: float = PLAIN_MOTION_DB  # two frames in a row above it start an episode
    continue_db: float = 9.0
    hold_s: float = 3.0  # without motion, before the end is sent


CARD: Final = ModelCard(
    name="csid-motion",
    task=MOTION,
    labels=[MOTION],
    front_end=FrontEndSettings(version=2),
    thresholds=asdict(Thresholds()),
    min_rate_hz=8,
    trained_on=["nothing: it is a threshold on the level of motion"],
)


class MotionDetector:
    """Implements `Detector` for motion."""

    def __init__(self, model: Model) -> None:
        self._card, self._limits = model.card, read_thresholds(Thresholds, model.card.thresholds)
        self._start: Detection | None = None
        self._level_db = self._moved_s = 0.0

    @property
    def probabilities(self) -> dict[str, float]:
        """How plain the motion is, from 0 to 1. It is no calibrated probability."""
        margin_db = self._level_db - self._limits.start_db
        return {MOTION: 0.5 + math.tanh(margin_db / _DB_PER_LOGIT / 2) / 2}

    def check(self) -> None:
        """Raise if the card does not fit."""
        if self._card.front_end.version == 1 or min(asdict(self._limits).values()) <= 0:
            raise ValueError("a motion model needs front end 2, and thresholds above 0")

    def push(self, frames: Frames) -> Iterator[Detection]:
        """Take the next frames."""
        limits, moments_s = self._limits, frames.time_s - WINDOW_S / 2
        rows = zip(
            moments_s.tolist(), frames.decided_s.tolist(), frames.motion_db.tolist(), strict=True
        )
        for moment_s, decided_s, level_db in rows:
            lasting_db, self._level_db = min(level_db, self._level_db), level_db
            if self._start is None and lasting_db > limits.start_db:
                start_s, confidence = (
                    max(moment_s - 1 / FRAME_RATE_HZ, 0),
                    self.probabilities[MOTION],
                )
                self._start = Detection(
                    "motion.start", MOTION, start_s, None, decided_s, confidence, self._card.name
                )
                yield self._start
            if lasting_db > min(limits.continue_db, limits.start_db):
                self._moved_s = moment_s
            elif self._start and moment_s - self._moved_s >= limits.hold_s:
                yield self._start.ended("still", self._moved_s, decided_s)
                self._start = None

    def interrupt(self, decided_s: float) -> Iterator[Detection]:
        """The signal has stopped. An episode that was only being held ends at its last motion."""
        if self._start and decided_s - self._moved_s > 2 * WINDOW_S:
            yield self._start.ended("", self._moved_s, decided_s)
        self._start, self._level_db = None, 0.0
