"""Fits a model's confidence and threshold to clips that it did not learn from."""

from collections.abc import Sequence
from functools import partial
from typing import Final, NamedTuple

import numpy as np
import torch

from ...evaluation.observation import observe
from ...frontend.v1 import FRAMES_PER_DECISION
from ...gesture.features import level_db
from ...gesture.scoring import ScoredSpan, assign_events, evaluate
from ...store.model import Model
from ..temperature import fit_temperature
from .clips import Clip
from .network import WLstmA
from .package import export

_TEMPERATURES: Final = (0.7, 3)
_THRESHOLDS: Final = (0.5, 0.55, 0.6, 0.45, 0.65, 0.4, 0.7)  # ties go to the first
# A few held-out clips cannot justify an extreme, so they choose from less.
_FEW_CLIPS: Final = 100
_MILD_TEMPERATURES: Final = (0.8, 1.25)
_MILD_THRESHOLDS: Final = (0.45, 0.5, 0.4)
_RECALL_WEIGHT: Final = 0.8  # a wrong gesture is a little worse than a missed one
_FAINTER_DB: Final = 2.0  # than the faint ones among the examples, a gesture may still be
_LEAD_FRAMES: Final = 10
_DUE: Final = slice(-2, None)


class Fold(NamedTuple):
    """A network and the clips that were kept from it."""

    name: str
    network: WLstmA
    held_out: list[Clip]


class Calibration(NamedTuple):
    """What turns logits into events."""

    temperature: float
    threshold: float
    least_motion_db: float  # fainter motion is no gesture, whatever its shape


def clip_logits(network: WLstmA, clips: Sequence[Clip]) -> torch.Tensor:
    """Class logits just after each clip's action, [clip, class]."""
    rows = []
    with torch.no_grad():
        for clip in clips:
            features, action = clip.views[0]
            first, last = action or (0, len(features))
            frames = torch.from_numpy(features[max(first - _LEAD_FRAMES, 0) : last + 7])
            frames = frames[len(frames) % FRAMES_PER_DECISION :]
            rows.append(network(frames.flatten(1)[None])[0, _DUE, 1:].mean(dim=0))
    return torch.stack(rows)


def calibrate(folds: Sequence[Fold], classes: Sequence[str], labels: Sequence[str]) -> Calibration:
    """The temperature with the best likelihood, then the threshold with the best F-score."""
    actions = [[clip for clip in fold.held_out if clip.views[0].action] for fold in folds]
    logits = torch.cat([clip_logits(f.network, c) for f, c in zip(folds, actions, strict=True)])
    truth = torch.tensor([classes.index(clip.label) for clips in actions for clip in clips])
    few = len(truth) < _FEW_CLIPS
    loss = partial(torch.nn.functional.cross_entropy, target=truth)
    temperature = fit_temperature(logits, loss, *(_MILD_TEMPERATURES if few else _TEMPERATURES))
    peaks_db = [
        level_db(features[action[0] : action[1] + 1]).max()
        for features, action in (
            c.views[0] for clips in actions for c in clips if c.label in labels
        )
        if action
    ]
    least_db = round(float(np.percentile(peaks_db, 5)) - _FAINTER_DB, 1)
    models = [export(fold.network, classes, labels, temperature, 0.5, least_db) for fold in folds]

    def f_score(threshold: float) -> float:
        trials = []
        for (card, graph), fold in zip(models, folds, strict=True):
            change = {"thresholds": card.thresholds | {"gesture": threshold}}
            trials += replay(Model(card.model_copy(update=change), graph), fold.held_out)
        figures = evaluate(trials, labels).figures
        recall, precision = figures.get("recall", 0), figures.get("precision", 0)
        return recall * precision / (_RECALL_WEIGHT**2 * precision + recall) if recall else 0

    return Calibration(
        temperature, max(_MILD_THRESHOLDS if few else _THRESHOLDS, key=f_score), least_db
    )


def replay(model: Model, clips: Sequence[Clip]) -> list[ScoredSpan]:
    """Stream clips through an exported model, which is told nothing of them."""
    return [
        span
        for it in clips
        for span in assign_events(observe([model], [it.packets], "", [it.span])[0])
    ]
