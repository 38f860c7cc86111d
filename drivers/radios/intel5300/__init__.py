"""The Intel 5300, with the Linux 802.11n CSI Tool's driver and its `.dat` records."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..base import Parsed, Radio
from .decoder import decode, decode_records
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
        decoded = decode_records(records)
        if self._scaled:
            decoded = replace(decoded, csi=decode(records, scaled=True).astype(np.complex64))
        return Parsed(decoded, whole)


INTEL_5300 = Radio(
    name=NAME,
    suffix=".dat",
    new_parser=DatParser,
    no_csi_advice="capture with connector_log=0x1 or 0x5, from an 802.11n sender",
    new_scaled_parser=partial(DatParser, scaled=True),
)
