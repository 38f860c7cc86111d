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
from ...datasets.names import name_key
from ...frontend.frames import DECISION_S, GATE_DB, Frames
from ...gait.activities import ACTIVITIES, FOG, activity_of
from ...gait.detector import LAST_OF_DECISION, LOOK_AHEAD_FRAMES, moments_s

Allowed: TypeAlias = NDArray[np.bool_]  # [decision, class]

_LASTING: Final = ("slow_walk", "fast_walk", "fog")  # these fill a clip for as long as it moves
_BURST_REACH_S: Final = 2.5
_PLAIN_DB: Final = 15.0  # less, round a clip's action, is someone who sways or shifts
_STEADY_DB: Final = 11.0  # a clip whose level stays so near its peak is all action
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
        if name_key(label) != "other":
            allowed[(start_s <= time_s) & (time_s < end_s)] = any_of(activity_of(label))
            if name_key(label) in ("turn", "turning"):  # it looks like any motion on the spot
                allowed[(start_s <= time_s) & (time_s < end_s)] |= any_of("other")
    # Teaching a class where nothing shows would teach that stillness is that class. A freeze may
    # show only in what led up to it.
    allowed[(_motion_db(frames) < _UNSEEN_DB) & ~allowed[:, FOG]] |= any_of("still")
    return allowed


def from_clip(frames: Frames, label: str) -> Allowed:
    """Targets of a clip that holds one action somewhere, found by its motion."""
    activity, motion_db = activity_of(label), _motion_db(frames)
    allowed = np.where(motion_db[:, None] < _PLAIN_DB, any_of("still"), any_of("still", "other"))
    if activity == "still":
        allowed[motion_db > _PLAIN_DB] = NO_FREEZE
        return allowed
    if activity == "other" and "walk" in label.lower():  # among other things, at unknown times
        allowed[motion_db >= GATE_DB] = NO_FREEZE
        return allowed
    loudest, resting_db = motion_db.argmax(), np.percentile(motion_db, 15)
    if activity != "sit_stand" and resting_db > max(motion_db[loudest] - _STEADY_DB, GATE_DB):
        acts = np.ones(len(motion_db), bool)
    else:
        acts = motion_db > (motion_db[loudest] + resting_db) / 2
        if activity not in _LASTING:
            acts &= np.abs(np.arange(len(acts)) - loudest) * DECISION_S < _BURST_REACH_S
    first, last = np.flatnonzero(acts | (motion_db == motion_db[loudest]))[[0, -1]]
    allowed[max(first - 2, 0) : last + 3] |= any_of(activity)
    if activity in _LASTING:
        allowed[motion_db >= GATE_DB] |= any_of(activity)
        allowed[last : last + 8] |= any_of("stop")
    allowed[first : last + 1] = any_of(activity)
    return allowed


def _motion_db(frames: Frames) -> NDArray[np.float32]:
    """At the moment that each decision is about."""
    judged = np.maximum(np.arange(len(frames)) - LOOK_AHEAD_FRAMES, 0)[LAST_OF_DECISION]
    level_db: NDArray[np.float32] = uniform_filter1d(frames.motion_db, 5)[judged]
    return level_db
