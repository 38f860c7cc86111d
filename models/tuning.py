"""Fits a model to one room: on or off, sensitivity, hold time and ignored labels."""

from collections.abc import Sequence
from copy import copy
from typing import Final

from ..drivers.errors import UsageError
from .datasets.names import name_key
from .store.model import Model
from .tasks import TASKS

OWN_SENSITIVITY: Final = 0.5  # leaves a model as its card has it


def tune(
    model: Model,
    *,
    enabled: bool = True,
    sensitivity: float | None = None,
    hold_s: float | None = None,
    ignore: Sequence[str] = (),
) -> Model:
    """A tuned copy of a model, in its present setting. A refusal begins with the key's name."""
    card, code = model.card, TASKS[model.card.task].code
    own = card.thresholds | card.settings.get(model.setting or "", {})
    changes: dict[str, float] = {}
    if sensitivity not in (None, OWN_SENSITIVITY):
        if code.sensitise is None:
            raise UsageError(f"sensitivity: {card.task} has none: remove this key")
        changes |= code.sensitise(own, sensitivity / OWN_SENSITIVITY - 1)
    if hold_s is not None:
        if code.hold_threshold is None:
            raise UsageError(f"hold_s: {card.task} has no hold time: remove this key")
        changes[code.hold_threshold] = hold_s

    tuned = copy(model)
    tuned.enabled, tuned.ignored = enabled, _labels(model, ignore)
    if changes:  # what was measured holds for the card's own thresholds only
        tuned.card = card.model_copy(
            update={"thresholds": own | changes, "settings": {}, "measurements": []}
        )
    return tuned


def _labels(model: Model, names: Sequence[str]) -> frozenset[str]:
    """The model's labels that were meant by some names."""
    card, labels = model.card, set[str]()
    for name in names:
        meant = [it for it in card.labels if it == name] or [
            it for it in card.labels if _words(it) == _words(name)
        ]
        if not meant:
            raise UsageError(
                f"ignore: {card.name} has no label {name!r}: choose from {', '.join(card.labels)}"
            )
        labels.update(meant)
    if (stand_in := TASKS[card.task].code.ignored_as) in labels:
        raise UsageError(f"ignore: {stand_in} stands in for ignored labels: take it off the list")
    if len(labels) == len(card.labels):
        raise UsageError(f"ignore: no label is left: write `{card.task}: off` instead")
    return frozenset(labels)


def _words(label: str) -> list[str]:
    return name_key(label).replace("_", " ").replace("-", " ").split()
