"""The gait model on one stream: frames in, activities and freezes out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ...detection import Detection
from ...frontend.v1 import FRAMES_PER_DECISION, WINDOW_S, Frames
from ...store.model import Model, check_probabilities, read_thresholds
from ..activities import ACTIVITIES, FAST_WALK, OTHER, SLOW_WALK, STILL
from ..tracker import ActivityTracker, Thresholds
from .features import HISTORY_FRAMES, N_INPUTS, FeatureRows, Values, feature_maps, first_history

INPUT: Final = "pictures"
LAST_OF_DECISION: Final = slice(FRAMES_PER_DECISION - 1, None, FRAMES_PER_DECISION)
_LINGER_S: Final = 1.3  # stops and weak freezes lie at the edge of what opens the gate


def last_motion_s(frames: Frames, before_s: float = -np.inf) -> NDArray[np.float64]:
    """For each decision, when the motion gate was last open."""
    latest_s = np.maximum.accumulate(np.where(frames.moving, frames.time_s, before_s))
    return latest_s[LAST_OF_DECISION]


def awake(frames: Frames, moved_s: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each decision, whether the model is asked. A room at rest is `still` without it."""
    return frames.time_s[LAST_OF_DECISION] - moved_s < _LINGER_S


def moments_s(frames: Frames) -> NDArray[np.float64]:
    """The moment that each decision is about: the middle of its last frame."""
    return frames.time_s[LAST_OF_DECISION] - WINDOW_S / 2


class Tracker(ActivityTracker):
    """Ends every freeze as `recovered`, so that these models give the events they always gave."""

    def _ending(self, probabilities: Sequence[float], _over_s: float) -> tuple[int, str]:
        return max((STILL, SLOW_WALK, FAST_WALK, OTHER), key=probabilities.__getitem__), "recovered"


@dataclass
class _Segment:
    """What is remembered of one unbroken segment of signal."""

    tracker: ActivityTracker
    feature_rows: FeatureRows = field(default_factory=FeatureRows)
    history: Values | None = None
    moved_s: float = -np.inf
    latest: list[float] = field(default_factory=list)


class GaitDetector:
    """Implements `Detector` for gait models."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._at_rest = read_thresholds(Thresholds, model.card.thresholds).at_rest()
        self._segment = _Segment(Tracker(model))

    @property
    def probabilities(self) -> dict[str, float]:
        """The model's latest output by label; empty while it rests."""
        return dict(zip(ACTIVITIES, self._segment.latest, strict=False))

    def check(self) -> None:
        """Run the model as a stream will, and raise if it does not fit its card."""
        if tuple(self._model.card.labels) != ACTIVITIES:
            raise ValueError(f"a gait model must give {', '.join(ACTIVITIES)}, in this order")
        for n_decisions in (1, 3):
            self._classify(np.random.default_rng(0).normal(0, 5, (n_decisions, N_INPUTS)))

    def _classify(self, inputs: NDArray[np.floating]) -> Values:
        output = self._model.run({INPUT: inputs.astype(np.float32, copy=False)})[0]
        check_probabilities(output, (len(inputs), len(ACTIVITIES)), exhaustive=True)
        return output

    def push(self, frames: Frames) -> list[Detection]:
        """Take the next frames."""
        segment = self._segment
        moved_s = last_motion_s(frames, segment.moved_s)
        rows, asked = segment.feature_rows.push(frames), awake(frames, moved_s)
        history = first_history(rows) if segment.history is None else segment.history
        table = np.tile(self._at_rest, (len(asked), 1))
        if asked.any():
            table[asked] = self._classify(feature_maps(history, rows, asked))
        segment.history = np.concatenate([history, rows])[-HISTORY_FRAMES:]
        segment.moved_s, segment.latest = moved_s[-1], table[-1].tolist() if asked[-1] else []
        times_s = moments_s(frames).tolist(), frames.decided_s[LAST_OF_DECISION].tolist()
        return [
            detection
            for decision in zip(table.tolist(), *times_s, strict=True)
            for detection in segment.tracker.step(*decision)
        ]

    def interrupt(self, decided_s: float) -> list[Detection]:
        """The signal has stopped: decide what is pending, and start afresh."""
        found = self._segment.tracker.finish(decided_s)
        self._segment = _Segment(Tracker(self._model))
        return found
