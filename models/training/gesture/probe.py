"""A second classifier: random dilated convolutions, pooled, and ridge regression.

The idea is ROCKET's (Dempster et al. 2020). From few examples it makes other mistakes than the
LSTM does, so the two together make fewer.
"""

from typing import Final, NamedTuple, Self

import torch
from torch import Tensor, nn

from ...frontend.frames import FRAMES_PER_DECISION
from .batches import IGNORE, Batches
from .network import MEMORY_STEPS, WLstmA

_DILATIONS: Final = (1, 2, 3, 5)
_N_TAPS: Final = 5
_FEATURES_PER_KERNEL: Final = 4
_SPARE_FRAMES: Final = 10  # in a window, beside a long action
_SHARE_SCALE: Final = 3  # makes shares of time spread about as much as responses do
_N_STREAMS: Final = 128


class ProbeRecipe(NamedTuple):
    """How to fit a probe."""

    n_kernels: int  # of each dilation
    n_streams: int
    ridge: float  # for each stream
    weight: float  # the logit that it aims to give the right class, against 0 for the others


class Probe(nn.Module):
    """Scores windows of frames that are standardised as the network's are."""

    read: Tensor  # the features that it reads
    kernels: Tensor  # [dilation, kernel, feature, tap]
    levels: Tensor  # [kernel, 1]
    weights: Tensor  # [value, class]
    bias: Tensor
    n_frames: Tensor  # of a window

    def __init__(self, read: Tensor, n_classes: int, n_frames: int, n_kernels: int) -> None:
        super().__init__()
        shape = len(_DILATIONS), n_kernels, len(read)
        kernels = torch.randn(*shape, _N_TAPS)
        kernels *= torch.rand(*shape, 1) < _FEATURES_PER_KERNEL / len(read)
        kernels[:, ::2] -= kernels[:, ::2].mean(dim=3, keepdim=True)  # these see only change
        self.register_buffer("read", read)
        self.register_buffer("kernels", kernels / (kernels.norm(dim=(2, 3), keepdim=True) + 1e-6))
        self.register_buffer("levels", 0.5 * torch.randn(n_kernels, 1))
        self.register_buffer("weights", torch.zeros(3 * n_kernels * len(_DILATIONS), n_classes))
        self.register_buffer("bias", torch.zeros(n_classes))
        self.register_buffer("n_frames", torch.tensor(n_frames))

    @classmethod
    def fitted(cls, network: WLstmA, batches: Batches, recipe: ProbeRecipe) -> Self:
        """A probe for the classes of `network`, fitted to one decision of each of some streams."""
        n_classes = network.head.out_features - 1
        n_steps = (batches.action_frames + _SPARE_FRAMES + 1) // FRAMES_PER_DECISION
        n_frames = min(n_steps, MEMORY_STEPS) * FRAMES_PER_DECISION
        probe = cls(network.scale.nonzero()[:, 0], n_classes, n_frames, recipe.n_kernels)
        described, classes = [], []
        for _ in range(-(-recipe.n_streams // _N_STREAMS)):
            batch = batches.draw(_N_STREAMS)
            is_action = (batch.classes > 0).any(dim=1, keepdim=True)
            is_known = torch.where(is_action, batch.classes > 0, batch.classes != IGNORE)
            decisions = (is_known * torch.rand(is_known.shape)).argmax(dim=1)
            windows = probe.windows(network.standardise(batch.features), decisions)
            described.append(probe.describe(windows))
            classes.append(batch.classes[torch.arange(_N_STREAMS), decisions].clamp(min=0))
        values = torch.cat(described)
        targets = recipe.weight * torch.eye(n_classes)[torch.cat(classes)]
        mean, deviation = values.mean(dim=0), values.std(dim=0) + 1e-3
        values = (values - mean) / deviation
        gram = values.T @ values + recipe.ridge * len(values) * torch.eye(len(mean))
        probe.weights = torch.linalg.solve(gram, values.T @ targets) / deviation[:, None]
        probe.bias = targets.mean(dim=0) - mean @ probe.weights
        return probe

    def windows(self, frames: Tensor, decisions: Tensor) -> Tensor:
        """The window up to one decision of each stream. What lies before a stream's start is 0."""
        n_frames = int(self.n_frames)
        padded = nn.functional.pad(frames, (0, 0, n_frames, 0))
        rows = FRAMES_PER_DECISION * (decisions[:, None] + 1) + torch.arange(n_frames)
        return padded[torch.arange(len(frames))[:, None], rows]

    def describe(self, windows: Tensor) -> Tensor:
        """Each kernel's highest and lowest response, and how long it is high, [window, value]."""
        signals, parts = windows.index_select(2, self.read).transpose(1, 2), []
        for at, dilation in enumerate(_DILATIONS):
            response = torch.conv1d(
                signals, self.kernels[at], padding=dilation * (_N_TAPS // 2), dilation=dilation
            )
            high = (response > self.levels).float().mean(dim=2)
            parts += [response.amax(dim=2), response.amin(dim=2), _SHARE_SCALE * high]
        return torch.cat(parts, dim=1)

    def forward(self, described: Tensor) -> Tensor:
        """Class logits, [window, class]."""
        return described @ self.weights + self.bias
