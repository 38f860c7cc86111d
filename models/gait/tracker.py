"""Turns class probabilities, four a second, into activities and freezes.

Each change must gather evidence first: a running sum of log odds that never falls below zero
(CUSUM). That is the hysteresis, and the moment the sum last left zero dates the change.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from operator import attrgetter
from typing import Final, NamedTuple

import numpy as np

from ..detection import Detection
from ..frontend.frames import DECISION_S, PLAIN_MOTION_DB, Values
from ..store.model import Model, read_thresholds
from .activities import ACTIVITIES, FAST_WALK, FOG, OTHER, SIT_STAND, SLOW_WALK, STILL

_WALKS: Final = (SLOW_WALK, FAST_WALK)
_RECOVERIES: Final = (*_WALKS, SIT_STAND)
_MAX_STEP: Final = 1.5  # of evidence, so that no single decision changes anything
_UNKNOWN_PROBABILITY: Final = 0.2  # what the first activity of a segment must beat
_SETTLED_WALK_S: Final = 1.5
_MEANS_TO_WALK_S: Final = 3.0
_LONGEST_RISE_S: Final = 4.5
_AWAIT_RECOVERY_S: Final = 3.0
_TINY: Final = 1e-4


@dataclass(frozen=True, slots=True)
class Thresholds:
    """The `thresholds` of a gait model's card. From `fog_start` to `pace_change`: log odds."""

    still_at_rest: float = 0.95  # how often `still` is right while the motion gate is shut
    fog_probability: float = 0.5  # above it a decision speaks for a freeze to start
    fog_hold_probability: float = 0.25  # below it a decision speaks for a freeze to end
    fog_start: float = 2.5  # just after walking
    fog_start_from_rest: float = 24.0
    fog_end: float = 4.0
    activity_change: float = 2.5
    pace_change: float = 5.0  # between slow and fast walking
    wake_db: float = PLAIN_MOTION_DB  # the motion level that ends the model's rest

    def __post_init__(self) -> None:
        values = astuple(self)
        if min(values) <= 0 or max(values[:3]) >= 1:
            raise ValueError("thresholds must be above 0, and probabilities below 1")

    def at_rest(self) -> Values:
        """The probabilities that stand in for the model's while it rests."""
        each_other = (1 - self.still_at_rest) / (len(ACTIVITIES) - 1)
        is_still = np.arange(len(ACTIVITIES)) == STILL
        return np.where(is_still, self.still_at_rest, each_other).astype(np.float32)


class _Phase(NamedTuple):
    """An activity and when it began."""

    activity: int
    since_s: float
    confidence: float


@dataclass(slots=True)
class _Evidence:
    """The case for one change."""

    total: float = 0.0
    since_s: float = 0.0
    _sum: float = 0.0
    _count: int = 0

    def phase(self, activity: int) -> _Phase:
        return _Phase(activity, self.since_s, self._sum / self._count)

    def add(self, log_odds: float, probability: float, time_s: float) -> None:
        if not self.total:
            self.since_s, self._sum, self._count = max(time_s - DECISION_S / 2, 0.0), 0.0, 0
        self.total = max(self.total + max(-_MAX_STEP, min(log_odds, _MAX_STEP)), 0.0)
        self._sum += probability
        self._count += 1


