"""Gait: the features that the networks read, and the logic that makes activities and freezes."""

from collections.abc import Mapping
from typing import Final

from ..detector import Detector, TaskCode, scale_odds
from ..store.model import Model
from .activities import ACTIVITIES, OTHER
from .detector import GaitDetector
from .scoring import class_of, score
from .tracker import Thresholds
from .v1.detector import GaitDetector as GaitDetectorV1

_MOST_ODDS: Final = 2.0  # the factor at either end of the sensitivity


def _new_detector(model: Model) -> Detector:
    return GaitDetectorV1(model) if model.card.front_end.version == 1 else GaitDetector(model)


def _sensitise(thresholds: Mapping[str, float], step: float) -> dict[str, float]:
    """How probable a freeze must be, to start and to go on."""
    own, factor = Thresholds(**thresholds), _MOST_ODDS**-step
    return {
        "fog_probability": scale_odds(own.fog_probability, factor),
        "fog_hold_probability": scale_odds(own.fog_hold_probability, factor),
    }


CODE = TaskCode(
    _new_detector, score, class_of=class_of, sensitise=_sensitise, ignored_as=ACTIVITIES[OTHER]
)
