"""Gestures: features, and the logic that makes one event of each gesture."""

from ..detector import TaskCode
from .detector import GestureDetector
from .scoring import score

CODE = TaskCode(GestureDetector, score)
