"""The classes of a gait model, and the labels of recordings that stand for them."""

import re
from typing import Final

from ..datasets.names import name_key

ACTIVITIES: Final = ("still", "slow_walk", "fast_walk", "stop", "sit_stand", "other", "fog")
STILL, SLOW_WALK, FAST_WALK, STOP, SIT_STAND, OTHER, FOG = range(len(ACTIVITIES))

_SYNONYMS: Final = {
    "still": ("empty", "sitting", "standing", "lying", "sleeping", "rest"),
    "slow_walk": ("walk", "walking", "turn", "turning"),
    "fast_walk": ("run", "running"),
    "sit_stand": ("sit_down", "stand_up", "sit_to_stand"),
}
_ACTIVITY_OF: Final = {name: activity for activity, names in _SYNONYMS.items() for name in names}
_FREEZE: Final = re.compile(r"fogs?|freez(es?|ing)|frozen|akine(sia|tic)")
# Words that leave a freeze a freeze. Others, as in `pre-FOG` and `no freeze`, may not.
_KINDS_OF_FREEZE: Final = {"of", "gait", "episode", "trembling", "shuffling", "total", "complete"}
_LIKE_FREEZE: Final = re.compile(r"fog|freez|frozen|akine|trembl|shuffl|festinat")


def activity_of(label: str) -> str:
    """The activity that a label stands for; `other` if it names none."""
    return named_activity(label) or "other"


def named_activity(label: str) -> str | None:
    """The activity that a label names, if it names one."""
    words = re.findall(r"[^\W_]+", name_key(label))
    rest = set(words) - _KINDS_OF_FREEZE
    if rest and all(map(_FREEZE.fullmatch, rest)):
        return "fog"
    name = "_".join(words)
    return name if name in ACTIVITIES else _ACTIVITY_OF.get(name)


def may_be_freeze(label: str) -> bool:
    """Whether a label speaks of freezing, and yet does not plainly name it."""
    return named_activity(label) is None and bool(_LIKE_FREEZE.search(name_key(label)))
