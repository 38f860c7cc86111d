"""Makes one event of each gesture.

For every frame the network tells which gesture it has seen, and whether that gesture is complete.
Learning the second is what carries a gesture across a pause without delaying every event by one.
"""

from collections import deque
from collections.abc import Iterator
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ...detection import Detection
from ...frontend.v1 import DOPPLER_HZ, FRAME_RATE_HZ, FRAMES_PER_DECISION, Frames
from ...store.model import Model, check_probabilities
from ..action import action_times, find_action
from .features import (
    BALANCE_RISE,
    N_FEATURES,
    N_SPECTRA,
    GestureFeatures,
    action_level_db,
    floors_db,
    level_db,
)

WAKE_DB: Final = 7.0
_LEAD_DECISIONS: Final = 4  # the network also reads the second before what woke it
_REST_AFTER: Final = 14  # quiet decisions; longer than a pause within a gesture
_MIN_LOUD: Final = 3  # decisions with motion; fewer are a glitch
_MEMORY_FRAMES: Final = round(7 * FRAME_RATE_HZ)
_MIN_SPACING_S: Final = 1.5
_MISJUDGED_DB: Final = 3.0


class _Opening:
    """The first seconds of a segment, kept until the room's floor is surely known.

    A stream that begins in motion takes that motion for its floor, and learns better at the first
    lull. What came before is then read again.
    """

    def __init__(self) -> None:
        self.features = np.empty((0, N_SPECTRA, len(DOPPLER_HZ)), np.float32)
        self.time_s = np.empty(0)
        self.moving: list[bool] = []
        self._floors_db = self.features[:, BALANCE_RISE.start :]

    def add(self, frames: Frames, features: NDArray[np.float32]) -> bool:
        """Take one decision, and tell whether it has changed the earlier features."""
        floor_db = floors_db(frames, features)
        self.features = np.concatenate([self.features, features])
        self.time_s = np.concatenate([self.time_s, frames.time_s])
        self.moving += frames.moving.tolist()
        self._floors_db = np.concatenate([self._floors_db, floor_db])
        excess_db = np.maximum(self._floors_db - floor_db[-1], 0)
        if excess_db.mean(axis=(1, 2)).max() < _MISJUDGED_DB:
            return False
        self.features[:, BALANCE_RISE.start :] += excess_db
        self._floors_db -= excess_db
        return True


class GestureDetector:
    """The gesture model's state in one stream."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._card = model.card
        self._blank = {
            state.name: np.zeros(state.shape, np.float32)
            for state in model.session.get_inputs()[1:]
        }
        self._features = GestureFeatures()
        self._opening: _Opening | None = _Opening()
        self._recent: deque[tuple[NDArray[np.float32], NDArray[np.float64], bool]] = deque(
            maxlen=_MEMORY_FRAMES // FRAMES_PER_DECISION
        )
        self._state: dict[str, NDArray[np.float32]] | None = None  # None while the model rests
        self._latest = np.zeros(len(self._card.labels), np.float32)
        self._complete = 0.0
        self._quiet = 0
        self._fired_s = -np.inf

    @property
    def probabilities(self) -> dict[str, float]:
        """How likely each gesture is to be what the model has just seen."""
        if self._state is None:
            return {}
        return dict(zip(self._card.labels, self._latest.tolist(), strict=True))

    def check(self) -> None:
        """Run the model as a stream will, and raise if it does not fit its card."""
        for features in np.random.default_rng(0).normal(0, 5, (3, FRAMES_PER_DECISION, N_FEATURES)):
            self._step(features.astype(np.float32))
        if missing := {"gesture", "complete", "least_motion_db"} - set(self._card.thresholds):
            raise ValueError(f"the threshold {min(missing)!r} is missing")

    def push(self, frames: Frames) -> Iterator[Detection]:
        """Take the next frames, and return the gestures that they complete."""
        features = self._features.push(frames)
        loud = (frames.moving | (level_db(features) > WAKE_DB)).tolist()
        for at in range(0, len(frames), FRAMES_PER_DECISION):
            now = slice(at, at + FRAMES_PER_DECISION)
            if self._opening and self._opening.add(frames[now], features[now]):
                self._read_again(self._opening)
            else:
                self._advance(features[now], frames.time_s[now], loud=any(loud[now]))
            if self._opening and len(self._opening.time_s) >= _MEMORY_FRAMES:
                self._opening = None
            if self._state is not None and self._complete >= self._card.thresholds["complete"]:
                yield from self._decide(float(frames.decided_s[at]))

    def interrupt(self, decided_s: float) -> list[Detection]:
        """Decide a gesture that the signal broke off in, whether or not it looks complete."""
        pending = self._state is not None and self._quiet < _LEAD_DECISIONS
        found = self._decide(decided_s) if pending else []
        self._features, self._opening, self._state = GestureFeatures(), _Opening(), None
        self._recent.clear()
        return found

    def _read_again(self, opening: _Opening) -> None:
        self._state = None
        self._recent.clear()
        loud = (opening.moving | (level_db(opening.features) > WAKE_DB)).tolist()
        for at in range(0, len(loud), FRAMES_PER_DECISION):
            now = slice(at, at + FRAMES_PER_DECISION)
            self._advance(opening.features[now], opening.time_s[now], loud=any(loud[now]))

    def _advance(
        self, features: NDArray[np.float32], time_s: NDArray[np.float64], *, loud: bool
    ) -> None:
        self._quiet = 0 if loud else self._quiet + 1
        if self._quiet >= _REST_AFTER:
            self._state = None
        if self._state is None:
            while len(self._recent) > _LEAD_DECISIONS:
                self._recent.popleft()
            if loud:
                self._state = self._blank
                for earlier, _, _ in self._recent:
                    self._step(earlier)
        self._recent.append((features, time_s, loud))
        if self._state is not None:
            self._step(features)

    def _step(self, features: NDArray[np.float32]) -> None:
        inputs = {"frames": features.reshape(-1, N_FEATURES), **(self._state or self._blank)}
        probabilities, complete, *state = self._model.run(inputs)
        check_probabilities(probabilities, self._latest.shape, exhaustive=False)
        check_probabilities(complete.ravel(), (1,), exhaustive=False)
        self._latest, self._complete = probabilities, complete.item()
        self._state = dict(zip(self._blank, state, strict=True))

    def _decide(self, decided_s: float) -> list[Detection]:
        best = int(self._latest.argmax())
        confidence = float(self._latest[best])
        if confidence < self._card.thresholds["gesture"]:
            return []
        features, time_s, loud = zip(*self._recent, strict=True)
        if sum(loud) < _MIN_LOUD or decided_s < self._fired_s + _MIN_SPACING_S:
            return []
        recent = np.concatenate(features)
        action = find_action(action_level_db(recent), clip=False)
        if action is None or level_db(recent).max() < self._card.thresholds["least_motion_db"]:
            return []
        start_s, end_s = action_times(np.concatenate(time_s), action)
        self._state, self._opening, self._fired_s = None, None, decided_s
        self._recent.clear()
        label = self._card.labels[best]
        simulated = label in self._card.simulated_labels
        return [
            Detection(
                "gesture", label, start_s, end_s, decided_s, confidence, self._card.name, simulated
            )
        ]
