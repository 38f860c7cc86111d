"""ESP32 boards, with the lines that esp-csi or ESP32-CSI-Tool prints."""

import re

from ..base import Radio
from .fields import NAME
from .parser import LogParser

ESP32 = Radio(
    name=NAME,
    suffix=".csv",
    new_parser=LogParser,
    no_csi_advice="the board printed no CSI_DATA line; start its sender, on the same channel",
    names_senders=True,
    hallmark=re.compile(rb"rst:0x|CSI_DATA"),
)
