"""Users' own models, with any labels. csid brings none."""

from collections.abc import Mapping
from typing import Final

from ..detector import TaskCode, scale_odds
from .detector import CustomDetector, Thresholds
from .scoring import score

_MOST_ODDS: Final = 16.0  # the factor at either end of the sensitivity


def _sensitise(thresholds: Mapping[str, float], step: float) -> dict[str, float]:
    """How probable a label must be."""
    return {"probability": scale_odds(Thresholds(**thresholds).probability, _MOST_ODDS**-step)}


CODE = TaskCode(CustomDetector, score, sensitise=_sensitise, hold_threshold="hold_s")
