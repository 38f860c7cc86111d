"""Recordings as the trainer holds them, and the feature maps drawn from them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray

from ....drivers.span import Span
from ...frontend.v1 import FRAMES_PER_DECISION, Frames
from ...gait.activities import FAST_WALK, SLOW_WALK
from ...gait.detector import awake, last_motion_s, moments_s
from ...gait.features import HISTORY_FRAMES, FeatureRows, Values, feature_maps, first_history
from .fit import Samples
from .targets import NO_FREEZE, Allowed, any_of

Kind: TypeAlias = Literal["real", "scripted", "worn"]

_SHARES: Final[dict[Kind, float]] = {"real": 0.4, "scripted": 0.3, "worn": 0.3}
_OPEN: Final = -1  # the class of a decision whose label leaves several


@dataclass(frozen=True)
class Example:
    """One unbroken segment of a labelled recording."""

    kind: Kind
    person: str
    group: str  # examples of one group are too alike to check a model against each other
    spans: Sequence[Span]
    time_s: NDArray[np.float64]  # [decision]
    awake: NDArray[np.bool_]  # [decision]
    allowed: Allowed
    rows: Values

    @classmethod
    def of(
        cls,
        frames: Frames,
        allowed: Allowed,
        *,
        kind: Kind,
        person: str,
        group: str,
        spans: Sequence[Span] = (),
    ) -> "Example":
        """The example that frames and their targets make."""
        asked, rows = awake(frames, last_motion_s(frames)), FeatureRows().push(frames)
        return cls(kind, person, group, spans, moments_s(frames), asked, allowed, rows)

    def feature_maps(self) -> Values:
        """What the model is shown when the segment is streamed."""
        return feature_maps(first_history(self.rows), self.rows, self.awake)


def to_samples(examples: Sequence[Example], rng: np.random.Generator) -> Samples:
    """The feature maps of examples, weighted so that no kind, class or person drowns the others.

    Real clips are short and begin from rest. Were that all, a model would know them by it, so
    each is also shown following the end of another clip, most often a walk.
    """
    real = [e for e in examples if e.kind == "real" and len(e.rows) >= HISTORY_FRAMES]
    walks = [e for e in real if _classes(e.allowed[-1:])[0] in (SLOW_WALK, FAST_WALK)]
    parts = [(e, e.feature_maps(), e.allowed[e.awake]) for e in examples]
    for example in examples:
        if example.kind == "real" and real:
            pool = walks if walks and rng.random() < 0.5 else real
            parts.append((example, *_spliced(pool[rng.integers(len(pool))], example, rng)))

    keys = [(e.kind, k, e.person) for e, _, allowed in parts for k in _classes(allowed).tolist()]
    by_person, by_class = Counter(keys), Counter(key[:2] for key in keys)
    weights = np.array([by_person[key] ** -0.5 * by_class[key[:2]] ** -0.25 for key in keys])
    kinds = np.array([key[0] for key in keys])
    for kind in set(kinds.tolist()):
        weights[kinds == kind] *= _SHARES[kind] / weights[kinds == kind].sum()
    _, inputs, allowed = zip(*parts, strict=True)
    return Samples(*map(torch.from_numpy, (np.vstack(inputs), np.vstack(allowed), weights)))


def _spliced(before: Example, example: Example, rng: np.random.Generator) -> tuple[Values, Allowed]:
    """Inputs and targets of the seconds after `before`, had part of `example` come next."""
    start = int(rng.integers(len(example.awake) // 2 + 1))
    end = start + HISTORY_FRAMES // FRAMES_PER_DECISION
    allowed = example.allowed[start:end].copy()
    allowed[:3] |= NO_FREEZE
    allowed[:8] |= any_of("stop") | before.allowed[-1] & NO_FREEZE
    rows = example.rows[start * FRAMES_PER_DECISION : end * FRAMES_PER_DECISION]
    asked = example.awake[start:end]
    return feature_maps(before.rows[-HISTORY_FRAMES:], rows, asked), allowed[asked]


def _classes(allowed: Allowed) -> NDArray[np.intp]:
    return np.where(allowed.sum(axis=1) == 1, allowed.argmax(axis=1), _OPEN)
