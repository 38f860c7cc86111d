"""The training loop."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Final

import numpy as np
import torch
from torch.nn import functional

from ...gesture.features import N_FEATURES, PLACE
from .batches import IGNORE, Batch, Batches
from .classifier import Classifier
from .clips import Clip, Variety
from .convolutions import Convolutions
from .disturbance import Disturbance
from .network import N_UNITS, WLstmA
from .probe import Probe, ProbeRecipe

N_STREAMS: Final = 32
_PROBE_DISTURBANCE: Final = 0.6
_CONVOLUTIONS_RATE: Final = 1e-2


@dataclass(frozen=True)
class Recipe:
    """How to train."""

    steps: int
    learning_rate: float
    variety: Variety
    disturbance: Disturbance
    n_scenes: int  # rooms in which each everyday scene is simulated
    probe: ProbeRecipe

    @property
    def convolution_steps(self) -> int:
        """How long the convolutions train. A model for one place has none."""
        return 0 if self.disturbance.same_place else self.steps * 3 // 4

    def steps_for(self, n_classes: int) -> int:
        """More classes need more steps."""
        return round(self.steps * math.sqrt(max(n_classes / 7, 1)))


FROM_SCRATCH: Final = Recipe(
    steps=2300,
    learning_rate=6e-3,
    variety=Variety(2, other_links=True),
    disturbance=Disturbance(pace=0.16, gain_db=2, fading_db=0.8, place=0, same_place=False),
    n_scenes=30,
    probe=ProbeRecipe(n_kernels=96, n_streams=12_000, ridge=0.3, weight=10),
)
TEACHING: Final = Recipe(
    steps=600,
    learning_rate=4e-3,
    variety=Variety(3),
    disturbance=Disturbance(pace=0.1, gain_db=1.2, fading_db=0.6, place=0.05, same_place=True),
    n_scenes=6,
    probe=ProbeRecipe(n_kernels=384, n_streams=4000, ridge=1, weight=20),
)


def fit(
    clips: Sequence[Clip],
    classes: Sequence[str],
    recipe: Recipe,
    start: WLstmA | None,
    seed: int,
    advance: Callable[[], None],
) -> Classifier:
    """Train for `classes`, of which the first is no gesture, afresh or from `start`."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    batches = Batches(clips, classes, recipe.disturbance, rng)
    network = _adapt(start, len(classes)) if start else _create(batches, len(classes))
    if recipe.disturbance.same_place:
        _read_place(network, clips)
    convolutions = None
    if steps := recipe.convolution_steps:
        convolutions = module = Convolutions(len(classes), network.phi)

        def loss(batch: Batch) -> torch.Tensor:
            return _class_loss(module(network.standardise(batch.features)), batch)

        _optimise(loss, module, _CONVOLUTIONS_RATE, batches, steps, advance)
    _optimise(
        partial(_network_loss, network),
        network,
        recipe.learning_rate,
        batches,
        recipe.steps,
        advance,
    )
    # A linear classifier cannot learn to see past as much disturbance as the network can.
    batches.disturbance = recipe.disturbance.scaled(_PROBE_DISTURBANCE)
    probe = Probe.fitted(network, batches, recipe.probe)
    classifier = Classifier(classes, network, probe, convolutions).eval()
    classifier.measure_spread(clips)
    return classifier


def _network_loss(network: WLstmA, batch: Batch) -> torch.Tensor:
    logits, known = network(batch.features), batch.complete != IGNORE
    completeness = functional.binary_cross_entropy_with_logits(
        logits[..., 0][known], batch.complete[known]
    )
    return 2 * completeness + _class_loss(logits[..., 1:], batch)


def _optimise(
    loss: Callable[[Batch], torch.Tensor],
    module: torch.nn.Module,
    rate: float,
    batches: Batches,
    steps: int,
    advance: Callable[[], None],
) -> None:
    optimiser = torch.optim.AdamW(module.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.15)
    module.train()
    for _ in range(steps):
        optimiser.zero_grad()
        loss(batches.draw(N_STREAMS)).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        advance()
    module.eval()


def _create(batches: Batches, n_classes: int) -> WLstmA:
    network = WLstmA(N_FEATURES, 1 + n_classes)
    frames = batches.draw(8 * N_STREAMS).features.flatten(0, 1)
    network.mean.copy_(frames.mean(dim=0))
    network.scale.copy_(1 / (frames.std(dim=0) + 1e-3))
    network.scale[PLACE] = 0
    # Neighbouring bands all but repeat each other. Phi starts by evening that out, which lets the
    # LSTM see the small differences between them that tell speeds apart.
    values, vectors = torch.linalg.eigh(torch.cov(network.weigh(frames).detach().T))
    network.phi.data = vectors * (values.clamp(min=0) + 0.1).rsqrt() @ vectors.T
    return network


def _adapt(start: WLstmA, n_classes: int) -> WLstmA:
    """A copy with new classes. It keeps what it knows of completeness and of no gesture."""
    network = copy.deepcopy(start)
    network.head = torch.nn.Linear(N_UNITS, 1 + n_classes)
    network.head.weight.data[:2] = start.head.weight.data[:2]
    network.head.bias.data[:2] = start.head.bias.data[:2]
    return network


def _read_place(network: WLstmA, clips: Sequence[Clip]) -> None:
    """Let the network read the place features that the examples' link has."""
    views = [clip.views[0] for clip in clips]
    actions = [it.features[it.action[0] : it.action[1] + 1, PLACE] for it in views if it.action]
    place = torch.from_numpy(np.concatenate(actions))
    if not network.scale[PLACE].any():
        network.phi.data[:, PLACE] = torch.eye(N_FEATURES)[:, PLACE]
    network.mean[PLACE] = place.mean(dim=0)
    network.scale[PLACE] = place.any(dim=0) / (place.std(dim=0) + 0.05)


def _class_loss(logits: torch.Tensor, batch: Batch) -> torch.Tensor:
    errors = functional.cross_entropy(
        logits.transpose(1, 2), batch.classes, reduction="none", label_smoothing=0.03
    )
    # Decisions that call for an event are few, so they weigh as much as all others together.
    gesture = batch.classes > 0
    own = errors[gesture].sum() / gesture.sum().clamp(min=1)
    return own + 0.7 * errors[batch.classes == 0].mean()
