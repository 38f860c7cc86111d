"""The Intel 5300, with the Linux 802.11n CSI Tool's driver and its `.dat` records."""

from functools import partial
from typing import Final

from ..base import Parsed, Radio
from ..remedies import Remedies
from .decoder import decode_records
from .framer import Framer
from .records import NAME


class DatParser:
    """Frames, checks and decodes `.dat` bytes."""

    def __init__(self, *, scaled: bool = False) -> None:
        self._framer, self._scaled = Framer(), scaled
        self.counts = self._framer.counts

    def parse(self, chunk: bytes, *, final: bool) -> Parsed:
        """The records that these bytes complete."""
        records, whole = self._framer.feed(chunk, final=final)
        return Parsed(decode_records(records, scaled=self._scaled), whole)


_ONLY_HT: Final = (
    "CSI comes only from 802.11n frames: use an unencrypted 802.11n access point, or inject "
    "with monitor_tx_rate 0x4101 and the address 00:16:ea:12:34:56"
)

INTEL_5300 = Radio(
    name=NAME,
    suffix=".dat",
    new_parser=DatParser,
    no_csi_advice="capture with connector_log=0x1 or 0x5, from an 802.11n sender",
    new_scaled_parser=partial(DatParser, scaled=True),
    source="netlink",
    remedies=Remedies(
        silence=f"start the sender and its traffic, such as `ping ACCESS_POINT`. {_ONLY_HT}; "
        "connector_log must have bit 0x1",
        loss="lower the packet rate, or raise netlink.buffer_mb",
        faster="send faster: `sudo ping -i 0.01 ACCESS_POINT`, or a shorter delay in the injector",
        dead_clock="reload the driver; until then packets are timed by their arrival",
        late="log_to_file holds back 4096 bytes: send faster, or use log_to_server or netlink",
        transmitters="use a channel with one sender, and fix the access point's rate so it keeps "
        "its antennas",
        bare_frames=_ONLY_HT,
        antennas="check the cable and connector of each",
    ),
)
