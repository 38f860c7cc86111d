"""The gait model on one stream: frames in, activities and freezes out."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from ..detection import Detection
from ..frontend.frames import FRAME_RATE_HZ, FRAMES_PER_DECISION, WINDOW_S, Frames, Values
from ..store.model import Model, check_probabilities, read_thresholds
from .activities import ACTIVITIES
from .features import HISTORY_FRAMES, N_FEATURES, to_features
from .tracker import ActivityTracker, Thresholds

# Of the graph: [frame, feature] since the last call, after the two frames before them; what it gave
# back then; and the decisions among those frames for which it is to give probabilities.
INPUTS: Final = ("features", "memory", "asked")
LAST_OF_DECISION: Final = slice(FRAMES_PER_DECISION - 1, None, FRAMES_PER_DECISION)
LOOK_AHEAD_FRAMES: Final = 4  # the model sees so much of what follows the moment that it judges
_LINGER_S: Final = 5.0  # many freezes hardly move, and leave the motion gate shut
_MAX_RUN: Final = 32  # decisions in a call; onnxruntime rounds much longer runs differently


def last_motion_s(frames: Frames, before_s: float = -np.inf) -> NDArray[np.float64]:
    """For each decision, when the motion gate was last open."""
    latest_s = np.maximum.accumulate(np.where(frames.moving, frames.time_s, before_s))
    return latest_s[LAST_OF_DECISION]


def awake(frames: Frames, moved_s: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each decision, whether the model may be asked. A room at rest is `still` without it."""
    return frames.time_s[LAST_OF_DECISION] - moved_s < _LINGER_S


def moments_s(frames: Frames) -> NDArray[np.float64]:
    """The moment that each decision is about."""
    return frames.time_s[LAST_OF_DECISION] - WINDOW_S / 2 - LOOK_AHEAD_FRAMES / FRAME_RATE_HZ


class GaitDetector:
    """Implements `Detector` for gait models."""

    def __init__(self, model: Model) -> None:
        self._model = model
        limits = read_thresholds(Thresholds, model.card.thresholds)
        self._at_rest, self._wake_db = limits.at_rest(), limits.wake_db
        self._memory = np.zeros(model.session.get_inputs()[1].shape, np.float32)
        self._restart()

    def _restart(self) -> None:
        self._tracker = ActivityTracker(self._model)
        self._unread = np.zeros((HISTORY_FRAMES, N_FEATURES), np.float32)
        self._moved_s, self._first_s, self._latest = -np.inf, np.inf, list[float]()

    @property
    def probabilities(self) -> dict[str, float]:
        """The model's latest output by label; empty while it rests."""
        return dict(zip(ACTIVITIES, self._latest, strict=False))

    def check(self) -> None:
        """Run the model as a stream will, and raise if it does not fit its card."""
        card = self._model.card
        if tuple(card.labels) != ACTIVITIES:
            raise ValueError(f"a gait model must give {', '.join(ACTIVITIES)}, in this order")
        for changes in card.settings.values():
            read_thresholds(Thresholds, card.thresholds | changes)
        for n_decisions in (1, 3):
            shape = FRAMES_PER_DECISION * (1 + n_decisions), N_FEATURES
            rows = np.random.default_rng(0).standard_normal(shape, np.float32)
            self._classify(rows, np.arange(n_decisions))

    def _classify(self, rows: Values, asked: NDArray[np.intp]) -> Values:
        """Read rows, and give the probabilities at some of their decisions."""
        parts = []
        for first in range(0, len(rows) // FRAMES_PER_DECISION - 1, _MAX_RUN):
            run = rows[FRAMES_PER_DECISION * first : FRAMES_PER_DECISION * (first + _MAX_RUN + 1)]
            own = asked[slice(*asked.searchsorted([first, first + _MAX_RUN]))] - first
            inputs = run, self._memory, own if len(own) else np.zeros(1, np.intp)
            output, self._memory = self._model.run(dict(zip(INPUTS, inputs, strict=True)))
            parts.append(output[: len(own)])
        table: Values = np.concatenate(parts)
        check_probabilities(table, (len(asked), len(ACTIVITIES)), exhaustive=True)
        return table

    def _woken(self, frames: Frames, may_ask: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The decisions to ask about. Faint motion keeps the model awake, but does not wake it."""
        lasting_db = frames.motion_db.reshape(-1, FRAMES_PER_DECISION).min(axis=1).tolist()
        asked = [bool(self._latest)]
        for level_db, may in zip(lasting_db, may_ask.tolist(), strict=True):
            asked.append(may and (asked[-1] or level_db > self._wake_db))
        return np.array(asked[1:])

    def push(self, frames: Frames) -> list[Detection]:
        """Take the next frames."""
        moved_s = last_motion_s(frames, self._moved_s)
        asked = self._woken(frames, awake(frames, moved_s))
        rows = np.concatenate([self._unread, to_features(frames)])
        table = np.tile(self._at_rest, (len(asked), 1))
        if asked.any():
            n_unread = len(self._unread) // FRAMES_PER_DECISION - 1
            table[asked] = self._classify(rows, n_unread + np.flatnonzero(asked))
        # A whole history leaves nothing of an older memory.
        self._unread = rows[-FRAMES_PER_DECISION if asked.any() else -HISTORY_FRAMES :]
        self._moved_s = moved_s[-1]
        self._latest = table[-1].tolist() if asked[-1] else []
        self._first_s = min(self._first_s, float(frames.time_s[0]) - WINDOW_S + 1 / FRAME_RATE_HZ)
        times_s = moments_s(frames).tolist(), frames.decided_s[LAST_OF_DECISION].tolist()
        return [
            detection
            for probabilities, moment_s, now_s in zip(table.tolist(), *times_s, strict=True)
            if moment_s >= self._first_s  # else it is about the time before the segment
            for detection in self._tracker.step(probabilities, moment_s, now_s)
        ]

    def interrupt(self, decided_s: float) -> list[Detection]:
        """The signal has stopped: decide what is pending, and start afresh."""
        found = self._tracker.finish(decided_s)
        self._restart()
        return found
