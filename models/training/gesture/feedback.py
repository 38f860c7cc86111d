"""Tells someone who has taught a model how far to trust it."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

import torch

from ...evaluation.shares import Share
from .classifier import Classifier
from .clips import Clip

_ALIKE_SHARE: Final = 0.2


def alike_gestures(
    classifier: Classifier, clips: Sequence[Clip], labels: Sequence[str]
) -> dict[tuple[str, str], Share]:
    """Pairs that are too alike, worst first, with the examples whose nearest one is the other's.

    This needs no held-out clips, of which there are too few to show it.
    """
    clips = [clip for clip in clips if clip.views[0].action]
    described = classifier.read_actions(clips).described
    nearest = torch.cdist(described, described).fill_diagonal_(torch.inf).argmin(dim=1)
    sizes = Counter(clip.label for clip in clips)
    found = [sorted([it.label, clips[at].label]) for it, at in zip(clips, nearest, strict=True)]
    counts = Counter((a, b) for a, b in found if a != b and (a in labels or b in labels))
    shares = {(a, b): Share(count, sizes[a] + sizes[b]) for (a, b), count in counts.items()}
    worst = sorted(shares, key=lambda pair: -shares[pair].value)
    return {pair: shares[pair] for pair in worst if shares[pair].value >= _ALIKE_SHARE}
