"""Turns class probabilities, four a second, into activities and freezes.

Each change must gather evidence first: a running sum of log odds that never falls below zero
(CUSUM). That is the hysteresis, and the moment the sum last left zero dates the change.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Final, Literal

from ..card import ModelCard
from ..detection import Detection, Interruption, Topic
from ..frontend import FRAME_RATE_HZ, FRAMES_PER_DECISION
from .activities import ACTIVITIES, FAST_WALK, FOG, SLOW_WALK

DECISION_S: Final = FRAMES_PER_DECISION / FRAME_RATE_HZ

_WALKS: Final = (SLOW_WALK, FAST_WALK)
_MAX_STEP: Final = 1.5  # of evidence, so that no single decision changes anything
_UNKNOWN_PROBABILITY: Final = 0.2  # what the first activity of a stretch must beat
_SETTLED_WALK_S: Final = 1.5
_MEANS_TO_WALK_S: Final = 3.0
_TINY: Final = 1e-4


@dataclass(frozen=True, slots=True)
class Thresholds:
    """The `thresholds` of a gait model's card. All but the first three are sums of log odds."""

    still_at_rest: float = 0.95  # how often `still` is right while the motion gate is shut
    fog_probability: float = 0.5  # above it a decision speaks for a freeze to start
    fog_hold_probability: float = 0.25  # below it a decision speaks for a freeze to end
    fog_start: float = 2.5  # just after walking
    fog_start_from_rest: float = 24.0
    fog_end: float = 2.0
    activity_change: float = 2.5
    pace_change: float = 5.0  # between slow and fast walking

    def __post_init__(self) -> None:
        values = astuple(self)
        if min(values) <= 0 or max(values[:3]) >= 1:
            raise ValueError("thresholds must be above 0, and probabilities below 1")


@dataclass(slots=True)
class _Evidence:
    """The case for one change."""

    total: float = 0.0
    since_s: float = 0.0
    _sum: float = 0.0
    _count: int = 0

    @property
    def confidence(self) -> float:
        return self._sum / self._count

    def add(self, log_odds: float, probability: float, time_s: float) -> None:
        if not self.total:
            self.since_s, self._sum, self._count = max(time_s - DECISION_S / 2, 0.0), 0.0, 0
        self.total = max(self.total + max(-_MAX_STEP, min(log_odds, _MAX_STEP)), 0.0)
        self._sum += probability
        self._count += 1


class Episodes:
    """The activity and the open freeze of one unbroken stretch."""

    def __init__(self, card: ModelCard) -> None:
        self._card = card
        self._limits = Thresholds(**card.thresholds)
        self._activity: int | None = None  # apart from freezing, which is laid over it
        self._confidence = 0.0
        self._rivals = [_Evidence() for _ in range(FOG)]
        self._reported: int | None = None
        self._reported_since_s = 0.0
        self._walking_s = 0.0  # how long the present walk has lasted
        self._walked_s = -math.inf
        self._freeze: _Evidence | None = None  # what opened it
        self._turn = _Evidence()  # for a freeze to start or, in one, to end

    def step(self, probabilities: Sequence[float], time_s: float, now_s: float) -> list[Detection]:
        """Take, at `now_s`, the probabilities of `ACTIVITIES` for the moment `time_s`."""
        since_s = self._follow_activity(probabilities, time_s)
        self._walking_s = self._walking_s + DECISION_S if self._activity in _WALKS else 0.0
        if self._freeze or self._walking_s >= _SETTLED_WALK_S:
            self._walked_s = time_s
        fog = probabilities[FOG]
        if self._freeze:
            lead = _log_odds(self._limits.fog_hold_probability) - _log_odds(fog)
        else:
            lead = _log_odds(fog) - _log_odds(self._limits.fog_probability)
        self._turn.add(lead, fog, time_s)

        found = []
        if self._freeze and self._turn.total >= self._limits.fog_end:
            since_s = self._turn.since_s
            found += self.end_freeze("recovered", since_s, now_s)
        elif not self._freeze and self._turn.total >= self._needed_for_freeze():
            self._freeze, self._turn = self._turn, _Evidence()
            since_s, confidence = self._freeze.since_s, self._freeze.confidence
            found.append(self._detection("fog.start", FOG, since_s, now_s, confidence))

        activity = FOG if self._freeze else self._activity
        if activity is not None and activity != self._reported:
            confidence = self._freeze.confidence if self._freeze else self._confidence
            since_s = max(since_s, self._reported_since_s)
            self._reported, self._reported_since_s = activity, since_s
            found.append(self._detection("activity", activity, since_s, now_s, confidence))
        return found

    def end_freeze(
        self, reason: Literal["recovered"] | Interruption, end_s: float, now_s: float
    ) -> list[Detection]:
        """The `fog.end` of the open freeze, if there is one."""
        freeze, self._freeze, self._turn = self._freeze, None, _Evidence()
        if not freeze:
            return []
        start_s, confidence = freeze.since_s, freeze.confidence
        return [self._detection("fog.end", FOG, start_s, now_s, confidence, end_s, reason)]

    def _needed_for_freeze(self) -> float:
        """A freeze is a failure to walk, so one that follows no walking must be far plainer."""
        means_to_walk = self._turn.since_s - self._walked_s < _MEANS_TO_WALK_S
        return self._limits.fog_start if means_to_walk else self._limits.fog_start_from_rest

    def _follow_activity(self, probabilities: Sequence[float], time_s: float) -> float:
        """Weigh each activity against the present one; return when a new one began."""
        present = self._activity
        held = _UNKNOWN_PROBABILITY if present is None else probabilities[present]
        if held > 0.5 and not any(rival.total for rival in self._rivals):
            self._confidence = held
            return time_s
        winner, lead = None, 0.0
        for activity, rival in enumerate(self._rivals):
            probability = probabilities[activity]
            rival.add(math.log((probability + _TINY) / (held + _TINY)), probability, time_s)
            is_pace = present in _WALKS and activity in _WALKS
            needed = self._limits.pace_change if is_pace else self._limits.activity_change
            if rival.total - needed >= lead:
                winner, lead = activity, rival.total - needed
        if winner is None:
            self._confidence = held
            return time_s
        evidence, self._rivals = self._rivals[winner], [_Evidence() for _ in self._rivals]
        self._activity, self._confidence = winner, evidence.confidence
        return evidence.since_s

    def _detection(
        self,
        topic: Topic,
        activity: int,
        start_s: float,
        now_s: float,
        confidence: float,
        end_s: float | None = None,
        reason: Literal["recovered"] | Interruption | None = None,
    ) -> Detection:
        label, card = ACTIVITIES[activity], self._card
        is_simulated = label in card.simulated_labels
        confidence = round(confidence, 3)
        return Detection(
            topic, label, start_s, end_s, now_s, confidence, card.name, is_simulated, reason
        )


def _log_odds(probability: float) -> float:
    return math.log((probability + _TINY) / (1 - probability + _TINY))
