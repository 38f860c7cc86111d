"""E3-ST and PD-RAN2, the two networks that read the encoder's summary.

Both take [decision, 200] standardised values, offer `features`, and return class logits.
"""

import math
from typing import Final

import torch
from torch import Tensor, nn

from .encoder import N_INPUTS, N_MEMBERS

_N_TOKENS: Final = N_MEMBERS  # time and cost grow with their number
_N_CHANNELS: Final = 10
_LENGTH: Final = N_INPUTS // _N_CHANNELS
_STAGES: Final = ((3, 1.0), (4, 0.75), (6, 0.5))  # attention heads, and share of the dropout


class _Dropout(nn.Module):
    """Dropout whose masks repeat within a batch: drawing them all takes a third of a step."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self._share = share

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        groups = values.view(-1, math.gcd(len(values), 32), values.shape[1])
        kept = torch.rand(groups.shape[1:]) >= self._share
        return (groups * (kept / (1 - self._share))).view_as(values)


class Network(nn.Module):
    """A feature extractor with a classifying head."""

    n_features: int
    head: nn.Sequential

    def features(self, summaries: Tensor) -> Tensor:
        """What the head reads, [decision, feature]."""
        raise NotImplementedError

    def forward(self, summaries: Tensor) -> Tensor:
        """Logits, [decision, class]."""
        logits: Tensor = self.head(self.features(summaries))
        return logits


class _EncoderStage(nn.Module):
    """Works on [decision * token, width], so that each layer is one matrix product."""

    def __init__(self, width: int, n_heads: int, dropout: float) -> None:
        super().__init__()
        self._n_heads, self._head_width = n_heads, width // n_heads
        self.project = nn.Sequential(
            _Dropout(dropout), nn.BatchNorm1d(width), nn.Linear(width, 3 * width)
        )
        self.merge = nn.Sequential(nn.Linear(width, width), _Dropout(dropout))
        # Convolutions of kernel 1 along the tokens.
        self.convolve = nn.Sequential(
            nn.Linear(width, 5 * width), nn.GELU(), _Dropout(dropout), nn.Linear(5 * width, width)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        by_head = self.project(tokens).view(-1, _N_TOKENS, 3 * self._n_heads, self._head_width)
        query, key, value = by_head.transpose(1, 2).split(self._n_heads, dim=1)
        weights = torch.softmax(query @ key.transpose(2, 3) * self._head_width**-0.5, dim=-1)
        attended = (weights @ value).transpose(1, 2).reshape(-1, self._n_heads * self._head_width)
        merged: Tensor = tokens + self.merge(attended)
        convolved: Tensor = self.convolve(merged)
        return merged + convolved


class E3ST(Network):
    """A transformer of three encoder stages that differ in heads and dropout."""

    n_features = 192

    def __init__(self, n_classes: int, dropout: float) -> None:
        super().__init__()
        width = self.n_features
        # Each token is one member's values, and so has an embedding of its own.
        self.embedding = nn.Conv1d(N_INPUTS, _N_TOKENS * width, 1, groups=_N_TOKENS, bias=False)
        self.position = nn.Parameter(torch.randn(_N_TOKENS, width) * 0.1)
        self.stages = nn.Sequential(
            *(_EncoderStage(width, n_heads, share * dropout) for n_heads, share in _STAGES)
        )
        self.norm = nn.BatchNorm1d(width)
        self.head = nn.Sequential(nn.Linear(width, 96), nn.GELU(), nn.Linear(96, n_classes))

    def features(self, summaries: Tensor) -> Tensor:
        """The mean of the encoded tokens."""
        tokens = (
            self.embedding(summaries[:, :, None]).view(-1, *self.position.shape) + self.position
        )
        encoded = self.stages(tokens.reshape(-1, self.n_features))
        features: Tensor = self.norm(encoded.view(-1, _N_TOKENS, self.n_features).mean(dim=1))
        return features


class _ResidualAttention(nn.Module):
    """T + T * M: a trunk, and a mask that sees the input at half the resolution."""

    def __init__(self, n_in: int, n_out: int, *, normalised: bool) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            nn.Conv1d(n_in, n_out, 3, padding=1),
            *([nn.BatchNorm1d(n_out)] if normalised else []),
            nn.ReLU(),
            nn.Conv1d(n_out, n_out, 3, padding=1),
        )
        self.mask = nn.Sequential(
            nn.Conv1d(n_in, n_out, 3, stride=2, padding=1),
            nn.ConvTranspose1d(n_out, n_out, 2, stride=2),
            nn.Conv1d(n_out, n_out, 1),
            nn.ReLU(),
            nn.Conv1d(n_out, n_out, 1),
            nn.Sigmoid(),
        )

    def forward(self, maps: Tensor) -> Tensor:
        trunk: Tensor = self.trunk(maps)
        mask: Tensor = self.mask(maps)
        return trunk + trunk * mask


class PDRAN2(Network):
    """A convolutional network with two residual attention modules."""

    n_features = 1024

    def __init__(self, n_classes: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv1d(_N_CHANNELS, 16, 3, stride=2, padding=1),
            nn.ReLU(),
            _ResidualAttention(16, 32, normalised=False),
            nn.Conv1d(32, 64, 3, padding=1),
            nn.BatchNorm1d(64),
            nn.ReLU(),
            _ResidualAttention(64, 104, normalised=True),
            nn.Flatten(),
            _Dropout(dropout),
            # The last convolution spans the whole map, which makes it one matrix product.
            nn.Linear(104 * _LENGTH // 2, self.n_features),
            nn.GELU(),  # onnxruntime would fuse a ReLU with the product, and run both in floats
        )
        self.head = nn.Sequential(_Dropout(dropout), nn.Linear(self.n_features, n_classes))

    def features(self, summaries: Tensor) -> Tensor:
        """The outputs of the last convolution."""
        features: Tensor = self.layers(summaries.view(-1, _LENGTH, _N_CHANNELS).transpose(1, 2))
        return features
