"""Recordings as the trainer holds them: feature rows, and what each decision may be."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...frontend.frames import Frames, Values
from ...gait.detector import awake, last_motion_s
from ...gait.features import to_features
from .targets import Allowed

Kind: TypeAlias = Literal["real", "scripted", "walking", "turning"]  # the last two: patients


@dataclass(frozen=True)
class ExampleOrigin:
    """Where an example comes from."""

    kind: Kind
    person: str
    recording: str  # examples of one are too alike to check a model against each other
    study: str = ""  # or set-up
    label: str = ""  # of a clip, which tells the kinds of `other` apart
    background_person: str | None = None  # whose still recording a simulated body lies over


@dataclass(frozen=True)
class Example:
    """One unbroken segment of a labelled recording."""

    origin: ExampleOrigin
    rows: Values  # [frame, feature]
    awake: NDArray[np.bool_]  # [decision]
    allowed: Allowed

    @classmethod
    def of(cls, origin: ExampleOrigin, frames: Frames, allowed: Allowed) -> Self:
        """The example that frames and their targets make."""
        return cls(origin, to_features(frames), awake(frames, last_motion_s(frames)), allowed)
