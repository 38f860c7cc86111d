"""The W-LSTM+A paper's comparison of four networks, on the data set that it appears to use.

CSV is UCI's "Indoor User Movement Prediction from RSS data" as one table, with the columns
sequence, label, step and rss1 to rss4. Each seed draws new random halves to train and test on.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from csid.models.training.gesture.network import WLstmA

N_SEEDS: Final = 5
N_STEPS: Final = 28  # as far as attention reaches
POOLED: Final = 3  # samples averaged into a step, so that nearly every sequence fits whole


class Settings(NamedTuple):
    """How to train."""

    learning_rate: float
    batch: int
    epochs: int
    noise: float  # added to training inputs, and as an offset to each of their channels


SETTINGS: Final = {
    "The paper's settings": Settings(1e-4, 128, 200, 0),
    "Ours": Settings(3e-3, 32, 60, 0.1),
}


class Recurrent(WLstmA):
    """csid's network, read at the last step."""

    def forward(self, frames: Tensor) -> Tensor:
        """Logits, [sequence, class]."""
        return super().forward(frames)[:, -1]


def cnn() -> nn.Module:
    """One layer of 64 filters, and 2x2 pooling."""
    return nn.Sequential(
        nn.Unflatten(1, (1, N_STEPS)),
        nn.Conv2d(1, 64, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(64 * N_STEPS, 2),
    )


NETWORKS: Final[dict[str, Callable[[], nn.Module]]] = {
    "CNN": cnn,
    "LSTM": lambda: Recurrent(4, 2, frames_per_step=1, weighting=False, attention=False),
    "LSTM+A": lambda: Recurrent(4, 2, frames_per_step=1, weighting=False),
    "W-LSTM+A": lambda: Recurrent(4, 2, frames_per_step=1),
}


def load(path: Path) -> tuple[Tensor, Tensor]:
    """Sequences as [sequence, step, channel], and whether each changes room."""
    table = np.genfromtxt(path, delimiter=",", names=True)
    sequences, labels = [], []
    for number in np.unique(table["sequence"]):
        rows = np.sort(table[table["sequence"] == number], order="step")[-N_STEPS * POOLED :]
        values = np.column_stack([rows[f"rss{channel}"] for channel in (1, 2, 3, 4)])
        padded = np.pad(values, ((N_STEPS * POOLED - len(values), 0), (0, 0)))
        sequences.append(padded.reshape(N_STEPS, POOLED, -1).mean(axis=1))
        labels.append(int(rows["label"][0] > 0))
    return torch.tensor(np.array(sequences), dtype=torch.float32), torch.tensor(labels)


def accuracy(name: str, settings: Settings, seed: int, inputs: Tensor, labels: Tensor) -> float:
    """Train on one random half and score on the other."""
    torch.manual_seed(seed)
    train, test = torch.randperm(len(inputs)).chunk(2)
    network = NETWORKS[name]()
    optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate)
    if settings.noise:
        inputs = (inputs - inputs[train].mean((0, 1))) / inputs[train].std((0, 1))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, settings.epochs)
    for _ in range(settings.epochs):
        for batch in train[torch.randperm(len(train))].split(settings.batch):
            clean = inputs[batch]
            noise = torch.randn_like(clean) + torch.randn_like(clean[:, :1])
            loss = nn.functional.cross_entropy(
                network(clean + settings.noise * noise), labels[batch]
            )
            if name == "CNN":
                loss = loss + 0.01 * network[1].weight.square().sum()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        if settings.noise:
            schedule.step()
    return float((network.eval()(inputs[test]).argmax(dim=1) == labels[test]).float().mean())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    data = load(parser.parse_args().csv)
    torch.set_num_threads(1)
    print(f"| Network | {' | '.join(SETTINGS)} |\n|---|---|---|")
    for network_name in NETWORKS:
        scores = [
            [100 * accuracy(network_name, settings, seed, *data) for seed in range(N_SEEDS)]
            for settings in SETTINGS.values()
        ]
        cells = [f"{np.mean(each):.1f}% ± {np.std(each, ddof=1):.1f}" for each in scores]
        print(f"| {network_name} | {' | '.join(cells)} |", flush=True)
