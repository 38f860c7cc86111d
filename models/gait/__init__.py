"""Gait: the features that the networks read, and the logic that makes activities and freezes."""

from ..detector import Detector, TaskCode
from ..store.model import Model
from .detector import GaitDetector
from .scoring import score
from .v1.detector import GaitDetector as GaitDetectorV1


def _new_detector(model: Model) -> Detector:
    return GaitDetectorV1(model) if model.card.front_end.version == 1 else GaitDetector(model)


CODE = TaskCode(_new_detector, score)
