"""Fits a model's confidence and threshold to clips that it did not learn from."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Final, NamedTuple

import numpy as np
import torch

from ...detection import Detection
from ...evaluation.observation import Levels, Observation
from ...gesture.scoring import ScoredSpan, assign_events, evaluate
from ...runner import ModelRunner
from ...store.card import ModelCard
from ...store.model import Model
from .classifier import Classifier
from .clips import Clip
from .package import export

_TEMPERATURES: Final[list[float]] = np.geomspace(0.4, 3, 43).tolist()
_THRESHOLDS: Final = (0.4, 0.5, 0.3, 0.6)  # ties go to the first
_FEW_CLIPS: Final = 100  # fewer, mostly all right, would only make a model too sure of itself
_RECALL_WEIGHT: Final = 0.8  # a wrong gesture is a little worse than a missed one


class HeldOutFit(NamedTuple):
    """A classifier and the clips that were kept from it."""

    name: str
    classifier: Classifier
    held_out: list[Clip]


class Calibration(NamedTuple):
    """What turns logits into events."""

    temperature: float = 1.0
    threshold: float = 0.4

    def model_of(self, classifier: Classifier, labels: Sequence[str]) -> tuple[ModelCard, bytes]:
        """Set the temperature, and export."""
        classifier.temperature.fill_(self.temperature)
        return export(classifier, labels, self.threshold)


def calibrate(folds: Sequence[HeldOutFit], labels: Sequence[str]) -> Calibration:
    """The temperature with the best likelihood, then the threshold with the best F-score."""
    folds = [f._replace(held_out=[c for c in f.held_out if c.views[0].action]) for f in folds]
    folds = [fold for fold in folds if fold.held_out]
    truth = [f.classifier.classes.index(clip.label) for f in folds for clip in f.held_out]
    if len(truth) < _FEW_CLIPS:
        return Calibration()
    logits = torch.cat([fold.classifier.read_actions(fold.held_out).logits for fold in folds])
    loss = partial(torch.nn.functional.cross_entropy, target=torch.tensor(truth))
    temperature = min(_TEMPERATURES, key=lambda it: float(loss(logits / it)))
    models = [Calibration(temperature).model_of(fold.classifier, labels) for fold in folds]

    def f_score(threshold: float) -> float:
        spans = []
        for (card, graph), fold in zip(models, folds, strict=True):
            change = {"thresholds": card.thresholds | {"gesture": threshold}}
            spans += replay(Model(card.model_copy(update=change), graph), fold.held_out)
        figures = evaluate(spans, labels).figures
        recall, precision = figures.get("recall", 0), figures.get("precision", 0)
        return recall * precision / (_RECALL_WEIGHT**2 * precision + recall) if recall else 0

    return Calibration(temperature, max(_THRESHOLDS, key=f_score))


def replay(model: Model, clips: Sequence[Clip]) -> list[ScoredSpan]:
    """Stream the frames of clips through an exported model, which is told nothing of them."""
    return [span for clip in clips for span in assign_events(_observe(model, clip))]


def detections_in(model: Model, clip: Clip) -> Iterator[Detection]:
    """A clip's events, each as soon as it is decided."""
    runner = ModelRunner(model)
    for frames in clip.segments:
        yield from runner.push(frames)
        end_s = float(frames.decided_s[-1])
        yield from runner.interrupt("stream_ended", end_s, end_s)


def _observe(model: Model, clip: Clip) -> Observation:
    found = list(detections_in(model, clip))
    end_s = float(clip.segments[-1].decided_s[-1]) if clip.segments else 0.0
    levels = [Levels(it.time_s, it.motion_db, it.moving) for it in clip.segments]
    return Observation(
        model.card, "", [clip.span], found, end_s, Levels.join(levels) if levels else None
    )
