"""ESP32 boards, with the lines that esp-csi or ESP32-CSI-Tool prints."""

import re
from typing import Final

from ..base import Radio
from ..remedies import Remedies
from .fields import NAME
from .parser import LogParser

_SERIAL_ROOM: Final = "raise the baud rate in the firmware and the address, or send more slowly"

ESP32 = Radio(
    name=NAME,
    suffix=".csv",
    new_parser=LogParser,
    no_csi_advice="the board printed no CSI_DATA line; start its sender, on the same channel",
    names_senders=True,
    hallmark=re.compile(rb"rst:0x|CSI_DATA"),
    source="serial://",
    remedies=Remedies(
        silence="power the sending board (csi_send) on the receiver's channel, or check the WiFi "
        "settings of csi_recv_router; the address must have the firmware's baud rate",
        foreign="give the address the firmware's baud rate (921600, 2000000 or 115200), flash "
        "esp-csi or ESP32-CSI-Tool, and start the sender",
        damage=f"close other programs that read the port; {_SERIAL_ROOM}",
        loss=f"bring the boards closer; {_SERIAL_ROOM}",
        faster="send 100 packets a second, as csi_send does, and print at 921600 baud or more",
        bursts="use a second board with csi_send, which sends evenly",
        gaps="use a second board with csi_send, and a cable that powers the boards well",
        dead_clock="flash a firmware that prints local_timestamp",
        late=f"read the port directly, with serial://; {_SERIAL_ROOM}",
    ),
)
