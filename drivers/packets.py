"""Packets: timed CSI, in one form for every radio."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import ClassVar, Final, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .blocks import Block

Csi: TypeAlias = NDArray[np.complex64]  # [packet, subcarrier, antenna, stream]


@dataclass(frozen=True, eq=False)
class Layout:
    """Which cells of a packet's CSI are live. Get one from `layout_of`, so that `is` compares."""

    bandwidth_mhz: int
    subcarrier_hz: tuple[float, ...]  # from the carrier, rising; they fill the axis from its start
    antennas: tuple[int, ...]  # the live ones, rising
    n_streams: int
    radio: str  # its name; empty for CSI that came as plain arrays


@cache
def layout_of(
    bandwidth_mhz: int,
    subcarrier_hz: tuple[float, ...],
    antennas: tuple[int, ...],
    n_streams: int,
    radio: str = "",
    /,
) -> Layout:
    """The one `Layout` with these values."""
    return Layout(bandwidth_mhz, subcarrier_hz, antennas, n_streams, radio)


@dataclass(frozen=True, slots=True)
class Packets(Block):
    """Consecutive packets of one stream."""

    time_s: NDArray[np.float64]  # [packet], since the stream's first packet; never decreasing
    breaks: NDArray[np.bool_]  # [packet], the true time since the packet before is unknown
    csi: Csi  # in the radio's own units; 0 in the cells that are not live
    layout: NDArray[np.object_]  # [packet], of `Layout`
    rss_dbm: NDArray[np.float32]  # [packet, antenna]; NaN if unused or unknown
    sender: NDArray[np.uint64]  # [packet], a MAC address; 0 where the radio names none

    FILLERS: ClassVar[dict[str, float]] = {"rss_dbm": np.nan}

    @classmethod
    def of(
        cls,
        time_s: NDArray[np.float64],
        csi: NDArray[np.complexfloating],
        layout: Layout,
        rss_dbm: NDArray[np.floating] | float = np.nan,
    ) -> Self:
        """Unbroken packets of one layout and one unnamed sender."""
        n_packets, _, n_antennas, _ = csi.shape
        return cls(
            time_s,
            np.zeros(n_packets, bool),
            csi.astype(np.complex64, copy=False),
            np.full(n_packets, layout),
            np.full((n_packets, n_antennas), rss_dbm, np.float32),
            np.zeros(n_packets, np.uint64),
        )

    def between(self, start_s: float, end_s: float) -> Self:
        """Those from `start_s` until before `end_s`."""
        return self[slice(*self.time_s.searchsorted([start_s, end_s]))]

    def split(self, begins_part: NDArray[np.bool_]) -> Iterator[tuple[int, Self]]:
        """The parts that begin at the first packet and where told, each with its first index."""
        edges = [0, *(np.flatnonzero(begins_part[1:]) + 1).tolist(), len(self)]
        if len(edges) > 2:
            yield from ((start, self[start:end]) for start, end in pairwise(edges))
        elif len(self):
            yield 0, self

    def in_steps(self, step_s: float) -> Iterator[Self]:
        """The parts between the multiples of `step_s` of stream time."""
        return (part for _, part in self.split(np.diff(self.time_s // step_s, prepend=0) > 0))

    def by_layout(self) -> Iterator[tuple[Layout, slice | NDArray[np.bool_]]]:
        """Each layout that occurs, with an index of its packets."""
        left = np.ones(len(self), bool)
        while left.any():
            layout = self.layout[left.argmax()]
            own = self.layout == layout
            yield layout, slice(None) if own.all() else own
            left &= ~own

    def of_usual_layout(self) -> Self:
        """Those that have the commonest layout."""
        return self[max((own for _, own in self.by_layout()), key=lambda it: len(self.time_s[it]))]


NO_PACKETS: Final = Packets.of(
    np.empty(0), np.empty((0, 0, 0, 0), np.complex64), layout_of(0, (), (), 0)
)
