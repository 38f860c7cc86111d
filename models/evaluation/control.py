"""The static-channel control: how far the labels can be told without any motion.

Clips that are recorded in blocks, one label after another, differ by where people and furniture
stood meanwhile. A model can learn that in place of the motion. The control gives each span the
label of the one whose static channel is nearest, so what it gets right has leaked.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..datasets.survey import Survey
from .shares import Share

RANDOM_SPLIT: Final = "random"
_MAX_SPANS: Final = 4000  # of more, so many are taken evenly
_MIN_SPANS: Final = 10
_LEAK_SHARE: Final = 0.1  # of what chance leaves


class Control(NamedTuple):
    """How many labels the static channel gives away."""

    chance: float  # the share of the commonest label
    right: dict[str, Share]  # by split: random, person, setup

    def leaks(self, split: str) -> bool:
        """Whether the static channel does surely and markedly better than chance."""
        return self.right[split].interval[0] > self.chance + _LEAK_SHARE * (1 - self.chance)


def static_channel_control(surveys: Sequence[Survey]) -> Control | None:
    """The control under each split that the recordings allow. None with too little to tell."""
    rows = [(it.recording, *own) for it in surveys for own in it.static_channels.items()]
    rows = rows[:: len(rows) // _MAX_SPANS + 1]
    counts = Counter(span.label for _, span, _ in rows)
    if len(counts) < 2 or len(rows) < _MIN_SPANS:
        return None
    labels = _numbered([span.label for _, span, _ in rows])
    channels = np.array([channel for _, _, channel in rows], np.float64)
    nearness = 2 * channels @ channels.T - np.vecdot(channels, channels)
    splits = {RANDOM_SPLIT: np.arange(len(rows))} | {
        key: _numbered([getattr(recording, key) for recording, _, _ in rows])
        for key in ("person", "setup")
    }
    right = {}
    for split, groups in splits.items():
        if groups.any():
            nearest = np.where(groups[:, None] == groups, -np.inf, nearness).argmax(axis=1)
            right[split] = Share(int((labels[nearest] == labels).sum()), len(rows))
    return Control(max(counts.values()) / len(rows), right)


def _numbered(names: Sequence[str]) -> NDArray[np.intp]:
    return np.unique(names, return_inverse=True)[1]
