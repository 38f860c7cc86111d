"""The training loop."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np
import torch
from torch.nn import functional

from ...gesture.features import N_FEATURES
from .batches import IGNORE, Batch, Batches
from .clips import Clip
from .network import N_UNITS, WLstmA

N_STREAMS: Final = 32


@dataclass(frozen=True)
class Recipe:
    """How hard to train."""

    steps: int
    learning_rate: float
    variety: float  # 1 prepares for other people and rooms
    n_varied: int  # views of each clip besides the recorded one
    n_scenes: int  # rooms in which each everyday scene is simulated

    def steps_for(self, n_classes: int) -> int:
        """More classes need more steps."""
        return round(self.steps * max(n_classes / 7, 1) ** 0.5)


FROM_SCRATCH: Final = Recipe(steps=3000, learning_rate=6e-3, variety=1.0, n_varied=2, n_scenes=12)
TEACHING: Final = Recipe(steps=400, learning_rate=3e-3, variety=0.6, n_varied=4, n_scenes=6)


def fit(
    clips: Sequence[Clip],
    classes: Sequence[str],
    recipe: Recipe,
    start: WLstmA | None,
    seed: int,
    advance: Callable[[], None],
) -> WLstmA:
    """Train a network for `classes`, of which the first is no gesture, afresh or from `start`."""
    torch.manual_seed(seed)
    batches = Batches(clips, classes, recipe.variety, np.random.default_rng(seed))
    network = _adapt(start, len(classes)) if start else _create(batches, len(classes))
    head = list(network.head.parameters())
    body = [p for name, p in network.named_parameters() if not name.startswith("head")]
    optimiser = torch.optim.AdamW([{"params": body}, {"params": head}], weight_decay=0.05)
    rates = [recipe.learning_rate, recipe.learning_rate * (5 if start else 1)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rates, recipe.steps, pct_start=0.15)
    network.train()
    for _ in range(recipe.steps):
        batch = batches.draw(N_STREAMS)
        optimiser.zero_grad()
        _loss(network(batch.features), batch).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        advance()
    return network.eval()


def _create(batches: Batches, n_classes: int) -> WLstmA:
    network = WLstmA(N_FEATURES, 1 + n_classes)
    frames = batches.draw(8 * N_STREAMS).features.flatten(0, 1)
    network.mean.copy_(frames.mean(dim=0))
    network.deviation.copy_(frames.std(dim=0) + 1e-3)
    # Neighbouring bins all but repeat each other. Phi starts by evening that out, which lets the
    # LSTM see the small differences between bins that tell speeds apart.
    values, vectors = torch.linalg.eigh(torch.cov(network.weigh(frames).detach().T))
    network.phi.data = vectors * (values.clamp(min=0) + 0.3).rsqrt() @ vectors.T
    return network


def _adapt(start: WLstmA, n_classes: int) -> WLstmA:
    """A copy with new classes. It keeps what it knows of completeness and of no gesture."""
    network = copy.deepcopy(start)
    network.head = torch.nn.Linear(N_UNITS, 1 + n_classes)
    network.head.weight.data[:2] = start.head.weight.data[:2]
    network.head.bias.data[:2] = start.head.bias.data[:2]
    return network


def _loss(logits: torch.Tensor, batch: Batch) -> torch.Tensor:
    """Frames that call for an event are few, so they weigh as much as all others together."""
    errors = functional.cross_entropy(
        logits[..., 1:].transpose(1, 2), batch.classes, reduction="none", label_smoothing=0.03
    )
    gesture, background = batch.classes > 0, batch.classes == 0
    loss = errors[gesture].sum() / gesture.sum().clamp(min=1) + 0.7 * errors[background].mean()
    known = batch.complete != IGNORE
    return loss + 2 * functional.binary_cross_entropy_with_logits(
        logits[..., 0][known], batch.complete[known]
    )
