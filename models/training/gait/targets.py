"""What labels say about each decision.

A label seldom names one class for every moment: a clip has stillness around its action, and a
study may mark freezes alone. So the target of a decision is the set of classes that it may be.
"""

from collections.abc import Sequence
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from ....drivers.span import Span
from ...frontend.v1 import GATE_DB, Frames
from ...gait.activities import ACTIVITIES, activity_of
from ...gait.detector import LAST_OF_DECISION, moments_s
from ...gait.tracker import DECISION_S

Allowed: TypeAlias = NDArray[np.bool_]  # [decision, class]

_LASTING: Final = ("slow_walk", "fast_walk", "fog")  # these fill a clip for as long as it moves
_BURST_REACH_S: Final = 2.5
_PLAIN_DB: Final = GATE_DB + 5  # motion that nobody would call stillness
_UNSEEN_DB: Final = 3.0  # motion that the receiver cannot tell from none


def any_of(*activities: str) -> NDArray[np.bool_]:
    """A set of classes."""
    return np.isin(ACTIVITIES, activities)


NO_FREEZE: Final = ~any_of("fog")


def from_spans(frames: Frames, spans: Sequence[Span]) -> Allowed:
    """Targets from marked spans. What is unmarked, or marked `other`, is anything but a freeze."""
    time_s = moments_s(frames)
    allowed = np.tile(NO_FREEZE, (len(time_s), 1))
    # Freezes last, since they are marked within walks.
    for label, start_s, end_s in sorted(spans, key=lambda span: activity_of(span.label) == "fog"):
        if label != "other":
            allowed[(start_s <= time_s) & (time_s < end_s)] = any_of(activity_of(label))
    # Teaching a class where nothing shows would teach that stillness is that class.
    allowed[_above_noise_db(frames) < _UNSEEN_DB] |= any_of("still")
    return allowed


def from_clip(frames: Frames, label: str) -> Allowed:
    """Targets of a clip that holds one action somewhere, found by its motion."""
    activity, motion_db = activity_of(label), _motion_db(frames)
    allowed = np.where(motion_db[:, None] < GATE_DB, any_of("still"), any_of("still", "other"))
    if activity == "still":
        allowed[motion_db > _PLAIN_DB] = NO_FREEZE
        return allowed
    depth_db = uniform_filter1d(frames.depth_db, 5)[LAST_OF_DECISION]
    loudest = depth_db.argmax()
    if activity in _LASTING and _above_noise_db(frames).min() > GATE_DB:
        acts = np.ones(len(depth_db), bool)
    else:
        acts = depth_db > (depth_db[loudest] + np.percentile(depth_db, 15)) / 2
        if activity not in _LASTING:
            acts &= np.abs(np.arange(len(acts)) - loudest) * DECISION_S < _BURST_REACH_S
    first, last = np.flatnonzero(acts | (depth_db == depth_db[loudest]))[[0, -1]]
    allowed[max(first - 2, 0) : last + 3] |= any_of(activity)
    if activity in _LASTING:
        allowed[last : last + 8] |= any_of("stop")
    allowed[first : last + 1] = any_of(activity)
    return allowed


def _above_noise_db(frames: Frames) -> NDArray[np.float32]:
    power = (10 ** (frames.doppler_db / 10)).mean(axis=1)
    return uniform_filter1d(10 * np.log10(power), 5)[LAST_OF_DECISION]


def _motion_db(frames: Frames) -> NDArray[np.float32]:
    return _above_noise_db(frames)
