"""The one rule for whether a link is good enough for a model."""

from typing import Final, NamedTuple

from ..store.card import ModelCard
from ..watched import Sight

_MIN_COVERAGE: Final = 0.3


class LinkQuality(NamedTuple):
    """What a front end knows of the link at one decision."""

    rate_hz: float
    coverage: float = 1.0
    n_antennas: int = 3


class Shortfall(NamedTuple):
    """Why a model is off."""

    sight: Sight
    reason: str  # for people


def other_radio(radio: str) -> Shortfall:
    """Why a model is off on a radio that it does not suit."""
    reason = f"the model has not been measured on {radio} links: teach or train one of your own"
    return Shortfall(Sight.OTHER_RADIO, reason)


def find_shortfall(card: ModelCard, link: LinkQuality, *, is_on: bool) -> Shortfall | None:
    """What a link lacks for a model. To come on again takes a little more, so as not to flap."""
    if card.front_end.version == 1:  # its cards give a nominal rate, and it reads 40 Hz at most
        needed_hz = min(card.min_rate_hz, 40) * (0.6 if is_on else 0.8)
    else:
        needed_hz = card.min_rate_hz * (1 if is_on else 1.1)
    if link.rate_hz < needed_hz:
        return Shortfall(
            Sight.TOO_SLOW,
            f"the link is too slow: it gives {int(link.rate_hz)} evenly spaced packets a second, "
            f"and the model needs {card.min_rate_hz:g}",
        )
    if link.coverage < _MIN_COVERAGE * (1 if is_on else 1.2):
        return Shortfall(
            Sight.BURSTS,
            f"packets come in bursts, which cover {link.coverage:.0%} of the time: send evenly",
        )
    if link.n_antennas < card.min_antennas:
        return Shortfall(
            Sight.FEW_ANTENNAS,
            f"the model needs {card.min_antennas} receive antennas, and the link has "
            f"{link.n_antennas}: teach or train one of your own",
        )
    return None
