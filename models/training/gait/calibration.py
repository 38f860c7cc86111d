"""Fits a model's confidence and its freeze threshold to recordings that it did not learn from."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Final

import numpy as np
import torch

from ...bundle import Bundle
from ...gait.activities import FOG, STILL
from ...gait.detector import INPUT, at_rest
from ...gait.episodes import DECISION_S, Episodes, Thresholds
from ...gait.picture import Values
from ...gait.scoring import Outcome
from .examples import Example
from .fit import loss

# None is lower, since held-back recordings are too few to show that a lower one is safe.
_FOG_PROBABILITIES: Final = (0.7, 0.75, 0.8)
_FALSE_STARTS_AN_HOUR: Final = 1.0
_MARGIN: Final = 0.5  # held-back clips are of known people and rooms, and so too easy


def temperature(logits: torch.Tensor, allowed: torch.Tensor) -> float:
    """What to divide logits by, so that their probabilities are as often right as they say."""
    candidates: list[float] = np.geomspace(0.5, 4, 43).tolist()
    return min(candidates, key=lambda t: float(loss(logits / t, allowed)))


def thresholds(bundle: Bundle, held_back: Sequence[Example]) -> Thresholds:
    """The most sensitive thresholds that keep false freezes in real recordings rare."""
    resting = np.concatenate([example.allowed[~example.awake, STILL] for example in held_back])
    limits = Thresholds(still_at_rest=round((resting.sum() + 1) / (len(resting) + 2), 3))
    real = [(e, _probabilities(bundle, e, limits)) for e in held_back if e.kind == "real"]
    hours = sum(len(table) for _, table in real) * DECISION_S / 3600
    for probability in _FOG_PROBABILITIES:
        limits = replace(limits, fog_probability=probability)
        eager = asdict(replace(limits, fog_start=_MARGIN * limits.fog_start))
        card = bundle.card.model_copy(update={"thresholds": eager})
        suspects = [pair for pair in real if pair[1][:, FOG].max() > probability]
        n_false = sum(_outcome(Episodes(card), *pair).false_starts() for pair in suspects)
        if n_false <= _FALSE_STARTS_AN_HOUR * hours:
            break
    return limits


def _probabilities(bundle: Bundle, example: Example, limits: Thresholds) -> Values:
    table = np.tile(at_rest(limits), (len(example.awake), 1))
    if example.awake.any():
        (table[example.awake],) = bundle.run({INPUT: example.pictures()})
    return table


def _outcome(episodes: Episodes, example: Example, table: Values) -> Outcome:
    times_s = example.time_s.tolist()
    found = [
        detection
        for probabilities, time_s in zip(table.tolist(), times_s, strict=True)
        for detection in episodes.step(probabilities, time_s, time_s)
    ]
    found += episodes.finish("stream_ended", times_s[-1], times_s[-1])
    return Outcome(example.person, example.spans, found, times_s[-1])
