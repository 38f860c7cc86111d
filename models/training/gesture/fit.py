"""The training loop."""

import copy
import math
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
from .teacher import Teacher

N_STREAMS: Final = 32
_TEACHER_RATE: Final = 1e-2
_SOFTENING: Final = 2.0  # shows the network which classes the teachers find alike
_OWN_SHARE: Final = 0.3  # of the labels, beside the teachers' teacher_logits


@dataclass(frozen=True)
class Recipe:
    """How hard to train."""

    steps: int
    learning_rate: float
    variety: float  # 1 prepares for other people and rooms
    n_varied: int  # views of each clip besides the recorded one
    n_scenes: int  # rooms in which each everyday scene is simulated
    n_teachers: int

    @property
    def teacher_steps(self) -> int:
        """How long the teachers train, before the network does."""
        return self.steps // 2 if self.n_teachers else 0

    def steps_for(self, n_classes: int) -> int:
        """More classes need more steps."""
        return round(self.steps * math.sqrt(max(n_classes / 7, 1)))


FROM_SCRATCH: Final = Recipe(
    steps=2300, learning_rate=6e-3, variety=0.8, n_varied=2, n_scenes=40, n_teachers=2
)
TEACHING: Final = Recipe(
    steps=400, learning_rate=3e-3, variety=0.4, n_varied=4, n_scenes=8, n_teachers=0
)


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
    teachers = [Teacher(network, len(classes)) for _ in range(recipe.n_teachers)]
    if teachers:

        def teachers_loss(batch: Batch) -> torch.Tensor:
            return torch.stack(
                [_class_loss(teacher(batch.features), batch) for teacher in teachers]
            ).sum()

        _optimise(
            teachers_loss,
            torch.nn.ModuleList(teachers),
            _TEACHER_RATE,
            batches,
            recipe.teacher_steps,
            advance,
        )

    def loss(batch: Batch) -> torch.Tensor:
        logits = network(batch.features)
        known = batch.complete != IGNORE
        total = 2 * functional.binary_cross_entropy_with_logits(
            logits[..., 0][known], batch.complete[known]
        )
        if not teachers:
            return total + _class_loss(logits[..., 1:], batch)
        with torch.no_grad():
            teacher_logits = torch.stack([teacher(batch.features) for teacher in teachers]).mean(
                dim=0
            )
        distillation = functional.cross_entropy(
            (logits[..., 1:] / _SOFTENING).transpose(1, 2),
            (teacher_logits / _SOFTENING).softmax(dim=2).transpose(1, 2),
            reduction="none",
        )
        own = _OWN_SHARE * _class_loss(logits[..., 1:], batch)
        return total + own + _SOFTENING**2 * _balanced(distillation, batch)

    _optimise(loss, network, recipe.learning_rate, batches, recipe.steps, advance)
    return network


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


def _class_loss(logits: torch.Tensor, batch: Batch) -> torch.Tensor:
    errors = functional.cross_entropy(
        logits.transpose(1, 2), batch.classes, reduction="none", label_smoothing=0.03
    )
    return _balanced(errors, batch)


def _balanced(errors: torch.Tensor, batch: Batch) -> torch.Tensor:
    """Decisions that call for an event are few, so they weigh as much as all others together."""
    gesture = batch.classes > 0
    return (
        errors[gesture].sum() / gesture.sum().clamp(min=1) + 0.7 * errors[batch.classes == 0].mean()
    )
