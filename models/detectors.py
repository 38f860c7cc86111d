"""What a detector must do, and which one serves each task."""

from collections.abc import Callable
from typing import Final, Protocol

from .bundle import Bundle
from .card import Task
from .detection import Detection, Interruption
from .frontend import Frames
from .gait.detector import GaitDetector
from .gesture.detector import GestureDetector


class Detector(Protocol):
    """Turns the frames of one stream into detections, with one model."""

    @property
    def probabilities(self) -> dict[str, float]:
        """The model's latest output by label; empty while it rests."""

    def warm_up(self) -> None:
        """Run the model once, and raise if it does not fit its card."""

    def push(self, frames: Frames) -> list[Detection]:
        """Take the next frames. The result must not depend on how they are blocked."""

    def interrupt(self, reason: Interruption, last_s: float, decided_s: float) -> list[Detection]:
        """The signal stopped at `last_s`: decide what is pending, and start afresh."""


DETECTORS: Final[dict[Task, Callable[[Bundle], Detector]]] = {
    "gait": GaitDetector,
    "gesture": GestureDetector,
}
