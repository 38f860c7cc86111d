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
_FEW_REPEATS: Final = 8  # of a first timestamp, as when a line is printed twice


class Summary(BaseModel):
    """One row of `csid inspect`."""

    path: str
    radio: str
    records: int  # good CSI records, of every sender
    rejected: int  # damaged or cut
    other_records: int  # without CSI, such as 802.11 frames or lines of a log
    lost: int  # counted by the driver, and not in the stream
    senders: dict[str, int]  # the packets of the busiest, by MAC address
    sender: str | None  # the one that is followed; all below is about its packets
    packets: int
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

    def __init__(self, sender: int | None = None) -> None:
        self.stream = PacketStream(sender)
        self._layouts = Counter[Layout]()
        self._rss_sum, self._rss_count = Counter[int](), Counter[int]()  # by antenna
        self._gaps = 0
        self._first_s = self._last_s = self._longest_s = 0.0

    def add(self, packets: Packets) -> None:
        """Count packets that came from `stream`."""
        if not len(packets):
            return
        if not self._layouts:
            self._first_s = self._last_s = float(packets.time_s[0])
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
        n_packets, duration_s = self._layouts.total(), self._last_s - self._first_s
        shapes = Counter[str]()
        for layout, count in self._layouts.items():
            shapes[f"{len(layout.antennas)}x{layout.n_streams}"] += count
        return Summary(
            path=printable(name),
            radio=self.stream.radio.name,
            records=counts.records,
            rejected=counts.rejected,
            other_records=counts.other,
            lost=self.stream.clock.lost,
            senders=self.stream.senders.busiest(),
            sender=self.stream.senders.followed_mac,
            packets=n_packets,
            duration_s=round(duration_s, 3),
            rate_hz=round((n_packets - 1) / duration_s, 2) if duration_s else 0,
            antennas=[shape for shape, _ in shapes.most_common()],
            bandwidth_mhz=sorted({layout.bandwidth_mhz for layout in self._layouts}),
            rss_dbm=[
                round(self._rss_sum[antenna] / count, 1) if count else None
                for antenna, count in self._rss_count.items()
            ],
            gaps=self._gaps,
            longest_gap_s=round(self._longest_s, 3),
            clock_steps=clock.steps,
            clock_dead=clock.guessed > min(_FEW_REPEATS, counts.records / 2),
        )


def list_senders(senders: dict[str, int], followed: str | None) -> str:
    """Senders with their numbers of packets, for people."""
    return ", ".join(
        f"{address} ({count}{', followed' * (address == followed)})"
        for address, count in senders.items()
    )


def summarise(path: str, sender: int | None = None) -> Summary:
    """Read a recording through."""
    tally = Tally(sender)
    for packets in read_packets(path, tally.stream):
        tally.add(packets)
    return tally.summary(path)
