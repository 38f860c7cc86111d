"""The least link that new models are made for, and learn from."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from ..frontend.link_quality import LinkQuality, find_shortfall
from ..store.card import FrontEndSettings, ModelCard

MIN_RATE_HZ: Final = 16.0  # a fifth below the slowest link in the public sets


def new_card(task: str, name: str, labels: Sequence[str]) -> ModelCard:
    """What the card of every newly trained model begins as."""
    front_end = FrontEndSettings(version=2)
    return ModelCard(
        name=name, task=task, labels=list(labels), front_end=front_end, min_rate_hz=MIN_RATE_HZ
    )


def link_fault(links: Sequence[LinkQuality]) -> str | None:
    """Why a new model would be off on a recording's usual link, if it would."""
    if not links:
        return "it has under half a second of unbroken signal"
    card, usual = new_card("gait", "new", ["any"]), LinkQuality(*np.median(links, axis=0))
    shortfall = find_shortfall(card, usual, is_on=True)
    return shortfall and shortfall.reason
