"""All that a gesture model's graph holds: those that vote on the class, and the corrections."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from ...frontend.frames import FRAMES_PER_DECISION, Values
from .batches import SEEN_AFTER
from .clips import Clip
from .convolutions import Convolutions
from .network import WLstmA
from .probe import Probe

_NETWORK_WEIGHT: Final = 0.5
_CONVOLUTIONS_WEIGHT: Final = 0.8
_LEAD_FRAMES: Final = 12


class Reading(NamedTuple):
    """What a classifier makes of some decisions, before corrections."""

    complete: Tensor  # [decision], a probability
    logits: Tensor  # [decision, class]
    described: Tensor  # [decision, value], as the probe describes its window


class Classifier(nn.Module):
    """The logits of the network, the probe and any convolutions add up.

    A correction is a ball among the probe's descriptions, inside which the probability of some
    classes goes to another.
    """

    temperature: Tensor
    spread: Tensor  # how far one person's performances of a gesture lie from their mean
    centres: Tensor  # [correction, value]
    radii: Tensor  # [correction]
    wrong: Tensor  # [correction, class], 0 or 1
    right: Tensor  # [correction, class], one-hot

    def __init__(
        self,
        classes: Sequence[str],
        network: WLstmA,
        probe: Probe,
        convolutions: Convolutions | None = None,
        n_corrections: int = 0,
    ) -> None:
        super().__init__()
        self.classes, self.network, self.probe = list(classes), network, probe
        self.convolutions = convolutions
        self.register_buffer("temperature", torch.tensor(1.0))
        self.register_buffer("spread", torch.tensor(0.0))
        self.register_buffer("centres", torch.zeros(n_corrections, len(probe.weights)))
        self.register_buffer("radii", torch.zeros(n_corrections))
        self.register_buffer("wrong", torch.zeros(n_corrections, len(classes)))
        self.register_buffer("right", torch.zeros(n_corrections, len(classes)))

    def combine(self, outputs: Tensor, windows: Tensor) -> Reading:
        """From the network's outputs, [decision, output], and the probe's windows."""
        logits = _NETWORK_WEIGHT * outputs[:, 1:] + self.probe(self.probe.describe(windows))
        if self.convolutions:
            logits = logits + _CONVOLUTIONS_WEIGHT * self.convolutions.at_end(windows)
        return Reading(outputs[:, 0].sigmoid(), logits, self.describe(windows))

    def describe(self, windows: Tensor) -> Tensor:
        """As the probe would with no blank frames, so that it matters less when the model woke."""
        n_blank = (windows.abs().sum(dim=2, keepdim=True) == 0).sum(dim=1, keepdim=True)
        rows = torch.maximum(torch.arange(windows.shape[1])[:, None], n_blank)
        rows = rows.clamp(max=windows.shape[1] - 1).expand_as(windows)
        return self.probe.describe(windows.gather(1, rows))

    @torch.no_grad()
    def read(self, features: Values, first_decision: int = 0) -> Reading:
        """The decisions of one stream, [frame, feature], from `first_decision` on."""
        frames = torch.from_numpy(features[len(features) % FRAMES_PER_DECISION :])[None]
        outputs = self.network(frames)[0]
        decisions = torch.arange(len(outputs))[first_decision:]
        streams = self.network.standardise(frames).expand(len(decisions), -1, -1)
        return self.combine(outputs[decisions], self.probe.windows(streams, decisions))

    def read_actions(self, clips: Sequence[Clip]) -> Reading:
        """For each clip, the decision at which its action is known to be over."""
        readings = []
        for features, action in (clip.views[0] for clip in clips):
            first, last = action or (0, len(features))
            own = features[max(first - _LEAD_FRAMES, 0) : last + SEEN_AFTER + FRAMES_PER_DECISION]
            readings.append(self.read(own, first_decision=-1))
        return Reading(*map(torch.cat, zip(*readings, strict=True)))

    def measure_spread(self, clips: Sequence[Clip]) -> None:
        """Set `spread` from the examples of gestures."""
        groups = defaultdict(list)
        for clip in clips:
            if clip.recording and clip.views[0].action:
                source = clip.recording
                groups[clip.label, source.person, source.setup, source.simulated].append(clip)
        several = [group for group in groups.values() if len(group) > 1]
        spreads = [spread_of(self.read_actions(group).described) for group in several]
        self.spread = torch.stack(spreads).median() if spreads else torch.tensor(0.0)


def spread_of(described: Tensor) -> Tensor:
    """The usual distance of two or more descriptions from their true mean."""
    distances: Tensor = (described - described.mean(dim=0)).norm(dim=1)
    return distances.median() * math.sqrt(len(described) / (len(described) - 1))
