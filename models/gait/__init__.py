"""Gait: the feature map that the networks read, and the logic that makes activities and freezes."""

from ..detector import TaskCode
from .detector import GaitDetector
from .scoring import score

CODE = TaskCode(GaitDetector, score)
