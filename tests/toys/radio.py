"""A toy radio, as drivers/radios/toy/__init__.py: two antennas and 12 subcarriers."""

import numpy as np

from csid.drivers.packets import layout_of
from csid.drivers.radios.base import Decoded, Parsed, Radio, RecordCounts

MAGIC = b"TOY!"
RECORD = np.dtype([("magic", "S4"), ("timestamp_us", "<u4"), ("csi", "<c8", (12, 2, 1))])
LAYOUT = layout_of(20, tuple(np.linspace(-8e6, 8e6, 12).tolist()), (0, 1), 1, "Toy")


class ToyParser:
    """Records of one size. A real parser would also find its way back after damage."""

    def __init__(self):
        self.counts, self._pending = RecordCounts(), b""

    def parse(self, chunk, *, final):
        data = self._pending + chunk
        records = np.frombuffer(data, RECORD, len(data) // RECORD.itemsize)
        self._pending = b"" if final else data[records.nbytes :]
        good = records[records["magic"] == MAGIC]
        self.counts.records += len(good)
        self.counts.skipped_bytes += len(data) - len(self._pending) - good.nbytes
        decoded = Decoded(
            timestamp_us=good["timestamp_us"],
            counter=np.zeros(len(good), np.uint16),
            csi=good["csi"],
            layout=np.full(len(good), LAYOUT),
            rss_dbm=np.full((len(good), 2), np.nan, np.float32),
            sender=np.zeros(len(good), np.uint64),
        )
        return Parsed(decoded, [good.tobytes()])


TOY = Radio(name="Toy", suffix=".toy", new_parser=ToyParser, no_csi_advice="wind it up")
