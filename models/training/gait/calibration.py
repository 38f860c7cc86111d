"""Fits a model's confidence and its freeze threshold to recordings that it did not learn from."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Final

import numpy as np

from ...gait.activities import FOG, STILL
from ...gait.detector import INPUT, at_rest
from ...gait.features import Values
from ...gait.scoring import Outcome
from ...gait.tracker import DECISION_S, ActivityTracker, Thresholds
from ...store.model import Model
from .examples import Example

# None is lower, since held-back recordings are too few to show that a lower one is safe.
_FOG_PROBABILITIES: Final = (0.7, 0.75, 0.8)
_FALSE_STARTS_AN_HOUR: Final = 1.0
_MARGIN: Final = 0.5  # held-back clips are of known people and rooms, and so too easy


def thresholds(model: Model, held_back: Sequence[Example]) -> Thresholds:
    """The most sensitive thresholds that keep false freezes in real recordings rare."""
    resting = np.concatenate([example.allowed[~example.awake, STILL] for example in held_back])
    limits = Thresholds(still_at_rest=round((resting.sum() + 1) / (len(resting) + 2), 3))
    real = [(e, _probabilities(model, e, limits)) for e in held_back if e.kind == "real"]
    hours = sum(len(table) for _, table in real) * DECISION_S / 3600
    for probability in _FOG_PROBABILITIES:
        limits = replace(limits, fog_probability=probability)
        eager = asdict(replace(limits, fog_start=_MARGIN * limits.fog_start))
        card = model.card.model_copy(update={"thresholds": eager})
        suspects = [pair for pair in real if pair[1][:, FOG].max() > probability]
        n_false = sum(_outcome(ActivityTracker(card), *pair).false_starts() for pair in suspects)
        if n_false <= _FALSE_STARTS_AN_HOUR * hours:
            break
    return limits


def _probabilities(model: Model, example: Example, limits: Thresholds) -> Values:
    table = np.tile(at_rest(limits), (len(example.awake), 1))
    if example.awake.any():
        (table[example.awake],) = model.run({INPUT: example.feature_maps()})
    return table


def _outcome(tracker: ActivityTracker, example: Example, table: Values) -> Outcome:
    times_s = example.time_s.tolist()
    found = [
        detection
        for probabilities, time_s in zip(table.tolist(), times_s, strict=True)
        for detection in tracker.step(probabilities, time_s, time_s)
    ]
    freezes = [it for it in found if it.kind == "fog"]
    if len(freezes) % 2:
        found.append(freezes[-1].ended("stream_ended", times_s[-1], times_s[-1]))
    return Outcome(example.person, example.spans, found, times_s[-1])
