"""The radios that csid can read. A radio's records never leave its own package."""

from typing import Final

from .intel5300 import INTEL_5300

RADIOS: Final = (INTEL_5300,)
RADIO_NAMES: Final = " or ".join(radio.name for radio in RADIOS)
