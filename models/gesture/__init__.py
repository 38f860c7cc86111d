"""Gestures: features, and the logic that makes one event of each gesture."""

from ..detector import Detector, TaskCode
from ..store.model import Model
from .detector import GestureDetector
from .scoring import score
from .v1 import detector as v1


def _new_detector(model: Model) -> Detector:
    is_v1 = model.card.front_end.version == 1
    return v1.GestureDetector(model) if is_v1 else GestureDetector(model)


CODE = TaskCode(_new_detector, score)
