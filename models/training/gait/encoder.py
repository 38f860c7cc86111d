"""The learned summary of the last 16 s: the 200 values that E3-ST and PD-RAN2 read.

Four small causal networks of dilated convolutions give 50 values each. Each has a head of its
own, and the mean of the heads teaches the large networks.
"""

from collections.abc import Callable
from typing import Final

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...frontend.frames import FRAMES_PER_DECISION
from ...gait.activities import ACTIVITIES
from ...gait.features import N_FEATURES
from .fit import Samples, Settings, descend
from .tape import Runs, Tape

N_MEMBERS: Final = 4
N_INPUTS: Final = 200
RUNS_PER_BATCH: Final = 32
_N_LAYERS: Final = 5  # each doubles the reach
_DROPOUT: Final = 0.1
_SETTINGS: Final = Settings(learning_rate=4e-3)
_LABEL_SHARE: Final = 0.2  # of the large networks' targets; the rest is the heads' opinion


class Encoder(nn.Module):
    """[decision, frame, feature] in, [decision, input] out."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv1d(N_FEATURES, N_INPUTS, 2 * FRAMES_PER_DECISION, FRAMES_PER_DECISION)
        self.layers = nn.ModuleList(
            nn.Conv1d(N_INPUTS, N_INPUTS, 3, groups=N_MEMBERS) for _ in range(_N_LAYERS)
        )
        self.heads = nn.Conv1d(N_INPUTS, N_MEMBERS * len(ACTIVITIES), 1, groups=N_MEMBERS)

    def forward(self, rows: Tensor) -> Tensor:
        """The summary of each history. A stride skips what only other decisions would need."""
        values = self.first(rows.transpose(1, 2)).relu()
        for weight, bias in self._kernels():
            change = functional.conv1d(values, weight, bias, stride=2, groups=N_MEMBERS)
            values = values[..., 2::2] + change.relu()
        summary: Tensor = values[..., 0]
        return summary

    def along(self, rows: Tensor) -> Tensor:
        """The same for every decision of some runs, [run, input, decision]."""
        values: Tensor = self.first(rows.transpose(1, 2)).relu()
        for depth, (weight, bias) in enumerate(self._kernels()):
            dropped = functional.dropout1d(values, _DROPOUT, self.training)
            change = functional.conv1d(dropped, weight, bias, dilation=2**depth, groups=N_MEMBERS)
            values = values[..., 2 * 2**depth :] + change.relu()
        return values

    def opinions(self, summaries: Tensor) -> Tensor:
        """Each member's logits, [run, decision, member, class], from [run, input, decision]."""
        logits: Tensor = self.heads(functional.dropout1d(summaries, _DROPOUT, self.training))
        return logits.transpose(1, 2).reshape(logits.shape[0], -1, N_MEMBERS, len(ACTIVITIES))

    def teach(self, runs: Runs) -> Samples:
        """The summaries of the decisions that count, with targets for the large networks."""
        with torch.no_grad():
            summaries, counts = self.along(runs.rows), runs.weights > 0
            opinion = self.opinions(summaries).mean(dim=2)[counts]
        allowed = runs.allowed[counts]
        labelled = opinion.masked_fill(~allowed, -torch.inf).softmax(dim=1)
        targets = opinion.softmax(dim=1).lerp(labelled, _LABEL_SHARE)
        return Samples(summaries.transpose(1, 2)[counts], targets, allowed, runs.weights[counts])

    def _kernels(self) -> list[tuple[Tensor, Tensor]]:
        return [
            (layer.get_parameter("weight"), layer.get_parameter("bias")) for layer in self.layers
        ]


class Heads(nn.Module):
    """The mean of an encoder's own heads, as a classifier of summaries."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, summaries: Tensor) -> Tensor:
        """Logits, [decision, class]."""
        return self.encoder.opinions(summaries[:, :, None]).mean(dim=2)[:, 0]


def train_encoder(tape: Tape, n_steps: int, advance: Callable[[], None] = lambda: None) -> Encoder:
    """Each member learns the sum of the probabilities of the allowed classes."""
    encoder = Encoder()

    def batch_loss(_step: int) -> Tensor:
        rows, allowed, weights = tape.draw(RUNS_PER_BATCH)
        logits = encoder.opinions(encoder.along(rows))
        among_allowed = logits.masked_fill(~allowed[:, :, None], -torch.inf).logsumexp(dim=3)
        advance()
        return ((logits.logsumexp(dim=3) - among_allowed).mean(dim=2) * weights).mean()

    descend(encoder, batch_loss, n_steps, _SETTINGS)
    return encoder
