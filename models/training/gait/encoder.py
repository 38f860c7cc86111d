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
from ...gait.detector import INPUTS
from ...gait.features import HISTORY_FRAMES, N_FEATURES
from .fit import Samples, Settings, optimise
from .tape import Runs, Tape

N_MEMBERS: Final = 4
N_INPUTS: Final = 200
RUNS_PER_BATCH: Final = 32
_REACHES: Final = [2, 4, 8, 16, 32]  # decisions that each layer looks back
_DROPOUT: Final = 0.1
_SETTINGS: Final = Settings(learning_rate=4e-3)
_LABEL_SHARE: Final = 0.2  # of the large networks' targets; the rest is the heads' own


class Encoder(nn.Module):
    """Frames in, a summary for each decision out."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv1d(N_FEATURES, N_INPUTS, 2 * FRAMES_PER_DECISION, FRAMES_PER_DECISION)
        self.layers = nn.ModuleList(
            nn.Conv1d(N_INPUTS, N_INPUTS, 3, dilation=reach // 2, groups=N_MEMBERS)
            for reach in _REACHES
        )
        self.heads = nn.Conv1d(N_INPUTS, N_MEMBERS * len(ACTIVITIES), 1, groups=N_MEMBERS)

    def forward(self, rows: Tensor) -> Tensor:
        """[run, input, decision] from [run, frame, feature], which begin with a history."""
        values: Tensor = self.first(rows.transpose(1, 2)).relu()
        for layer, reach in zip(self.layers, _REACHES, strict=True):
            change = layer(functional.dropout1d(values, _DROPOUT, self.training))
            values = values[..., reach:] + change.relu()
        return values

    def carry_on(self, rows: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The same for one stream, whose history is each layer's `memory`; and the next memory.

        A blank decision is added and dropped, since onnxruntime rounds a lone one differently.
        """
        values = self.first(functional.pad(rows.T[None], (0, FRAMES_PER_DECISION))).relu()
        kept = []
        for layer, before in zip(self.layers, torch.split(memory, _REACHES, 2), strict=True):
            joined = torch.cat([before, values], dim=2)
            kept.append(joined[..., -1 - int(before.shape[2]) : -1])
            values = values + layer(joined).relu()
        return values[0, :, :-1].T, torch.cat(kept, dim=2)

    def member_logits(self, summaries: Tensor) -> Tensor:
        """Each member's logits, [run, decision, member, class], from [run, input, decision]."""
        logits: Tensor = self.heads(functional.dropout1d(summaries, _DROPOUT, self.training))
        return logits.transpose(1, 2).reshape(logits.shape[0], -1, N_MEMBERS, len(ACTIVITIES))

    def distillation_samples(self, runs: Runs) -> Samples:
        """The summaries of the decisions that count, with targets for the large networks."""
        with torch.no_grad():
            summaries, counts = self(runs.rows), runs.weights > 0
            logits = self.member_logits(summaries).mean(dim=2)[counts]
        allowed = runs.allowed[counts]
        labelled = logits.masked_fill(~allowed, -torch.inf).softmax(dim=1)
        targets = logits.softmax(dim=1).lerp(labelled, _LABEL_SHARE)
        return Samples(summaries.transpose(1, 2)[counts], targets, allowed, runs.weights[counts])


class Streaming(nn.Module):
    """An encoder and a classifier of its summaries, as `GaitDetector` runs them."""

    def __init__(self, encoder: Encoder, classifier: nn.Module) -> None:
        super().__init__()
        self.encoder, self.classifier = encoder, classifier

    def forward(self, rows: Tensor, memory: Tensor, asked: Tensor) -> tuple[Tensor, Tensor]:
        """Probabilities for the decisions that are asked about, and the next memory."""
        summaries, memory = self.encoder.carry_on(rows, memory)
        return self.classifier(summaries[asked]).softmax(dim=1), memory

    @staticmethod
    def inputs(histories: Tensor) -> dict[str, Tensor]:
        """Those that ask about the end of each of some histories, [history, frame, feature]."""
        n_decisions = HISTORY_FRAMES // FRAMES_PER_DECISION
        asked = n_decisions * torch.arange(1, len(histories) + 1) - 2
        values = histories.flatten(0, 1), torch.zeros(1, N_INPUTS, sum(_REACHES)), asked
        return dict(zip(INPUTS, values, strict=True))


def train_encoder(tape: Tape, n_steps: int, advance: Callable[[], None] = lambda: None) -> Encoder:
    """Each member learns the sum of the probabilities of the allowed classes."""
    encoder = Encoder()

    def batch_loss(_step: int) -> Tensor:
        rows, allowed, weights = tape.draw(RUNS_PER_BATCH)
        logits = encoder.member_logits(encoder(rows))
        among_allowed = logits.masked_fill(~allowed[:, :, None], -torch.inf).logsumexp(dim=3)
        advance()
        return ((logits.logsumexp(dim=3) - among_allowed).mean(dim=2) * weights).mean()

    optimise(encoder, batch_loss, n_steps, _SETTINGS)
    return encoder
