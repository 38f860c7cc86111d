"""Motion: the one detector that needs no training, and so works on any radio."""

from ..detector import TaskCode
from .detector import CARD, MotionDetector
from .scoring import score

CODE = TaskCode(MotionDetector, score, CARD)
