"""Tells someone who has taught a model how far to trust it."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

import torch

from ...evaluation.shares import Share
from .classifier import Classifier
from .clips import Clip

_N_NEIGHBOURS: Final = 3  # as many as the fewest examples allow; one alone is mostly chance
_ALIKE_SHARE: Final = 0.2


def alike_gestures(
    classifier: Classifier, clips: Sequence[Clip], labels: Sequence[str]
) -> dict[tuple[str, str], Share]:
    """Pairs that are too alike, worst first, with the neighbours that are of the other gesture.

    This needs no held-out clips, of which there are too few to show it.
    """
    clips = [clip for clip in clips if clip.views[0].action]
    described = classifier.read_actions(clips).described
    distances = torch.cdist(described, described).fill_diagonal_(torch.inf)
    nearest = distances.argsort(dim=1)[:, :_N_NEIGHBOURS].tolist()
    found = [
        sorted([clip.label, clips[at].label])
        for clip, row in zip(clips, nearest, strict=True)
        for at in row
    ]
    sizes = Counter(clip.label for clip in clips * _N_NEIGHBOURS)
    counts = Counter((a, b) for a, b in found if a != b and (a in labels or b in labels))
    shares = {(a, b): Share(count, sizes[a] + sizes[b]) for (a, b), count in counts.items()}
    worst = sorted(shares, key=lambda pair: -shares[pair].value)
    return {pair: shares[pair] for pair in worst if shares[pair].value >= _ALIKE_SHARE}
