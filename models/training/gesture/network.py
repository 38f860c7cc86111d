"""W-LSTM+A: a feature-weighting matrix, an LSTM, and attention over time."""

from typing import Final

import torch
from torch import Tensor, nn

from ...frontend.v1 import FRAMES_PER_DECISION

N_UNITS: Final = 128
MEMORY_STEPS: Final = 28  # attention looks this far back: 7 s
_N_SCORE_UNITS: Final = 32
_NEVER: Final = -1e4


class WLstmA(nn.Module):
    """The network, with an output for every step so that one pass trains on a whole stream.

    A step reads the frames of one decision. Attention over a sliding window cannot know which
    step is the newest, so its scores get a learned term for age. `weighting` and `attention`
    switch parts off, for the paper's comparison.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(
        self,
        n_features: int,
        n_outputs: int,
        *,
        frames_per_step: int = FRAMES_PER_DECISION,
        weighting: bool = True,
        attention: bool = True,
    ) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(n_features))
        self.register_buffer("deviation", torch.ones(n_features))
        self.phi = nn.Parameter(torch.eye(n_features), requires_grad=weighting)
        self.lstm = nn.LSTM(frames_per_step * n_features, N_UNITS, batch_first=True)
        self.score = nn.Sequential(
            nn.Linear(N_UNITS, _N_SCORE_UNITS), nn.Tanh(), nn.Linear(_N_SCORE_UNITS, 1, bias=False)
        )
        self.age_score = nn.Parameter(-(2 * torch.arange(MEMORY_STEPS)).log1p())
        self.input_dropout, self.dropout = nn.Dropout(0.1), nn.Dropout(0.2)
        self.head = nn.Linear(N_UNITS, n_outputs)
        self.attention = attention
        with torch.no_grad():
            self.get_parameter("lstm.bias_hh_l0")[N_UNITS : 2 * N_UNITS] = 2  # start remembering

    def weigh(self, frames: Tensor) -> Tensor:
        """Standardise frames, [..., feature], and give z = Phi x."""
        return (frames - self.mean) / self.deviation @ self.phi.T

    def summarise(self, frames: Tensor) -> Tensor:
        """What each step's past holds, [batch, step, unit], from [batch, frame, feature]."""
        weighted = self.input_dropout(self.weigh(frames))
        states: Tensor = self.lstm(weighted.reshape(len(frames), -1, self.lstm.input_size))[0]
        if not self.attention:
            return states
        order = torch.arange(states.shape[1])
        age = order[:, None] - order
        within = (age >= 0) & (age < MEMORY_STEPS)
        bias = torch.where(within, self.age_score[age.clamp(0, MEMORY_STEPS - 1)], _NEVER)
        scores: Tensor = self.score(states).transpose(1, 2) + bias
        return scores.softmax(dim=2) @ states

    def forward(self, frames: Tensor) -> Tensor:
        """Logits, [batch, step, output]."""
        logits: Tensor = self.head(self.dropout(self.summarise(frames)))
        return logits


class Streaming(nn.Module):
    """The trained network as it is exported: one step a call, with its state passed round.

    The network's first output says whether a gesture is complete, and the rest are classes. Of
    those, only the `published` come out.
    """

    def __init__(self, network: WLstmA, published: list[int], temperature: float) -> None:
        super().__init__()
        self.network, self.published, self.temperature = network, published, temperature

    @staticmethod
    def blank_state() -> dict[str, Tensor]:
        """The state before the first frame."""
        return {
            "hidden": torch.zeros(1, 1, N_UNITS),
            "cell": torch.zeros(1, 1, N_UNITS),
            "memory": torch.zeros(MEMORY_STEPS, N_UNITS),
            "scores": torch.zeros(MEMORY_STEPS),
            "filled": torch.zeros(MEMORY_STEPS),
        }

    def forward(
        self,
        frames: Tensor,
        hidden: Tensor,
        cell: Tensor,
        memory: Tensor,
        scores: Tensor,
        filled: Tensor,
    ) -> tuple[Tensor, ...]:
        """The published probabilities and the completeness, then the state."""
        network = self.network
        weighted = network.weigh(frames).reshape(1, 1, -1)
        states, (hidden, cell) = network.lstm(weighted, (hidden, cell))
        memory = torch.cat([memory[1:], states[0]])
        scores = torch.cat([scores[1:], network.score(states[0])[:, 0]])
        filled = torch.cat([filled[1:], torch.ones(1)])
        weights = (scores + network.age_score.flip(0) + (1 - filled) * _NEVER).softmax(dim=0)
        logits = network.head(weights[None] @ memory)[0]
        probabilities = (logits[1:] / self.temperature).softmax(dim=0)[self.published]
        return probabilities, logits[:1].sigmoid(), hidden, cell, memory, scores, filled
