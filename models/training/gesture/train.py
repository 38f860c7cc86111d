"""Trains, calibrates and scores a gesture model."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import numpy as np

from ...datasets.labels import fingerprint
from ...evaluation.figures import Evaluation
from ...gesture.scoring import evaluate
from ...store.card import ModelCard
from ...store.folders import save_model
from ...store.model import Model
from .calibration import Calibration, Fold, calibrate, replay
from .clips import Clip, everyday_clips
from .fit import Recipe, fit
from .network import WLstmA
from .package import WEIGHTS_FILE, export, pack_weights
from .training_set import TrainingSet, held_out_parts

RARE_LOGIT: Final = math.log(0.1)


@dataclass
class Trained:
    """A finished model, and how models trained like it did on clips kept from them."""

    card: ModelCard
    graph: bytes
    network: WLstmA
    folds: list[Fold]
    fold_models: list[Model]
    held_out: Evaluation

    def save(self, folder: Path) -> None:
        """Write the model folder, with the weights that further teaching can start from."""
        save_model(folder, self.card, self.graph, **{WEIGHTS_FILE: pack_weights(self.network)})


def count_steps(training_set: TrainingSet, recipe: Recipe) -> int:
    """How often `train` will call `advance`."""
    return (recipe.teacher_steps + recipe.steps) * (len(held_out_parts(training_set)) + 1)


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

    def fit_without(held_out: Sequence[Clip]) -> WLstmA:
        kept_back = set(map(id, held_out))
        clips = [clip for clip in training_set.clips if id(clip) not in kept_back]
        network = fit(clips + everyday, classes, recipe, start, seed, advance)
        network.head.bias.data[[1 + classes.index(label) for label in training_set.rare]] += (
            RARE_LOGIT
        )
        return network

    folds = [
        Fold(part, fit_without(own), own) for part, own in held_out_parts(training_set).items()
    ]
    # Rare classes fill the clips as they do not fill life, and would make the model timid.
    usual = [
        fold._replace(
            held_out=[clip for clip in fold.held_out if clip.label not in training_set.rare]
        )
        for fold in folds
    ]
    calibration = calibrate(usual, classes, labels)

    def calibration_for(fold: Fold) -> Calibration:
        others = [other for other in usual if other.name != fold.name]
        return calibrate(others, classes, labels) if others else Calibration(1.0, 0.45, 0.0)

    # A fold is never scored with a threshold that was fitted to it.
    models = [Model(*export(f.network, classes, labels, *calibration_for(f))) for f in folds]
    trials = [t for b, fold in zip(models, folds, strict=True) for t in replay(b, fold.held_out)]
    held_out = evaluate(trials, labels)

    network = fit_without([])
    card, graph = export(network, classes, labels, *calibration)
    recordings = {c.recording.path: c.recording for c in training_set.clips if c.recording}
    real = {
        clip.label for clip in training_set.clips if clip.recording and not clip.recording.simulated
    }
    sizes = Counter("simulated" if r.simulated else "real" for r in recordings.values())
    details = {
        "name": name,
        "simulated_labels": [label for label in labels if label not in real],
        "trained_on": [
            " and ".join(f"{count} {kind} recordings" for kind, count in sorted(sizes.items())),
            f"{len(everyday)} simulated scenes of walking, sitting and keeping still, as negatives",
            *credit,
            *(f"pre-trained on: {line}" for line in (inherited.trained_on if inherited else [])),
        ],
        "scores": {f"held_out_{key}": round(value, 3) for key, value in held_out.figures.items()},
        "training_files": sorted(
            {*map(fingerprint, recordings), *(inherited.training_files if inherited else [])}
        ),
    }
    return Trained(card.model_copy(update=details), graph, network, folds, models, held_out)
