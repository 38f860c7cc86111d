"""From examples to a gait model: an encoder, two networks and their fusion in one ONNX graph."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Final

import numpy as np
import torch
from numpy.typing import NDArray
from rich.progress import Progress
from torch import Tensor, nn

from ...frontend.frames import FRAMES_PER_DECISION
from ...gait.activities import ACTIVITIES, STILL
from ...gait.detector import INPUTS
from ...gait.features import HISTORY_FRAMES
from ...gait.tracker import Thresholds
from ...store.card import ModelCard
from ...store.model import Model
from ..export import check_onnx, to_onnx
from ..least_link import new_card
from .encoder import Streaming, train_encoder
from .examples import Example
from .fit import Samples, Settings, Standardise, fit, loss, outputs, search
from .fusion import THRESHOLDS, Fusion, fuse, joined_features
from .networks import E3ST, PDRAN2, Network
from .quantise import quantised
from .tape import RUN, Runs, Tape

# docs/gait.md says how these were chosen.
SETTINGS: Final[dict[str, dict[str, float]]] = {
    "watch": {},
    "test": {
        "fog_probability": 0.41,
        "fog_hold_probability": 0.41,
        "fog_start": 0.2,
        "fog_start_from_rest": 1.0,
    },
}
_WATCH: Final = Thresholds(
    fog_probability=0.45,
    fog_hold_probability=0.33,
    fog_start=2.0,
    fog_start_from_rest=6.0,
    fog_end=1.0,
)
_HELD_BACK_EVERY: Final = 16  # recordings
_SAMPLES_PER_STEP: Final = 30  # the encoder gets a step for so many that the networks get
_TRIAL_SHARE: Final = 0.1  # of a full training, for each trial of the search
_FUSION_SHARE: Final = 0.25
_N_CHECKED: Final = 1000
_MAX_QUANTISATION_LOSS: Final = 0.01  # of accuracy


class Trainer:
    """Holds the encoder, and its summaries of the examples. A few are held back for choices."""

    def __init__(
        self, examples: Sequence[Example], n_draws: int, seed: int, progress: Progress
    ) -> None:
        torch.manual_seed(seed)
        rng = np.random.default_rng(seed)
        self._n_draws, self._seed, self._progress = n_draws, seed, progress
        learned, held_back = _split(examples, rng)
        self._tape, self._held_back = Tape(learned, rng), Tape(held_back, rng)
        task = progress.add_task("training the encoder", total=n_draws // _SAMPLES_PER_STEP)
        self.encoder = train_encoder(
            self._tape, n_draws // _SAMPLES_PER_STEP, partial(progress.advance, task)
        )
        progress.remove_task(task)
        training = self._summaries(self._tape, 3 * n_draws)
        checking = self._summaries(self._held_back, n_draws // 4).draw(max(n_draws // 30, 200))
        self.standardise = Standardise(training.inputs)
        self._training, self._checking = (
            samples._replace(inputs=self.standardise(samples.inputs))
            for samples in (training, checking)
        )
        resting = np.concatenate([e.allowed[~e.awake, STILL] for e in examples])
        self._still_at_rest = min(round((resting.sum() + 1) / (len(resting) + 2), 3), 0.99)
        seen = [e.allowed[e.allowed.sum(axis=1) == 1] for e in learned if e.origin.kind == "real"]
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
        drawn = self._training.draw(max(round(_FUSION_SHARE * self._n_draws), 200))
        training, checking = (
            samples._replace(inputs=outputs(partial(joined_features, networks), samples.inputs))
            for samples in (drawn, self._checking)
        )
        fusion = fuse(networks, training, checking, limits)
        self._progress.remove_task(task)
        return fusion

    def export(self, classifier: nn.Module, name: str) -> tuple[ModelCard, bytes]:
        """The card and the graph, in 8 bits unless that costs accuracy. Credits are left open."""
        network = Streaming(self.encoder, nn.Sequential(self.standardise, classifier))
        details = {
            "simulated_labels": self._simulated_labels,
            "thresholds": asdict(replace(_WATCH, still_at_rest=self._still_at_rest)),
            "settings": SETTINGS,
        }
        card = new_card("gait", name, ACTIVITIES).model_copy(update=details)
        n_checked = min(_N_CHECKED, self._n_draws // 15)
        histories, allowed = _middles(self._held_back.draw(n_checked, varied=False))
        axes = {INPUTS[0]: {0: "frame"}, INPUTS[2]: {0: "asked"}, "probabilities": {0: "asked"}}
        names = ["probabilities", "next_memory"]
        graph = to_onnx(network, Streaming.inputs(histories[:2]), names, axes)
        check_onnx(Model(card, graph), network, Streaming.inputs(histories[:64]))

        small = quantised(graph, _arrays(_middles(self._tape.draw(n_checked))[0]))
        exact, rounded = (_accuracy(Model(card, g), histories, allowed) for g in (graph, small))
        scores = {"held_back_accuracy": exact, "held_back_accuracy_in_floats": exact}
        if rounded >= exact - _MAX_QUANTISATION_LOSS:
            graph, scores["held_back_accuracy"] = small, rounded
        return card.model_copy(update={"scores": scores}), graph

    def _summaries(self, tape: Tape, n_decisions: int) -> Samples:
        parts = [
            self.encoder.distillation_samples(tape.draw(RUN))
            for _ in range(n_decisions // RUN**2 + 1)
        ]
        return Samples(*map(torch.cat, zip(*parts, strict=True)))

    def _try(self, kind: type[E3ST | PDRAN2], settings: Settings) -> float:
        network = self._network(kind, settings, round(_TRIAL_SHARE * self._n_draws))
        return loss(network, self._checking)

    def _network(self, kind: type[E3ST | PDRAN2], settings: Settings, n_draws: int) -> Network:
        network = kind(len(ACTIVITIES), settings.dropout)
        task = self._progress.add_task(f"training {kind.__name__}", total=n_draws)
        fit(network, self._training, settings, n_draws, partial(self._progress.advance, task))
        self._progress.remove_task(task)
        return network


def _split(
    examples: Sequence[Example], rng: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """What is learned from, and what is held back: whole recordings, evenly of each kind."""
    kinds = {e.origin.recording: e.origin.kind for e in examples if e.awake.any()}
    order = sorted(kinds, key=lambda recording: (kinds[recording], rng.random()))
    held_back = set(order[::-_HELD_BACK_EVERY])
    return (
        [e for e in examples if e.origin.recording not in held_back],
        [e for e in examples if e.origin.recording in held_back],
    )


def _middles(runs: Runs) -> tuple[Tensor, Tensor]:
    """The history and the allowed classes of the decision that each run was drawn for."""
    first = FRAMES_PER_DECISION * RUN // 2
    return runs.rows[:, first : first + HISTORY_FRAMES].contiguous(), runs.allowed[:, RUN // 2]


def _arrays(histories: Tensor) -> dict[str, NDArray[Any]]:
    return {name: it.numpy() for name, it in Streaming.inputs(histories).items()}


def _accuracy(model: Model, histories: Tensor, allowed: Tensor) -> float:
    chosen = model.run(_arrays(histories))[0].argmax(axis=1)
    return round(float(allowed.numpy()[np.arange(len(chosen)), chosen].mean()), 4)
