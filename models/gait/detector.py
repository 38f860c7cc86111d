"""The gait model on one stream: frames in, activities and freezes out."""

from dataclasses import dataclass, field
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ..bundle import Bundle, check_probabilities
from ..detection import Detection, Interruption
from ..frontend import FRAMES_PER_DECISION, WINDOW_S, Frames
from .activities import ACTIVITIES, STILL
from .episodes import Episodes, Thresholds
from .picture import HISTORY_FRAMES, N_INPUTS, RowMaker, Values, first_history, pictures

INPUT: Final = "pictures"
LAST_OF_DECISION: Final = slice(FRAMES_PER_DECISION - 1, None, FRAMES_PER_DECISION)
_LINGER_S: Final = 1.3  # stops and weak freezes lie at the edge of what opens the gate


def at_rest(thresholds: Thresholds) -> NDArray[np.float32]:
    """The probabilities that stand in for the model's while it rests."""
    doubt = (1 - thresholds.still_at_rest) / (len(ACTIVITIES) - 1)
    is_still = np.arange(len(ACTIVITIES)) == STILL
    return np.where(is_still, thresholds.still_at_rest, doubt).astype(np.float32)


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


@dataclass
class _Stretch:
    """What is remembered of one unbroken stretch of signal."""

    episodes: Episodes
    row_maker: RowMaker = field(default_factory=RowMaker)
    history: Values | None = None
    moved_s: float = -np.inf
    latest: list[float] = field(default_factory=list)


class GaitDetector:
    """Implements `detectors.Detector` for gait models."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._at_rest = at_rest(Thresholds(**bundle.card.thresholds))
        self._stretch = _Stretch(Episodes(bundle.card))

    @property
    def probabilities(self) -> dict[str, float]:
        """The model's latest output by label; empty while it rests."""
        return dict(zip(ACTIVITIES, self._stretch.latest, strict=False))

    def warm_up(self) -> None:
        """Run the model as a stream will, and raise if it does not fit its card."""
        if tuple(self._bundle.card.labels) != ACTIVITIES:
            raise ValueError(f"a gait model must give {', '.join(ACTIVITIES)}, in this order")
        for n_decisions in (1, 3):
            self._classify(np.random.default_rng(0).normal(0, 5, (n_decisions, N_INPUTS)))

    def _classify(self, inputs: NDArray[np.floating]) -> Values:
        output = self._bundle.run({INPUT: inputs.astype(np.float32, copy=False)})[0]
        check_probabilities(output, (len(inputs), len(ACTIVITIES)), exhaustive=True)
        return output

    def push(self, frames: Frames) -> list[Detection]:
        """Take the next frames."""
        stretch = self._stretch
        moved_s = last_motion_s(frames, stretch.moved_s)
        rows, asked = stretch.row_maker.push(frames), awake(frames, moved_s)
        history = first_history(rows) if stretch.history is None else stretch.history
        table = np.tile(self._at_rest, (len(asked), 1))
        if asked.any():
            table[asked] = self._classify(pictures(history, rows, asked))
        stretch.history = np.concatenate([history, rows])[-HISTORY_FRAMES:]
        stretch.moved_s, stretch.latest = moved_s[-1], table[-1].tolist() if asked[-1] else []
        times_s = moments_s(frames).tolist(), frames.decided_s[LAST_OF_DECISION].tolist()
        return [
            detection
            for decision in zip(table.tolist(), *times_s, strict=True)
            for detection in stretch.episodes.step(*decision)
        ]

    def interrupt(self, reason: Interruption, last_s: float, decided_s: float) -> list[Detection]:
        """The signal stopped at `last_s`: decide what is pending, and start afresh."""
        found = self._stretch.episodes.finish(reason, last_s, decided_s)
        self._stretch = _Stretch(Episodes(self._bundle.card))
        return found
