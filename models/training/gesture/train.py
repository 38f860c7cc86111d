"""Trains, calibrates and scores a gesture model."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np

from ...datasets.labels import fingerprint
from ...gesture.scoring import ScoredSpan, evaluate
from ...store.card import ModelCard
from ...store.model import Model
from .calibration import HeldOutFit, calibrate, replay
from .classifier import Classifier
from .clips import Clip, everyday_clips
from .fit import Recipe, fit
from .network import WLstmA
from .package import Packaged
from .training_set import TrainingSet, held_out_parts


class Trained(NamedTuple):
    """A finished model, and how models trained like it did on clips kept from them."""

    packaged: Packaged
    folds: list[HeldOutFit]
    fold_models: list[Packaged]
    held_out: list[ScoredSpan]


def count_steps(training_set: TrainingSet, recipe: Recipe) -> int:
    """How often `train` will call `advance`."""
    return (recipe.convolution_steps + recipe.steps) * (len(held_out_parts(training_set)) + 1)


def train(
    training_set: TrainingSet,
    recipe: Recipe,
    start: WLstmA | None,
    *,
    name: str,
    credit: Sequence[str] = (),
    inherited: ModelCard | None = None,
    seed: int = 0,
    advance: Callable[[], None] = lambda: None,
) -> Trained:
    """Train once without each held-out part, to calibrate and score, and then on everything.

    `inherited` is the card of the model that `start` came from.
    """
    classes, labels = training_set.classes, training_set.labels
    everyday = everyday_clips(recipe.n_scenes, np.random.default_rng(seed))

    def fit_without(held_out: Sequence[Clip]) -> Classifier:
        kept_back = set(map(id, held_out))
        clips = [clip for clip in training_set.clips if id(clip) not in kept_back]
        return fit(clips + everyday, classes, recipe, start, seed, advance)

    parts = held_out_parts(training_set)
    folds = [HeldOutFit(part, fit_without(own), own) for part, own in parts.items()]
    calibration = calibrate(folds, labels)
    # A fold is never scored with a threshold that was fitted to it.
    others = [calibrate([it for it in folds if it is not fold], labels) for fold in folds]
    models, held_out = [], []
    for fold, own in zip(folds, others, strict=True):
        card, graph = own.model_of(fold.classifier, labels)
        models.append(Packaged(card, graph, fold.classifier))
        held_out += replay(Model(card, graph), fold.held_out)

    classifier = fit_without([])
    card, graph = calibration.model_of(classifier, labels)
    examples = [clip for clip in training_set.clips if clip.label in labels]
    n_antennas = median_low(int(np.median(it.segments[0].n_antennas)) for it in examples)
    figures = evaluate(held_out, labels).figures
    recordings = {c.recording.path: c.recording for c in training_set.clips if c.recording}
    real = {
        clip.label for clip in training_set.clips if clip.recording and not clip.recording.simulated
    }
    sizes = Counter("simulated" if r.simulated else "real" for r in recordings.values())
    details = {
        "name": name,
        "min_antennas": min(n_antennas, 2) if recipe.variety.other_links else n_antennas,
        "radios": sorted({clip.radio for clip in examples}),
        "simulated_labels": [label for label in labels if label not in real],
        "trained_on": [
            " and ".join(f"{count} {kind} recordings" for kind, count in sorted(sizes.items())),
            f"{len(everyday)} simulated scenes of walking, sitting and keeping still, as negatives",
            *credit,
            *(f"pre-trained on: {line}" for line in (inherited.trained_on if inherited else [])),
        ],
        "scores": {f"held_out_{key}": round(value, 3) for key, value in figures.items()},
        "training_files": sorted(
            {*map(fingerprint, recordings), *(inherited.training_files if inherited else [])}
        ),
    }
    packaged = Packaged(card.model_copy(update=details), graph, classifier)
    return Trained(packaged, folds, models, held_out)
