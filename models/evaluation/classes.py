"""Which of a model's classes a label stands for, where the labels are the model's own."""

from collections.abc import Sequence
from typing import Final

from ..datasets.names import name_key
from .figures import NO_EVENT

NEGATIVE_LABELS: Final = ("still", "other", "none")


def is_negative(label: str) -> bool:
    """Whether a label says that there is nothing to report."""
    return name_key(label) in NEGATIVE_LABELS


def named_class(label: str, classes: Sequence[str]) -> str | None:
    """The label as the model spells it, `NO_EVENT`, or None for one that it does not know."""
    if is_negative(label):
        return NO_EVENT
    return next((name for name in classes if name_key(name) == name_key(label)), None)
