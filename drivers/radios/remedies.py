"""Advice that depends on the radio."""

from typing import NamedTuple


class Remedies(NamedTuple):
    """What `csid doctor` advises for each fault of a link. The defaults fit any radio."""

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
    bare_frames: str | None = None  # None if records without CSI are no fault
    antennas: str | None = None  # for a weak or missing one; None if they share one reading
