"""The messages on the bulk endpoint, which are made only while someone subscribes to them."""

from typing import Final, Literal

from pydantic import AwareDatetime, Field

from .events import Numbered, Origin

BULK_TOPICS: Final = ("picture", "raw", "last_gesture")


class PictureMessage(Numbered):
    """Some consecutive front-end frames of one source, for people to look at."""

    topic: Literal["picture"] = "picture"
    source: str
    origin: Origin
    time_s: list[float]  # [frame]
    amplitude_db: list[list[float]]  # [frame, subcarrier]
    doppler_db: list[list[float]]  # [frame, bin]
    doppler_hz: list[float]  # [bin]
    rate_hz: list[float] = Field(default=[])  # [frame]; bins beyond half of it hold nothing
    motion_db: list[float]  # [frame]
    gate_db: float
    probabilities: dict[str, dict[str, float]]  # model -> label -> latest


class RawMessage(Numbered):
    """Whole records of one source, byte for byte. They travel as a third frame.

    `seq` counts for each source apart.
    """

    topic: Literal["raw"] = "raw"
    source: str
    time: AwareDatetime | None  # of the last packet among them; None unless the source is live
    data: bytes = Field(default=b"", exclude=True, repr=False)


class LastGestureMessage(Numbered):
    """The records round a source's latest gesture, as a third frame.

    Each subscription to the topic is answered with one for each source.
    """

    topic: Literal["last_gesture"] = "last_gesture"
    source: str
    label: str | None  # None if there has been no gesture
    age_s: float
    data: bytes = Field(default=b"", exclude=True, repr=False)