class ActivityTracker:
    """The activity and the open freeze of one unbroken segment."""

    def __init__(self, model: Model) -> None:
        self._card, self._setting = model.card, model.setting
        changes = model.card.settings.get(model.setting or "", {})
        self._limits = read_thresholds(Thresholds, model.card.thresholds | changes)
        self._phase: _Phase | None = None
        self._reported: _Phase | None = None
        self._onset_s = 0.0  # of the last reported activity; the next is never dated before it
        self._rivals = [_Evidence() for _ in range(FOG)]
        self._turn = _Evidence()  # for a freeze to start or, in one, to end
        self._walking_s = 0.0  # how long the present walk has lasted
        self._walked_s = -math.inf

    def step(self, probabilities: Sequence[float], time_s: float, now_s: float) -> list[Detection]:
        """Take, at `now_s`, the probabilities of `ACTIVITIES` for the moment `time_s`."""
        if self._phase and self._phase.activity == FOG:
            return self._follow_freeze(probabilities, time_s, now_s)
        is_walking = self._phase and self._phase.activity in _WALKS
        self._walking_s = self._walking_s + DECISION_S if is_walking else 0.0
        if self._walking_s >= _SETTLED_WALK_S:
            self._walked_s = time_s

        fog = probabilities[FOG]
        self._turn.add(_log_odds(fog) - _log_odds(self._limits.fog_probability), fog, time_s)
        # A freeze is a failure to walk, so one that follows no walking must be far plainer.
        means_to_walk = self._turn.since_s - self._walked_s < _MEANS_TO_WALK_S
        limits = self._limits
        if self._turn.total >= (limits.fog_start if means_to_walk else limits.fog_start_from_rest):
            freeze, self._turn = self._turn.phase(FOG), _Evidence()
            return [self._detection("fog.start", freeze, now_s), *self._enter(freeze, now_s)]
        if fog < 0.5 and (phase := self._challenger(probabilities, time_s)):
            return self._enter(phase, now_s)
        if self._phase and time_s - self._phase.since_s > _LONGEST_RISE_S:
            return self._report(now_s)
        return []

    def finish(self, now_s: float) -> list[Detection]:
        """The signal has stopped: report what was held back."""
        return self._report(now_s)

    def _follow_freeze(
        self, probabilities: Sequence[float], time_s: float, now_s: float
    ) -> list[Detection]:
        fog, self._walked_s = probabilities[FOG], time_s
        self._turn.add(_log_odds(self._limits.fog_hold_probability) - _log_odds(fog), fog, time_s)
        if not self._phase or self._turn.total < self._limits.fog_end:
            return []
        if not (ending := self._ending(probabilities, time_s - self._turn.since_s)):
            return []
        activity, reason = ending
        end_s, self._turn = self._turn.since_s, _Evidence()
        end = self._detection("fog.start", self._phase, now_s).ended(reason, end_s, now_s)
        return [end, *self._enter(_Phase(activity, end_s, probabilities[activity]), now_s)]

    def _ending(self, probabilities: Sequence[float], over_s: float) -> tuple[int, str] | None:
        """What follows a freeze that has been over for so long, and the reason, once it shows."""
        if sum(probabilities[it] for it in _RECOVERIES) > 0.5:
            return max(_RECOVERIES, key=probabilities.__getitem__), "recovered"
        if over_s >= _AWAIT_RECOVERY_S:
            return max((STILL, OTHER), key=probabilities.__getitem__), "still"
        return None

    def _challenger(self, probabilities: Sequence[float], time_s: float) -> _Phase | None:
        """Weigh each activity against the present one, and return one that has won."""
        present = self._phase.activity if self._phase else None
        held = _UNKNOWN_PROBABILITY if present is None else probabilities[present]
        if held > 0.5 and not any(rival.total for rival in self._rivals):
            return None
        winners = []
        for activity, rival in enumerate(self._rivals):
            probability = probabilities[activity]
            rival.add(math.log((probability + _TINY) / (held + _TINY)), probability, time_s)
            is_pace = present in _WALKS and activity in _WALKS
            needed = self._limits.pace_change if is_pace else self._limits.activity_change
            if rival.total >= needed:
                winners.append(rival.phase(activity))
        return max(winners, key=attrgetter("confidence"), default=None)

    def _enter(self, phase: _Phase, now_s: float) -> list[Detection]:
        """Change the activity.

        Setting off to walk looks just like rising from a chair until it goes on. So `sit_stand`
        is held back until it is over, and a walk that follows at once takes its place.
        """
        found = []
        if self._phase and self._phase is not self._reported:
            if phase.activity in _WALKS:
                phase = phase._replace(since_s=self._phase.since_s)
            else:
                found = self._report(now_s)
        self._phase, self._rivals = phase, [_Evidence() for _ in self._rivals]
        return found if phase.activity == SIT_STAND else found + self._report(now_s)

    def _report(self, now_s: float) -> list[Detection]:
        """The event for the present activity, unless it has had one."""
        before, phase = self._reported, self._phase
        self._reported = phase
        if not phase or (before and before.activity == phase.activity):
            return []
        self._onset_s = max(phase.since_s, self._onset_s)
        return [self._detection("activity", phase._replace(since_s=self._onset_s), now_s)]

    def _detection(self, topic: str, phase: _Phase, now_s: float) -> Detection:
        label, confidence = ACTIVITIES[phase.activity], round(phase.confidence, 3)
        name, is_simulated = self._card.name, label in self._card.simulated_labels
        found = Detection(topic, label, phase.since_s, None, now_s, confidence, name, is_simulated)
        return found if topic == "activity" else replace(found, setting=self._setting)


def _log_odds(probability: float) -> float:
    return math.log((probability + _TINY) / (1 - probability + _TINY))
