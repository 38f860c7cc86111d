"""Broadcom chips with the Nexmon CSI firmware, such as the Raspberry Pi's, in captures of UDP."""

import re
from functools import partial

from ..base import Radio
from .parser import CaptureParser
from .pcap import FILE_HEADER, FILE_START
from .tones import NAME

NEXMON = Radio(
    name=NAME,
    suffix=".pcap",
    new_parser=CaptureParser,
    no_csi_advice="set up the extractor with nexutil, and capture `dst port 5500` on its interface",
    new_scaled_parser=partial(CaptureParser, scaled=True),
    names_senders=True,
    file_header=FILE_HEADER,
    hallmark=re.compile(rb"\A(?:%b)" % FILE_START),
)
