"""A network that exists only during training, for the W-LSTM+A to learn from.

From few people, convolutions over time learn a gesture's shape better than an LSTM does. The LSTM
gains part of that by imitating them.
"""

import copy
from typing import Final

import torch
from torch import Tensor, nn

from ...frontend.v1 import FRAMES_PER_DECISION
from .network import WLstmA

_WIDTH: Final = 56
_POOLED_STEPS: Final = 16


class Teacher(nn.Module):
    """Causal convolutions over the same weighted frames that `student` reads."""

    def __init__(self, student: WLstmA, n_classes: int) -> None:
        super().__init__()
        self.mean, self.deviation = student.mean, student.deviation
        self.phi = copy.deepcopy(student.phi)
        layers: list[nn.Module] = []
        shapes = [(len(self.phi), 6, FRAMES_PER_DECISION, 1), (_WIDTH, 4, 1, 1)]
        for n_inputs, size, stride, dilation in [*shapes, (_WIDTH, 4, 1, 2), (_WIDTH, 4, 1, 3)]:
            layers += [
                nn.ConstantPad1d((dilation * (size - 1) + 1 - stride, 0), 0.0),
                nn.Conv1d(n_inputs, _WIDTH, size, stride, dilation=dilation, bias=False),
                nn.BatchNorm1d(_WIDTH),
                nn.ReLU(),
            ]
        self.layers = nn.Sequential(*layers)
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * _WIDTH, n_classes))

    def forward(self, frames: Tensor) -> Tensor:
        """Class logits, [batch, step, class], from [batch, frame, feature]."""
        now = self.layers(((frames - self.mean) / self.deviation @ self.phi.T).transpose(1, 2))
        padded = nn.functional.pad(now, (_POOLED_STEPS - 1, 0))
        lately = nn.functional.max_pool1d(padded, _POOLED_STEPS, stride=1)
        logits: Tensor = self.head(torch.cat([now, lately], dim=1).transpose(1, 2))
        return logits
