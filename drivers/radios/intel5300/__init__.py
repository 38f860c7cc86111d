"""The Intel 5300, with the Linux 802.11n CSI Tool's driver and its `.dat` records."""

from ..base import Parsed, Radio
from .decoder import decode_records
from .framer import Framer
from .records import NAME


class DatParser:
    """Frames, checks and decodes `.dat` bytes."""

    def __init__(self) -> None:
        self._framer = Framer()
        self.counts = self._framer.counts

    def parse(self, chunk: bytes, *, final: bool) -> Parsed:
        """The records that these bytes complete."""
        records, whole = self._framer.feed(chunk, final=final)
        return Parsed(decode_records(records), whole)


INTEL_5300 = Radio(
    name=NAME,
    suffix=".dat",
    new_parser=DatParser,
    no_csi_advice="capture with connector_log=0x1 or 0x5, from an 802.11n sender",
)
