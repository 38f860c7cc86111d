"""Finds the action in a clip by one fixed energy rule, with no model."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from ..frontend.frames import FRAME_RATE_HZ, WINDOW_S

MAX_ACTION_FRAMES: Final = round(6 * FRAME_RATE_HZ)
_MAX_PAUSE_FRAMES: Final = round(3 * FRAME_RATE_HZ)
_MIN_RISE_DB: Final = 3.0
_EDGE_SHARE: Final = 0.45  # of the peak, in dB: where a burst begins and ends
_PART_SHARE: Final = 0.62  # a burst as high as this is part of the action, a lower one a fidget
_LEAD_IN_FRAMES: Final = round(5 * FRAME_RATE_HZ)


def find_action(level_db: NDArray[np.float32], *, clip: bool = True) -> tuple[int, int] | None:
    """The first and last frame of the action in a level of motion, or None if nothing moves.

    The action is the burst with the most energy, joined across pauses to the bursts near it that
    are nearly as high. In a long `clip`, motion at the very start or end counts for less: it is
    someone taking their place.
    """
    level = level_db - np.percentile(level_db, 15)
    if level.max() < _MIN_RISE_DB:
        return None
    if clip and len(level) > _LEAD_IN_FRAMES:
        from_edge = np.minimum(np.arange(len(level)), np.arange(len(level))[::-1])
        level = level * np.minimum(0.4 + 0.6 * from_edge / FRAME_RATE_HZ, 1)
    peak = level.max()
    edges = np.flatnonzero(np.diff(level > _EDGE_SHARE * peak, prepend=False, append=False))
    bursts = sorted(edges.reshape(-1, 2).tolist(), key=lambda burst: -level[slice(*burst)].sum())
    start, end = bursts[0]
    parts = [burst for burst in bursts[1:] if level[slice(*burst)].max() > _PART_SHARE * peak]
    for first, last in parts * 2:  # the second round joins what the first brought near
        near = max(first - end, start - last) <= _MAX_PAUSE_FRAMES
        if near and max(end, last) - min(start, first) <= MAX_ACTION_FRAMES:
            start, end = min(start, first), max(end, last)
    return start, end - 1


def action_times(time_s: NDArray[np.float64], action: tuple[int, int]) -> tuple[float, float]:
    """The stream times at which an action began and ended."""
    first_s, last_s = time_s[list(action)] - WINDOW_S / 2
    half_frame_s = 0.5 / FRAME_RATE_HZ
    return float(first_s - half_frame_s), float(last_s + half_frame_s)
