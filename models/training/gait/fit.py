"""Fits a network, and searches for its training settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final, NamedTuple

import optuna
import torch
from torch import Tensor, nn

_CHUNK: Final = 512


class Samples(NamedTuple):
    """Inputs with their targets."""

    inputs: Tensor  # [sample, input]
    targets: Tensor  # [sample, class], probabilities
    allowed: Tensor  # [sample, class], bool: what the label leaves open
    weights: Tensor  # [sample], how often each is to be drawn

    def draw(self, n_samples: int) -> "Samples":
        """A random choice by weight, in which all weigh alike."""
        at = torch.multinomial(self.weights, n_samples, replacement=True)
        return Samples(self.inputs[at], self.targets[at], self.allowed[at], torch.ones(n_samples))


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


def optimise(
    network: nn.Module, batch_loss: Callable[[int], Tensor], n_steps: int, settings: Settings
) -> None:
    """Minimise a loss by AdamW, and leave the network in eval mode."""
    optimiser = torch.optim.AdamW(
        network.parameters(), betas=(settings.momentum, 0.99), weight_decay=0.1, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, settings.learning_rate, n_steps, pct_start=0.15, cycle_momentum=False
    )
    network.train()
    for step in range(n_steps):
        optimiser.zero_grad()
        torch.autograd.backward(batch_loss(step))
        optimiser.step()
        schedule.step()
    network.eval()


def fit(
    network: nn.Module,
    samples: Samples,
    settings: Settings,
    n_draws: int,
    advance: Callable[[int], None] = lambda _: None,
) -> None:
    """Train on `n_draws` of the samples."""
    n_steps = max(n_draws // settings.batch_size, 4)
    order = torch.multinomial(samples.weights, n_steps * settings.batch_size, replacement=True)

    def batch_loss(step: int) -> Tensor:
        batch = order.view(n_steps, -1)[step]
        advance(len(batch))
        return nn.functional.cross_entropy(network(samples.inputs[batch]), samples.targets[batch])

    optimise(network, batch_loss, n_steps, settings)


def loss(network: nn.Module, samples: Samples) -> float:
    """The cross-entropy against the targets."""
    return float(nn.functional.cross_entropy(outputs(network, samples.inputs), samples.targets))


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
