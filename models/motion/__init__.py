"""Motion: the one detector that needs no training, and so works on any radio."""

from collections.abc import Mapping
from typing import Final

from ..detector import TaskCode
from .detector import CARD, MotionDetector, Thresholds
from .scoring import class_of, score

_MOST_LEVEL: Final = 2.0  # the factor on the decibels at either end of the sensitivity


def _sensitise(thresholds: Mapping[str, float], step: float) -> dict[str, float]:
    """How far above the noise the level must be, to start and to go on."""
    own, factor = Thresholds(**thresholds), _MOST_LEVEL**-step
    return {"start_db": own.start_db * factor, "continue_db": own.continue_db * factor}


CODE = TaskCode(
    MotionDetector, score, CARD, class_of=class_of, sensitise=_sensitise, hold_threshold="hold_s"
)
