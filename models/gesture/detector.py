"""Makes one event of each gesture.

At every decision the network tells which gesture it has seen, and whether that is complete.
Learning the second is what carries a gesture across a pause without delaying every event by one.
"""

from collections import deque
from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..detection import Detection
from ..frontend.frames import DECISION_S, FRAMES_PER_DECISION, Frames, Values
from ..store.model import Model, check_probabilities
from .action import action_times, find_action
from .features import N_FEATURES, features_of, level_db

_LEAD_DECISIONS: Final = 4  # the network also reads the second before what woke it
_REST_AFTER: Final = 14  # quiet decisions; longer than a pause within a gesture
_MIN_MOVING: Final = 4  # decisions; fewer are a glitch
_MEMORY_DECISIONS: Final = round(7 / DECISION_S)
_MIN_SPACING_S: Final = 1.5
_CLOSING_DECISIONS: Final = 2


class _Decision(NamedTuple):
    features: Values  # [frame, feature]
    time_s: NDArray[np.float64]  # [frame]
    moving: bool


class GestureDetector:
    """The gesture model's state in one stream."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._card = model.card
        self._blank = {
            state.name: np.zeros(state.shape, np.float32)
            for state in model.session.get_inputs()[1:]
        }
        self._recent: deque[_Decision] = deque(maxlen=_MEMORY_DECISIONS)
        self._state: dict[str, Values] | None = None  # None while the model rests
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
        for features in np.random.default_rng(0).normal(0, 1, (3, FRAMES_PER_DECISION, N_FEATURES)):
            self._step(features.astype(np.float32))
        if missing := {"gesture", "complete"} - set(self._card.thresholds):
            raise ValueError(f"the threshold {min(missing)!r} is missing")

    def push(self, frames: Frames) -> Iterator[Detection]:
        """Take the next frames, and return the gestures that they complete."""
        features, moving = features_of(frames), frames.moving.tolist()
        for at in range(0, len(frames), FRAMES_PER_DECISION):
            now = slice(at, at + FRAMES_PER_DECISION)
            self._advance(_Decision(features[now], frames.time_s[now], any(moving[now])))
            if self._state is not None and self._complete >= self._card.thresholds["complete"]:
                yield from self._decide(float(frames.decided_s[at]))

    def interrupt(self, decided_s: float) -> list[Detection]:
        """Decide a gesture that the signal broke off in, as if the motion had ended there."""
        found = []
        if self._state is not None and self._quiet < _LEAD_DECISIONS:
            recent = np.concatenate([it.features for it in self._recent])
            rest = recent[level_db(recent).argsort()[:FRAMES_PER_DECISION]]
            for _ in range(_CLOSING_DECISIONS):
                self._step(rest)
            found = self._decide(decided_s)
        self._state = None
        self._recent.clear()
        return found

    def _advance(self, decision: _Decision) -> None:
        self._quiet = 0 if decision.moving else self._quiet + 1
        if self._quiet >= _REST_AFTER:
            self._state = None
        if self._state is None:
            while len(self._recent) > _LEAD_DECISIONS:
                self._recent.popleft()
            if decision.moving:
                self._state = self._blank
                for earlier in self._recent:
                    self._step(earlier.features)
        self._recent.append(decision)
        if self._state is not None:
            self._step(decision.features)

    def _step(self, features: Values) -> None:
        inputs = {"frames": features, **(self._state or self._blank)}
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
        features, time_s, moving = zip(*self._recent, strict=True)
        if sum(moving) < _MIN_MOVING or decided_s < self._fired_s + _MIN_SPACING_S:
            return []
        action = find_action(level_db(np.concatenate(features)), clip=False)
        if action is None:
            return []
        start_s, end_s = action_times(np.concatenate(time_s), action)
        self._state, self._fired_s = None, decided_s
        self._recent.clear()
        label = self._card.labels[best]
        simulated = label in self._card.simulated_labels
        return [
            Detection(
                "gesture", label, start_s, end_s, decided_s, confidence, self._card.name, simulated
            )
        ]
