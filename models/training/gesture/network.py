"""W-LSTM+A: a feature-weighting matrix, an LSTM, and attention over time."""

from typing import Final

import torch
from torch import Tensor, nn

from ...frontend.frames import FRAMES_PER_DECISION

N_UNITS: Final = 128
MEMORY_STEPS: Final = 28  # attention looks this far back: 7 s
_N_SCORE_UNITS: Final = 32
NEVER: Final = -1e4


class WLstmA(nn.Module):
    """The network, with an output for every step so that one pass trains on a whole stream.

    A step reads the frames of one decision. Attention over a sliding window cannot know which
    step is the newest, so its scores get a learned term for age. `weighting` and `attention`
    switch parts off, for the paper's comparison.
    """

    mean: Tensor
    scale: Tensor  # 1 / deviation, and 0 for a feature that is not read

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
        self.register_buffer("scale", torch.ones(n_features))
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

    def standardise(self, frames: Tensor) -> Tensor:
        """Frames, [..., feature], with zero mean and unit deviation."""
        return (frames - self.mean) * self.scale

    def weigh(self, frames: Tensor) -> Tensor:
        """Give z = Phi x, for the standardised frames x."""
        return self.standardise(frames) @ self.phi.T

    def summarise(self, frames: Tensor) -> Tensor:
        """What each step's past holds, [batch, step, unit], from [batch, frame, feature]."""
        weighted = self.input_dropout(self.weigh(frames))
        states: Tensor = self.lstm(weighted.reshape(len(frames), -1, self.lstm.input_size))[0]
        if not self.attention:
            return states
        order = torch.arange(states.shape[1])
        age = order[:, None] - order
        within = (age >= 0) & (age < MEMORY_STEPS)
        bias = torch.where(within, self.age_score[age.clamp(0, MEMORY_STEPS - 1)], NEVER)
        scores: Tensor = self.score(states).transpose(1, 2) + bias
        return scores.softmax(dim=2) @ states

    def forward(self, frames: Tensor) -> Tensor:
        """Logits, [batch, step, output]."""
        logits: Tensor = self.head(self.dropout(self.summarise(frames)))
        return logits
