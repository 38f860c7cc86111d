"""Fits a network to feature maps, and searches for its training settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final, NamedTuple

import optuna
import torch
from torch import Tensor, nn

from ...gait.features import N_INPUTS, N_ROWS, ROWS

_IS_DEPTH: Final = torch.arange(N_INPUTS) % N_ROWS == ROWS.index("depth")
_DEPTH_JITTER_DB: Final = 2.0  # the same motion, nearer to the link or further from it
_NOISE: Final = 0.3  # in deviations of each input
_CHUNK: Final = 512


class Samples(NamedTuple):
    """Inputs with the classes that each may be; a label can leave several open."""

    inputs: Tensor  # [sample, input]
    allowed: Tensor  # [sample, class], bool
    weights: Tensor  # [sample], how often each is to be drawn

    def draw(self, n_samples: int) -> "Samples":
        """A random choice by weight, in which all weigh alike."""
        chosen = torch.multinomial(self.weights, n_samples, replacement=True)
        return Samples(self.inputs[chosen], self.allowed[chosen], torch.ones(n_samples))


@dataclass(frozen=True)
class Settings:
    """How a network is trained."""

    learning_rate: float = 2e-3
    momentum: float = 0.9  # Adam's first beta
    batch_size: int = 256
    dropout: float = 0.1


class Standardise(nn.Module):
    """Takes the training set's mean from each input, and divides by its deviation."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, inputs: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", inputs.mean(dim=0))
        self.register_buffer("deviation", inputs.std(dim=0).clamp(min=1e-2))

    def forward(self, inputs: Tensor) -> Tensor:
        """The standardised inputs."""
        return (inputs - self.mean) / self.deviation

    def jittered(self, feature_maps: Tensor) -> Tensor:
        """Standardised feature maps, each as it might have come out in another room."""
        shift_db = _DEPTH_JITTER_DB * torch.randn(len(feature_maps), 1) * _IS_DEPTH
        return self.forward(feature_maps + shift_db) + _NOISE * torch.randn_like(feature_maps)


def loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """Cross-entropy against the sum of the allowed classes."""
    among_allowed = logits.masked_fill(~allowed, -torch.inf).logsumexp(dim=1)
    return (logits.logsumexp(dim=1) - among_allowed).mean()


def fit(
    network: nn.Module,
    samples: Samples,
    prepare: Callable[[Tensor], Tensor],
    settings: Settings,
    n_draws: int,
    advance: Callable[[int], None] = lambda _: None,
) -> None:
    """Train on `n_draws` samples, passed through `prepare`, and leave the network in eval mode."""
    n_steps = max(n_draws // settings.batch_size, 4)
    optimiser = torch.optim.AdamW(
        network.parameters(), betas=(settings.momentum, 0.99), weight_decay=0.1, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, settings.learning_rate, n_steps, pct_start=0.1, cycle_momentum=False
    )
    order = torch.multinomial(samples.weights, n_steps * settings.batch_size, replacement=True)
    network.train()
    for batch in order.view(n_steps, -1):
        optimiser.zero_grad()
        torch.autograd.backward(
            loss(network(prepare(samples.inputs[batch])), samples.allowed[batch])
        )
        optimiser.step()
        schedule.step()
        advance(len(batch))
    network.eval()


def outputs(function: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
    """A function of many inputs, in chunks that fit the processor's cache."""
    with torch.no_grad():
        return torch.cat([function(chunk) for chunk in torch.split(inputs, _CHUNK)])


def search(held_back_loss: Callable[[Settings], float], n_trials: int, seed: int) -> Settings:
    """The settings with the least loss, by Bayesian search from the default ones."""

    def objective(trial: optuna.Trial) -> float:
        return held_back_loss(
            Settings(
                trial.suggest_float("learning_rate", 2e-4, 1e-2, log=True),
                trial.suggest_float("momentum", 0.7, 0.97),
                trial.suggest_int("batch_size", 64, 512, step=64),
                trial.suggest_float("dropout", 0.0, 0.4),
            )
        )

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(n_startup_trials=4, seed=seed))
    study.enqueue_trial(vars(Settings()))
    study.optimize(objective, n_trials)
    return Settings(**study.best_params)
