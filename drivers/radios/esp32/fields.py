"""Which of a line's pairs of values belong to which subcarriers.

Chips before the C5 and C6 give up to three training fields, and how many changes from packet to
packet. Only the first is read: every packet has it, so a change of length changes nothing.
"""

from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...packets import Layout, layout_of
from ..base import SUBCARRIER_SPACING_HZ

NAME: Final = "ESP32"
_RAW_LENGTHS: Final = (128, 256, 376, 380, 384, 612)
_WITHOUT_NULLS: Final = 104  # values of the first field


class Firmware(Enum):
    """A kind of line."""

    ESP_CSI = auto()
    ESP_CSI_WIFI6 = auto()  # on the C5 and C6
    CONSOLE_TEST = auto()
    CSI_TOOL = auto()


class Field(NamedTuple):
    """One order of a training field's subcarriers."""

    layout: Layout
    pairs: NDArray[np.intp]  # [subcarrier], where each is in the line
    nulls: tuple[int, ...] = ()  # pairs that are zero in this order, and not in its rival


def _field(
    tones: list[int],
    place: Callable[[int], int],
    nulls: tuple[int, ...] = (),
    bandwidth_mhz: int = 20,
    spacing_hz: float = SUBCARRIER_SPACING_HZ,
) -> Field:
    layout = layout_of(bandwidth_mhz, tuple(tone * spacing_hz for tone in tones), (0,), 1, NAME)
    return Field(layout, np.array([place(tone) for tone in tones]), nulls)


def _tones(lowest: int, highest: int) -> list[int]:
    return [tone for tone in range(-highest, highest + 1) if abs(tone) >= lowest]


@cache
def _rising(highest: int, centre: int, first_word_invalid: bool) -> Field:
    """The one field of a C5 or C6. Its highest tone tells its kind."""
    lowest, bandwidth_mhz, spacing = {58: (2, 40, 1), 122: (2, 20, 0.25)}.get(highest, (1, 20, 1))
    tones = [it for it in _tones(lowest, highest) if it + centre >= 2 * first_word_invalid]
    return _field(tones, centre.__add__, (), bandwidth_mhz, spacing * SUBCARRIER_SPACING_HZ)


_LEGACY: Final = _tones(1, 26)
# Tone +1 is often spoilt without the flag that says so, and is never read where it comes first.
_SOUND: Final = [tone for tone in _LEGACY if tone != 1]
_ZERO_FIRST: Final = _field(_SOUND, lambda tone: tone % 64, nulls=(30, 31, 33, 34))
_CENTRED: Final = _field(_LEGACY, lambda tone: tone + 32, nulls=(2, 3, 61, 62))
_PACKED_ZERO_FIRST: Final = _field(_SOUND, lambda tone: tone - 1 if tone > 0 else tone + 52)
_PACKED_CENTRED: Final = _field(_LEGACY, _LEGACY.index)
_WIFI6: Final = {  # length: highest tone, centre. With STBC a second field follows
    106: (26, 26),
    114: (28, 28),
    228: (28, 28),
    234: (58, 58),
    468: (58, 58),
    490: (122, 122),
    256: (58, 64),
    512: (122, 128),
}


def fields_of(
    firmware: Firmware, length: int, has_secondary_channel: bool, first_word_invalid: bool
) -> tuple[Field, ...]:
    """The order that such a line has as a rule, then any rival that its nulls would prove.

    There is none for a length that no chip gives.
    """
    is_wifi6 = firmware is Firmware.ESP_CSI_WIFI6
    is_console = firmware is Firmware.CONSOLE_TEST
    if length in _WIFI6 and (is_wifi6 or (is_console and length in (106, 114, 234, 490))):
        field = _rising(*_WIFI6[length], first_word_invalid)
        return (field, _CENTRED) if length == 256 else (field,)
    if length in _RAW_LENGTHS:
        is_centred = has_secondary_channel or is_wifi6
        return (_CENTRED, _ZERO_FIRST) if is_centred else (_ZERO_FIRST, _CENTRED)
    if is_console and length >= _WITHOUT_NULLS:
        return (_PACKED_CENTRED if has_secondary_channel else _PACKED_ZERO_FIRST,)
    return ()
