"""What the models tell the daemon."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Topic: TypeAlias = Literal["gesture", "activity", "fog.start", "fog.end"]
Interruption: TypeAlias = Literal["signal_lost", "stream_ended", "shutdown"]


@dataclass(frozen=True, slots=True)
class Detection:
    """One finding in one stream. Times are seconds of stream time."""

    topic: Topic
    label: str
    start_s: float
    end_s: float | None
    decided_s: float
    confidence: float
    model: str
    simulated_training: bool = False
    reason: Literal["recovered"] | Interruption | None = None  # for `fog.end`
