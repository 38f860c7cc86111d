"""The facts about a stream of packets, for `inspect` and `doctor`."""

from typing import Final

import numpy as np
from pydantic import BaseModel

from ..drivers.clock import Packets
from ..drivers.files import read_packets
from ..drivers.records import HT40_FLAG, N_ANTENNAS, antenna_rss_dbm
from ..drivers.stream import PacketStream
from .terminal import printable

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
    rss_dbm: list[float | None]  # the mean for antennas A, B and C
    gaps: int
    longest_gap_s: float
    clock_steps: int
    clock_dead: bool  # the card's clock stood still, so times are assumed


class Tally:
    """Adds up a stream block by block."""

    def __init__(self) -> None:
        self.stream = PacketStream()
        self._shapes = np.zeros(16, np.int64)  # [4 * Nrx + Ntx]
        self._rss_sum, self._rss_count = np.zeros(N_ANTENNAS), np.zeros(N_ANTENNAS)
        self._wide = self._gaps = 0
        self._last_s = self._longest_s = 0.0

    def add(self, packets: Packets) -> None:
        """Count packets that came from `stream`."""
        records = packets.records
        if not len(records):
            return
        self._shapes += np.bincount(4 * records["n_rx"] + records["n_tx"], minlength=16)
        rss = antenna_rss_dbm(records)
        self._rss_sum += np.nansum(rss, axis=0)
        self._rss_count += np.isfinite(rss).sum(axis=0)
        self._wide += int(np.count_nonzero(records["rate"] & HT40_FLAG))
        waits = np.diff(packets.time_s, prepend=self._last_s)
        self._gaps += int(np.count_nonzero(waits > GAP_S))
        self._longest_s = max(self._longest_s, float(waits.max()))
        self._last_s = float(packets.time_s[-1])

    def summary(self, name: str) -> Summary:
        """What has been added so far."""
        counts, clock = self.stream.counts, self.stream.clock
        shapes = [shape for shape in np.argsort(-self._shapes) if self._shapes[shape]]
        widths = {20: self._shapes.sum() - self._wide, 40: self._wide}
        return Summary(
            path=printable(name),
            records=counts.records,
            rejected=counts.rejected,
            other_records=counts.other,
            lost=self.stream.lost,
            duration_s=round(self._last_s, 3),
            rate_hz=round((counts.records - 1) / self._last_s, 2) if self._last_s else 0,
            antennas=[f"{shape // 4}x{shape % 4}" for shape in shapes],
            bandwidth_mhz=[width for width, count in widths.items() if count],
            rss_dbm=[
                round(total / count, 1) if count else None
                for total, count in zip(self._rss_sum, self._rss_count, strict=True)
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
