"""The radios that csid can read. Each decodes its own records."""

from typing import Final

from .esp32 import ESP32
from .intel5300 import INTEL_5300
from .nexmon import NEXMON

RADIOS: Final = (INTEL_5300, ESP32, NEXMON)
RADIO_NAMES: Final = f"{', '.join(radio.name for radio in RADIOS[:-1])} or {RADIOS[-1].name}"
