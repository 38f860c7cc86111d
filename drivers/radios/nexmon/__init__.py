"""Broadcom chips with the Nexmon CSI firmware, such as the Raspberry Pi's, in captures of UDP."""

import re
from functools import partial

from ..base import Radio
from ..remedies import Remedies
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
    source="udp://",
    remedies=Remedies(
        silence="set up the extractor with nexutil for the sender's channel, and start the "
        "traffic; csid on the Pi must listen on udp://255.255.255.255:5500, with rp_filter off",
        foreign="send Nexmon's datagrams to a udp:// source, or `tcpdump -U -w -` to any other",
        damage="capture whole packets (`tcpdump -s 0`), with the firmware of nexmon_csi",
        faster="send faster: `sudo ping -i 0.01 ACCESS_POINT` on the sender",
        gaps="stop wpa_supplicant and NetworkManager on the Pi, and power saving on the sender",
        dead_clock="capture with tcpdump, which gives each packet its time",
        late="give tcpdump `-U --immediate-mode`, or use a udp:// source",
    ),
)
