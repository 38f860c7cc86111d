"""The facts about a stream of packets, for `inspect` and `doctor`."""

from collections import Counter
from typing import Final

import numpy as np
from pydantic import BaseModel

from ...drivers.packets import Layout, Packets
from ...drivers.recordings import read_packets
from ...drivers.stream import PacketStream
from ..process.text import printable

GAP_S: Final = 0.5


class Summary(BaseModel):
    """One row of `csid inspect`."""

    path: str
    records: int  # good CSI records
    rejected: int  # damaged or cut
    other_records: int  # without CSI, such as 802.11 frames
    lost: int  # counted by the driver, and not in the stream
    duration_s: float
    rate_hz: float
    antennas: list[str]  # each Nrx x Ntx that occurs, the commonest first
    bandwidth_mhz: list[int]
    rss_dbm: list[float | None]  # the mean for each antenna
    gaps: int
    longest_gap_s: float
    clock_steps: int
    clock_dead: bool  # the radio's clock stood still, so times are assumed


class Tally:
    """Adds up a stream block by block."""

    def __init__(self) -> None:
        self.stream = PacketStream()
        self._layouts = Counter[Layout]()
        self._rss_sum, self._rss_count = Counter[int](), Counter[int]()  # by antenna
        self._gaps = 0
        self._last_s = self._longest_s = 0.0

    def add(self, packets: Packets) -> None:
        """Count packets that came from `stream`."""
        if not len(packets):
            return
        self._layouts.update(packets.layout.tolist())
        self._rss_sum.update(dict(enumerate(np.nansum(packets.rss_dbm, axis=0, dtype=float))))
        self._rss_count.update(dict(enumerate(np.isfinite(packets.rss_dbm).sum(axis=0))))
        waits = np.diff(packets.time_s, prepend=self._last_s)
        self._gaps += int(np.count_nonzero(waits > GAP_S))
        self._longest_s = max(self._longest_s, float(waits.max()))
        self._last_s = float(packets.time_s[-1])

    def summary(self, name: str) -> Summary:
        """What has been added so far."""
        counts, clock = self.stream.counts, self.stream.clock
        shapes = Counter[str]()
        for layout, count in self._layouts.items():
            shapes[f"{len(layout.antennas)}x{layout.n_streams}"] += count
        return Summary(
            path=printable(name),
            records=counts.records,
            rejected=counts.rejected,
            other_records=counts.other,
            lost=self.stream.clock.lost,
            duration_s=round(self._last_s, 3),
            rate_hz=round((counts.records - 1) / self._last_s, 2) if self._last_s else 0,
            antennas=[shape for shape, _ in shapes.most_common()],
            bandwidth_mhz=sorted({layout.bandwidth_mhz for layout in self._layouts}),
            rss_dbm=[
                round(self._rss_sum[antenna] / count, 1) if count else None
                for antenna, count in self._rss_count.items()
            ],
            gaps=self._gaps,
            longest_gap_s=round(self._longest_s, 3),
            clock_steps=clock.steps,
            clock_dead=clock.guessed > 0,
        )


def summarise(path: str) -> Summary:
    """Read a recording through."""
    tally = Tally()
    for packets in read_packets(path, tally.stream):
        tally.add(packets)
    return tally.summary(path)
