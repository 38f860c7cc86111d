"""The one rule for whether a link is good enough for a model."""

from typing import Final, NamedTuple

from ..store.card import MIN_RATE_HZ, ModelCard
from ..watched import Sight
from .frames import SLOT_RATE_HZ

# Shares of a model's least rate. Real links lose packets, and the two differ so as not to flap.
_OFF_BELOW: Final = 0.6
_ON_FROM: Final = 0.8


class Shortfall(NamedTuple):
    """Why a model is off."""

    sight: Sight
    reason: str  # for people


def too_slow(card: ModelCard, rate_hz: float) -> Shortfall:
    """The shortfall of a link that gives this rate."""
    return Shortfall(
        Sight.TOO_SLOW,
        f"the link is too slow: it gives {rate_hz:.0f} evenly spaced packets a second, and the "
        f"model needs {card.min_rate_hz:g}",
    )


def is_fast_enough(rate_hz: float, min_rate_hz: float = MIN_RATE_HZ, *, is_on: bool = True) -> bool:
    """Whether a model can stay on, or come on, at a frame's rate."""
    return rate_hz >= min(min_rate_hz, SLOT_RATE_HZ) * (_OFF_BELOW if is_on else _ON_FROM)


def find_shortfall(card: ModelCard, rate_hz: float, *, is_on: bool) -> Shortfall | None:
    """What a link lacks for a model, if anything."""
    return (
        None if is_fast_enough(rate_hz, card.min_rate_hz, is_on=is_on) else too_slow(card, rate_hz)
    )
