"""Users' own models, with any labels. csid brings none."""

from ..detector import TaskCode
from .detector import CustomDetector
from .scoring import score

CODE = TaskCode(CustomDetector, score)
