"""What the package of a task must provide."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from .detection import Detection
from .evaluation.classes import named_class
from .store.card import ModelCard
from .store.model import Model

if TYPE_CHECKING:
    from .evaluation.figures import Evaluation
    from .evaluation.observation import Observation


class Detector(Protocol):
    """Turns the frames of one stream into detections, with one model."""

    @property
    def probabilities(self) -> dict[str, float]:
        """The model's latest output by label; empty while it rests."""

    def check(self) -> None:
        """Run the model as a stream will, and raise if it does not fit its card."""

    def push(self, frames: Any) -> Iterable[Detection]:  # noqa: ANN401
        """Take the next `Frames` of the card's front end. How they are blocked must not matter."""

    def interrupt(self, decided_s: float) -> Iterable[Detection]:
        """The signal has stopped: decide what is pending, and start afresh.

        Episodes that it leaves open are ended for it, and all ends get the interruption's reason.
        """


class TaskCode(NamedTuple):
    """The `CODE` of a task's package."""

    new_detector: Callable[[Model], Detector]
    score: "Callable[[Sequence[Observation]], Evaluation] | None" = None  # for `csid eval`
    card: ModelCard | None = None  # of a detector that needs no graph, and so no model folder
    # Given a label and the card's labels: the class that it is scored as, or None if it is unknown.
    class_of: Callable[[str, Sequence[str]], str | None] = named_class
    # For `detect:` in the config. From a card's thresholds and a step from -1 (the fewest
    # events) to 1 (the most), the thresholds that change.
    sensitise: Callable[[Mapping[str, float], float], dict[str, float]] | None = None
    hold_threshold: str | None = None  # the one that is the hold time, in seconds
    ignored_as: str | None = None  # the label that an ignored activity is given as


def scale_odds(probability: float, factor: float) -> float:
    """The probability whose odds are `factor` times those of another."""
    return probability * factor / (1 - probability + probability * factor)
