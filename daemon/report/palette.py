"""The colour and the name of each activity, the same in the report and the plot."""

from collections.abc import Collection
from typing import Final, NamedTuple


class Look(NamedTuple):
    """How something is shown."""

    name: str
    colour: str


# In the order of drawing, so that what matters most lies on top.
ACTIVITIES: Final = {
    "still": Look("Still", "#dbe4ec"),
    "other": Look("Other motion", "#a9b6c4"),
    "stop": Look("Voluntary stop", "#7fc8b6"),
    "sit_stand": Look("Sit or stand", "#a58fd0"),
    "slow_walk": Look("Slow walk", "#6aa7dd"),
    "fast_walk": Look("Fast walk", "#1f62a8"),
    "fog": Look("Freeze", "#c9252d"),
}
MOTION: Final = Look("Motion", "#7d8b99")
MISSING: Final = Look("Not watched", "#b97808")


def look_of(label: str) -> Look:
    """The look of an activity. One that we do not know is other motion under its own name."""
    return ACTIVITIES.get(label, Look(label, ACTIVITIES["other"].colour))


def in_drawing_order(labels: Collection[str]) -> list[str]:
    """The labels that we do not know, then the others."""
    return [*sorted(set(labels) - set(ACTIVITIES)), *(it for it in ACTIVITIES if it in labels)]
