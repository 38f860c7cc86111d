"""Gestures: features, and the logic that makes one event of each gesture."""

from collections.abc import Mapping
from typing import Final

from ..detector import Detector, TaskCode, scale_odds
from ..store.model import Model
from .detector import GestureDetector
from .scoring import score
from .v1 import detector as v1

_MOST_ODDS: Final = 16.0  # the factor at either end of the sensitivity


def _new_detector(model: Model) -> Detector:
    is_v1 = model.card.front_end.version == 1
    return v1.GestureDetector(model) if is_v1 else GestureDetector(model)


def _sensitise(thresholds: Mapping[str, float], step: float) -> dict[str, float]:
    """How probable a gesture must be."""
    return {"gesture": scale_odds(thresholds["gesture"], _MOST_ODDS**-step)}


CODE = TaskCode(_new_detector, score, sensitise=_sensitise)
