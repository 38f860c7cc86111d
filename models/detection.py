"""What detectors tell the daemon."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

Interruption: TypeAlias = Literal["signal_lost", "stream_ended", "shutdown"]


@dataclass(frozen=True, slots=True)
class Detection:
    """Something seen in one stream. Times are seconds of stream time."""

    topic: str  # one of its task's
    label: str
    start_s: float
    end_s: float | None
    decided_s: float
    confidence: float
    model: str
    simulated_training: bool = False
    reason: str | None = None  # why an episode ended
    setting: str | None = None  # the one of its model's settings that found an episode

    @property
    def kind(self) -> str:
        """The topic without its `.start` or `.end`."""
        return self.topic.partition(".")[0]

    def ended(self, reason: str, end_s: float, decided_s: float) -> Self:
        """The end of the episode that this starts."""
        topic = f"{self.kind}.end"
        return replace(self, topic=topic, end_s=end_s, decided_s=decided_s, reason=reason)
