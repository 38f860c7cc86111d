"""Lays examples end to end, and draws batches of runs of decisions from them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...frontend.frames import FRAMES_PER_DECISION
from ...gait.activities import ACTIVITIES, FOG, OTHER
from ...gait.features import FEATURES, HISTORY_FRAMES, N_FEATURES
from .examples import Example, Kind
from .targets import NO_FREEZE, any_of

RUN: Final = 64  # decisions
_HISTORY: Final = HISTORY_FRAMES // FRAMES_PER_DECISION
# Nobody rests in a turning test, so much of it would teach that standing is freezing.
_SHARES: Final[dict[Kind, float]] = {
    "real": 0.39,
    "scripted": 0.10,
    "walking": 0.37,
    "turning": 0.14,
}
_SPLICED: Final = 0.6
_OPEN: Final = -1  # the class of a decision whose label leaves several
_FREEZE_ONSET: Final = 20  # decisions
_MAX_WEIGHT: Final = 8.0
_LEVEL_JITTER: Final = 0.25  # the same motion, nearer to the link or further from it
_OFFSET: Final = 0.1  # of each feature, for a whole run: another room
_NOISE: Final = 0.3


class Runs(NamedTuple):
    """A batch."""

    rows: Tensor  # [run, frame, feature], with the history of each run's first decision
    allowed: Tensor  # [run, decision, class]
    weights: Tensor  # [run, decision], 0 where the model rests


class Tape:
    """Examples, weighted so that no kind, study, class or person drowns the others.

    Real clips are short and begin from rest. Were that all, a model would know them by it, so
    most follow the end of another clip, as freezes follow walks.
    """

    def __init__(self, examples: Sequence[Example], rng: np.random.Generator) -> None:
        strata: defaultdict[tuple[Kind, str], list[Example]] = defaultdict(list)
        for at in rng.permutation(len(examples)):
            if (example := examples[at]).awake.any():
                strata[example.origin.kind, example.origin.study].append(example)
        sizes = {key: sum(int(e.awake.sum()) for e in own) for key, own in strata.items()}
        parts = [_blank(_HISTORY + RUN)]
        chances: list[NDArray[np.float64]] = [np.zeros(_HISTORY + RUN)]
        for (kind, study), own in strata.items():
            # Of each decision. A study's share of its kind grows with the root of its size.
            roots = sum(size**0.5 for key, size in sizes.items() if key[0] == kind)
            chance = _SHARES[kind] / roots / sizes[kind, study] ** 0.5
            for example, weights in zip(own, _weights(own), strict=True):
                allowed, n_blank = example.allowed.copy(), _HISTORY
                if kind == "real" and rng.random() < _SPLICED:
                    allowed[:3] |= NO_FREEZE
                    allowed[:8] |= any_of("stop")
                    n_blank = 0
                parts += [_blank(n_blank), (example.rows, allowed, weights)]
                chances += [np.zeros(n_blank), np.where(example.awake, chance, 0.0)]
        parts.append(_blank(RUN))
        self._rows, self._allowed, self._weights = (
            torch.from_numpy(np.concatenate(column)) for column in zip(*parts, strict=True)
        )
        self._cumulative, self._rng = np.concatenate(chances).cumsum(), rng

    def draw(self, n_runs: int, *, varied: bool = True) -> Runs:
        """Random runs; if `varied`, each as it might have come out in another room."""
        middles = self._cumulative.searchsorted(self._rng.random(n_runs) * self._cumulative[-1])
        firsts = torch.from_numpy(middles)[:, None] - RUN // 2
        decisions = firsts + torch.arange(RUN)
        frames = torch.arange(FRAMES_PER_DECISION - HISTORY_FRAMES, FRAMES_PER_DECISION * RUN)
        rows = self._rows[FRAMES_PER_DECISION * firsts + frames]
        if varied:
            change = _OFFSET * torch.randn(n_runs, 1, N_FEATURES) + _NOISE * torch.randn_like(
                rows[0]
            )
            level = _LEVEL_JITTER * torch.randn(n_runs, 1, 1)
            change[..., FEATURES["level"].start : FEATURES["above_floor"].stop] += level
            change[..., FEATURES["known"]] = 0
            rows[..., FEATURES["direction"]] *= torch.randn(n_runs, 1, 1).sign()
            rows += change * rows[..., FEATURES["known"]]
        return Runs(rows, self._allowed[decisions], self._weights[decisions])


def _blank(n_decisions: int) -> tuple[NDArray[np.float32], NDArray[np.bool_], NDArray[np.float32]]:
    return (
        np.zeros((FRAMES_PER_DECISION * n_decisions, N_FEATURES), np.float32),
        np.ones((n_decisions, len(ACTIVITIES)), bool),
        np.zeros(n_decisions, np.float32),
    )


def _weights(examples: Sequence[Example]) -> list[NDArray[np.float32]]:
    """For each decision, about 1 on average. Rare classes, people and labels count for more."""
    classes = [np.where(e.allowed.sum(1) == 1, e.allowed.argmax(1), _OPEN) for e in examples]
    counts: defaultdict[tuple[str, str], NDArray[np.float64]] = defaultdict(
        lambda: np.zeros(len(ACTIVITIES) + 1)
    )
    for example, own in zip(examples, classes, strict=True):
        np.add.at(counts[_cell(example)], own, _presence(example))
    table = np.array(list(counts.values()))  # [cell, class]
    each = (table + 50) ** -0.6
    masses = table.sum(axis=0) ** 0.6  # of the classes
    if examples[0].origin.kind == "real":
        masses **= 0.5
        masses[OTHER] *= 2  # it is many motions, and each of them passes for another class
    each *= masses / np.maximum((each * table).sum(axis=0), 1e-9)
    each = np.minimum(each * table.sum() / (each * table).sum(), _MAX_WEIGHT).astype(np.float32)
    of_cell = dict(zip(counts, each, strict=True))
    return [of_cell[_cell(e)][k] * _presence(e) for e, k in zip(examples, classes, strict=True)]


def _cell(example: Example) -> tuple[str, str]:
    return example.origin.person, example.origin.label


def _presence(example: Example) -> NDArray[np.float32]:
    """How far each decision counts. A freeze fades, so that a few long ones do not teach most."""
    order = np.arange(len(example.awake))
    age = order - np.maximum.accumulate(order * ~example.allowed[:, FOG])
    return np.array(example.awake * _FREEZE_ONSET / np.maximum(age, _FREEZE_ONSET), np.float32)
