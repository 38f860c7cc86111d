"""The classes of a gait model, and the labels of recordings that stand for them."""

from typing import Final

ACTIVITIES: Final = ("still", "slow_walk", "fast_walk", "stop", "sit_stand", "other", "fog")
STILL, SLOW_WALK, FAST_WALK, STOP, SIT_STAND, OTHER, FOG = range(len(ACTIVITIES))

_SYNONYMS: Final = {
    "still": ("empty", "sitting", "standing", "lying", "sleeping", "rest"),
    "slow_walk": ("walk", "walking", "turn", "turning"),
    "fast_walk": ("run", "running"),
    "sit_stand": ("sit_down", "stand_up", "sit_to_stand"),
    "fog": ("freeze", "freezing", "frozen", "freezing_of_gait"),
}
_ACTIVITY_OF: Final = {name: activity for activity, names in _SYNONYMS.items() for name in names}


def activity_of(label: str) -> str:
    """The activity that a label stands for; `other` if it names none."""
    name = "_".join(label.lower().replace("-", " ").split())
    return name if name in ACTIVITIES else _ACTIVITY_OF.get(name, "other")
