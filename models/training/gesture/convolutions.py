"""A small convolutional network, which votes beside the W-LSTM+A in a model for strangers.

From few people, convolutions over time learn a gesture's shape better than an LSTM does.
"""

from typing import Final

import torch
from torch import Tensor, nn

from ...frontend.frames import FRAMES_PER_DECISION
from ...gesture.features import PLACE

_WIDTH: Final = 64
_POOLED_STEPS: Final = 20
_BLANK_STEPS: Final = 10  # before a stream, as the window of a model that has just woken has them
_N_READ: Final = PLACE.start


class Convolutions(nn.Module):
    """Causal convolutions over standardised frames, [batch, frame, feature]."""

    def __init__(self, n_classes: int, phi: Tensor) -> None:
        super().__init__()
        self.phi = nn.Parameter(phi.detach()[:_N_READ, :_N_READ].clone())
        shapes = [(_N_READ, 6, FRAMES_PER_DECISION, 1), *((_WIDTH, 4, 1, n) for n in (1, 2, 3))]
        self.layers = nn.ModuleList(
            nn.Sequential(
                nn.ConstantPad1d((dilation * (size - 1) + 1 - stride, 0), 0.0),
                nn.Conv1d(n_inputs, _WIDTH, size, stride, dilation=dilation, bias=False),
                nn.BatchNorm1d(_WIDTH),
                nn.ReLU(),
            )
            for n_inputs, size, stride, dilation in shapes
        )
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * _WIDTH, n_classes))

    def forward(self, frames: Tensor) -> Tensor:
        """Class logits for every decision, [batch, step, class]."""
        now = self._respond(
            nn.functional.pad(frames, (0, 0, _BLANK_STEPS * FRAMES_PER_DECISION, 0))
        )
        padded = nn.functional.pad(now, (_POOLED_STEPS - 1, 0), "replicate")
        lately = padded.unfold(2, _POOLED_STEPS, 1)[:, :, _BLANK_STEPS:]
        return self._classify(lately.transpose(1, 2))

    def at_end(self, windows: Tensor) -> Tensor:
        """Class logits for the last decision, [batch, class]."""
        return self._classify(self._respond(windows)[..., -_POOLED_STEPS:])

    def _respond(self, frames: Tensor) -> Tensor:
        first, *later = self.layers
        responses: Tensor = first((frames[..., :_N_READ] @ self.phi.T).transpose(1, 2))
        for layer in later:
            responses = responses + layer(responses)
        return responses

    def _classify(self, lately: Tensor) -> Tensor:
        """From the latest responses, [..., channel, step]."""
        logits: Tensor = self.head(torch.cat([lately.mean(dim=-1), lately.max(dim=-1).values], -1))
        return logits
