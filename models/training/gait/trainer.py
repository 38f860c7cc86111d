"""From examples to a gait model: two networks, their fusion, one calibrated ONNX graph."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Final

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, nn

from ...gait.activities import ACTIVITIES
from ...gait.detector import INPUT
from ...gait.tracker import Thresholds
from ...store.card import ModelCard
from ...store.model import Model
from ..export import check_onnx, to_onnx
from ..temperature import fit_temperature
from . import calibration
from .examples import Example, to_samples
from .fit import Samples, Settings, Standardise, fit, loss, outputs, search
from .fusion import THRESHOLDS, Fusion, fuse, joined_features
from .networks import E3ST, PDRAN2, Network
from .quantise import quantised

_HELD_BACK_EVERY: Final = 8  # groups
_TRIAL_SHARE: Final = 0.1  # of a full training, for each trial of the search
_FUSION_SHARE: Final = 0.15
_N_CHECKED: Final = 2000
_MAX_QUANTISATION_LOSS: Final = 0.01  # of accuracy


class _Graph(nn.Module):
    """Feature maps in, probabilities out."""

    def __init__(self, standardise: Standardise, classifier: nn.Module, temperature: float) -> None:
        super().__init__()
        self.layers, self._temperature = nn.Sequential(standardise, classifier), temperature

    def forward(self, feature_maps: Tensor) -> Tensor:
        return torch.softmax(self.layers(feature_maps) / self._temperature, dim=1)


class Trainer:
    """Holds the examples, an eighth of them held back for every choice that is made."""

    def __init__(
        self, examples: Sequence[Example], n_draws: int, seed: int, progress: Progress
    ) -> None:
        torch.manual_seed(seed)
        rng = np.random.default_rng(seed)
        self._n_draws, self._seed, self._progress = n_draws, seed, progress
        groups = sorted({(e.kind, rng.random(), e.group) for e in _one_of_each_group(examples)})
        held_back = {group for _, _, group in groups[_HELD_BACK_EVERY - 1 :: _HELD_BACK_EVERY]}
        self._held_back = [e for e in examples if e.group in held_back]
        learned = [e for e in examples if e.group not in held_back]
        self.training = to_samples(learned, rng)
        self._checking = to_samples(self._held_back, rng).draw(max(n_draws // 30, 200))
        self.standardise = Standardise(self.training.inputs)
        seen = [e.allowed[e.allowed.sum(axis=1) == 1] for e in learned if e.kind == "real"]
        self._simulated_labels = [
            label for k, label in enumerate(ACTIVITIES) if not any(a[:, k].any() for a in seen)
        ]

    def networks(self, n_trials: int = 0) -> list[Network]:
        """E3-ST and PD-RAN2, trained; with `n_trials`, by the best settings that a search finds."""
        trained = []
        for kind in (E3ST, PDRAN2):
            settings = Settings()
            if n_trials:
                settings = search(partial(self._try, kind), n_trials, self._seed)
                self._progress.console.print(f"{kind.__name__}: {settings}")
            trained.append(self._network(kind, settings, self._n_draws))
        return trained

    def fusion(self, networks: Sequence[Network], limits: Sequence[float] = THRESHOLDS) -> Fusion:
        """The best classifier on the features whose attention passes one of `limits`."""
        task = self._progress.add_task("fusing", total=None)
        drawn = self.training.draw(max(round(_FUSION_SHARE * self._n_draws), 200))
        training, checking = (
            samples._replace(
                inputs=outputs(partial(joined_features, networks), prepare(samples.inputs))
            )
            for samples, prepare in [
                (drawn, self.standardise.jittered),
                (self._checking, self.standardise.forward),
            ]
        )
        fusion = fuse(networks, training, checking, limits)
        self._progress.remove_task(task)
        return fusion

    def export(self, classifier: nn.Module, name: str) -> tuple[ModelCard, bytes]:
        """The card and the graph, in 8 bits unless that costs accuracy. Credits are left open."""
        logits = outputs(classifier, self.standardise(self._checking.inputs))
        temperature = fit_temperature(logits, partial(loss, allowed=self._checking.allowed))
        model = _Graph(self.standardise, classifier, temperature)
        card = ModelCard(
            name=name,
            task="gait",
            labels=list(ACTIVITIES),
            simulated_labels=self._simulated_labels,
            thresholds=asdict(Thresholds()),
            trained_on=[],
        )
        some = Samples(*(field[:_N_CHECKED] for field in self._checking))
        axes = {INPUT: {0: "decision"}, "probabilities": {0: "decision"}}
        graph = to_onnx(model, {INPUT: some.inputs[:2]}, ["probabilities"], axes)
        check_onnx(Model(card, graph), model, {INPUT: some.inputs[:64]})

        small = quantised(graph, self.training.draw(len(some.inputs)).inputs.numpy())
        exact, rounded = (_accuracy(Model(card, g), some) for g in (graph, small))
        scores = {"held_back_accuracy": exact, "held_back_accuracy_in_floats": exact}
        if rounded >= exact - _MAX_QUANTISATION_LOSS:
            graph, scores["held_back_accuracy"] = small, rounded
        limits = calibration.thresholds(Model(card, graph), self._held_back)
        return card.model_copy(update={"thresholds": asdict(limits), "scores": scores}), graph

    def _try(self, kind: type[E3ST | PDRAN2], settings: Settings) -> float:
        network = self._network(kind, settings, round(_TRIAL_SHARE * self._n_draws))
        logits = outputs(network, self.standardise(self._checking.inputs))
        return float(loss(logits, self._checking.allowed))

    def _network(self, kind: type[E3ST | PDRAN2], settings: Settings, n_draws: int) -> Network:
        network = kind(len(ACTIVITIES), settings.dropout)
        task = self._progress.add_task(f"training {kind.__name__}", total=n_draws)
        advance = partial(self._progress.advance, task)
        fit(network, self.training, self.standardise.jittered, settings, n_draws, advance)
        self._progress.remove_task(task)
        return network


def _one_of_each_group(examples: Sequence[Example]) -> list[Example]:
    return list({example.group: example for example in examples}.values())


def _accuracy(loaded_model: Model, samples: Samples) -> float:
    (probabilities,) = loaded_model.run({INPUT: samples.inputs.numpy()})
    chosen = probabilities.argmax(axis=1)
    return round(float(samples.allowed.numpy()[np.arange(len(chosen)), chosen].mean()), 4)
