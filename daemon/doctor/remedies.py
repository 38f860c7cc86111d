"""What to do about each fault of a link, for each radio."""

from typing import Final, NamedTuple

from ...drivers.radios.base import Radio
from ...drivers.radios.esp32 import ESP32
from ...drivers.radios.intel5300 import INTEL_5300
from ...drivers.radios.nexmon import NEXMON
from ...drivers.sources import serial_port


class Remedies(NamedTuple):
    """The defaults fit any radio."""

    silence: str = "start the sender, and the program that forwards the receiver's output"
    foreign: str = (
        "forward what log_to_file writes to its file (not what it prints), an ESP32's serial "
        "output, or `tcpdump -U -w -` of Nexmon's datagrams"
    )
    damage: str = "check what carries the bytes from the receiver to csid"
    loss: str = "lower the packet rate"
    faster: str = "send faster: 100 packets a second is a good start"
    bursts: str = "turn off power saving and frame aggregation, or inject packets"
    gaps: str = "turn off power saving (`sudo iw wlan0 set power_save off`) and background scans"
    dead_clock: str = "restart the receiver; until then packets are timed by their arrival"
    late: str = "make the program that forwards the packets write each one at once"
    transmitters: str = "make the sender keep to one rate, width and set of antennas"


ONLY_HT: Final = (
    "CSI comes only from 802.11n frames: use an unencrypted 802.11n access point, or inject "
    "with monitor_tx_rate 0x4101 and the address 00:16:ea:12:34:56"
)
_SERIAL_ROOM: Final = "raise the baud rate in the firmware and the address, or send more slowly"
_BY_RADIO: Final = {
    INTEL_5300: Remedies(
        silence=f"start the sender and its traffic, such as `ping ACCESS_POINT`. {ONLY_HT}; "
        "connector_log must have bit 0x1",
        loss="lower the packet rate, or raise netlink.buffer_mb",
        faster="send faster: `sudo ping -i 0.01 ACCESS_POINT`, or a shorter delay in the injector",
        dead_clock="reload the driver; until then packets are timed by their arrival",
        late="log_to_file holds back 4096 bytes: send faster, or use log_to_server or netlink",
        transmitters="use a channel with one sender, and fix the access point's rate so it keeps "
        "its antennas",
    ),
    ESP32: Remedies(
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
    NEXMON: Remedies(
        silence="set up the extractor with nexutil for the sender's channel, and start the "
        "traffic; csid on the Pi must listen on udp://255.255.255.255:5500, with rp_filter off",
        foreign="send Nexmon's datagrams to a udp:// source, or `tcpdump -U -w -` to any other",
        damage="capture whole packets (`tcpdump -s 0`), with the firmware of nexmon_csi",
        faster="send faster: `sudo ping -i 0.01 ACCESS_POINT` on the sender",
        gaps="stop wpa_supplicant and NetworkManager on the Pi, and power saving on the sender",
        dead_clock="capture with tcpdump, which gives each packet its time",
        late="give tcpdump `-U --immediate-mode`, or use a udp:// source",
    ),
}


def remedies_for(radio: Radio | None) -> Remedies:
    """Those of a radio, or the general ones."""
    return _BY_RADIO.get(radio, Remedies()) if radio else Remedies()


def radio_at(address: str) -> Radio | None:
    """The radio that an address is for, if only one can be there."""
    if address == "netlink":
        return INTEL_5300
    return NEXMON if address.startswith("udp://") else ESP32 if serial_port(address) else None
