"""SAW, serial attention-weighted fusion: the networks' weightiest features, and a classifier."""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import Final

import torch
from torch import Tensor, nn

from .fit import Samples, Settings, Standardise, fit, loss
from .networks import Network

THRESHOLDS: Final = (0.1, 0.3)  # of attention, scaled to 0..1 in each network
KEEP_ALL: Final = (-1.0,)  # plain concatenation
# Hidden layers: narrow, medium, wide, two layers, three layers.
_CLASSIFIERS: Final = ((10,), (25,), (100,), (25, 25), (25, 25, 25))
_SETTINGS: Final = Settings(learning_rate=1e-3)


class Fusion(nn.Module):
    """Standardised summaries in, logits out."""

    kept: Tensor

    def __init__(
        self, networks: Sequence[Network], kept: Tensor, classifier: nn.Sequential
    ) -> None:
        super().__init__()
        self._networks = networks
        self.registered = nn.ModuleList(networks)  # so that torch finds their weights
        self.register_buffer("kept", kept)
        self.classifier = classifier

    def forward(self, summaries: Tensor) -> Tensor:
        """Logits, [decision, class]."""
        logits: Tensor = self.classifier(joined_features(self._networks, summaries)[:, self.kept])
        return logits

    def summary(self) -> str:
        """What was selected and chosen, for people."""
        n_first = int((self.kept < self._networks[0].n_features).sum())
        widths = [layer.out_features for layer in self.classifier if isinstance(layer, nn.Linear)]
        return (
            f"SAW kept {n_first} + {len(self.kept) - n_first} features, for a classifier with "
            f"hidden layers of {', '.join(map(str, widths[:-1]))}"
        )


def joined_features(networks: Sequence[Network], summaries: Tensor) -> Tensor:
    """The features of all networks, one after the other."""
    return torch.cat([network.features(summaries) for network in networks], dim=1)


def attention(networks: Sequence[Network], features: Tensor) -> Tensor:
    """For each feature the magnitude of its weights in its network's head, scaled to 0..1.

    A weight counts per deviation of its feature, so that a feature which never varies has none.
    """
    parts = []
    deviations = torch.split(features.std(dim=0), [network.n_features for network in networks])
    for network, deviation in zip(networks, deviations, strict=True):
        first_layer = next(layer for layer in network.head if isinstance(layer, nn.Linear))
        magnitude = first_layer.weight.detach().norm(dim=0) * deviation
        parts.append(magnitude / magnitude.max())
    return torch.cat(parts)


def fuse(
    networks: Sequence[Network],
    training: Samples,
    held_back: Samples,
    thresholds: Sequence[float] = THRESHOLDS,
) -> Fusion:
    """Try each threshold with each classifier on joined features, and keep the best."""
    weights = attention(networks, training.inputs)
    candidates = []
    for threshold, widths in product(thresholds, _CLASSIFIERS):
        kept = torch.nonzero(weights > threshold)[:, 0]
        selected = training._replace(inputs=training.inputs[:, kept])
        classifier = _classifier(selected, widths)
        fit(classifier, selected, _SETTINGS, 2 * len(selected.inputs))
        error = loss(classifier, held_back._replace(inputs=held_back.inputs[:, kept]))
        candidates.append((error, Fusion(networks, kept, classifier)))
    return min(candidates, key=lambda candidate: candidate[0])[1].eval()


def _classifier(samples: Samples, widths: Sequence[int]) -> nn.Sequential:
    layers: list[nn.Module] = [Standardise(samples.inputs)]
    for n_in, n_out in pairwise([samples.inputs.shape[1], *widths]):
        layers += [nn.Linear(n_in, n_out), nn.GELU()]
    return nn.Sequential(*layers, nn.Linear(widths[-1], samples.allowed.shape[1]))
