"""Reads a whole recording into one `CsiArrays`."""

import math
from pathlib import Path
from typing import Final

import numpy as np
from numpy.typing import NDArray

from .arrays import ABSENT, CsiArrays
from .damage import damaged_s
from .errors import CsidError
from .packets import Csi, Layout, Packets
from .recordings import MAX_LOADED_BYTES, read_packets
from .senders import parse_mac
from .stream import PacketStream

_CHUNK_BYTES: Final = 512 << 10  # so that a block's memory is in the cache, and is used again


def read_csi(
    path: str | Path, *, sender: str | int | None = None, scaled: bool = True
) -> CsiArrays:
    """The packets of any radio's recording, `scaled` as its MATLAB tools do.

    Damaged records are left out. Without a `sender`, a MAC address, the busiest is followed.
    """
    stream = PacketStream(parse_mac(sender) if isinstance(sender, str) else sender, scaled=scaled)
    table, parts = _Table(path), []
    for block in filter(len, read_packets(path, stream, _CHUNK_BYTES)):
        table.append(block, Path(path).stat().st_size / stream.n_bytes)
        no_csi = np.empty((len(block), 0, 0, 0), np.complex64)
        parts.append(
            Packets(block.time_s, block.breaks, no_csi, block.layout, block.rss_dbm, block.sender)
        )
    if not parts:
        raise CsidError(f"{path} has no packet that can be timed")
    rest = Packets.join(parts)
    about = rest.layout[0].radio, damaged_s(stream, float(rest.time_s[-1]))
    return CsiArrays(rest.time_s, table.filled, table.hz, rest.rss_dbm, rest.breaks, *about)


class _Table:
    """One array that grows in every axis. Fresh memory is slow, so no block is kept beside it."""

    def __init__(self, path: str | Path) -> None:
        self.hz: NDArray[np.float64] = np.empty(0)
        self._path, self._n_filled = path, 0
        self._csi: Csi = np.empty((0, 0, 0, 0), np.complex64)
        self._layouts: set[Layout] = set()

    @property
    def filled(self) -> Csi:
        return self._csi[: self._n_filled]

    def append(self, block: Packets, times_as_much: float) -> None:
        """Add packets. The file is expected to hold `times_as_much` as has come with them."""
        parts, end = list(block.by_layout()), self._n_filled + len(block)
        layouts = self._layouts | {layout for layout, _ in parts}
        if end > len(self._csi) or layouts != self._layouts:
            self._layouts = layouts
            # A packed file holds more than its size says.
            self._grow(
                end, math.ceil(end * (1.05 * times_as_much if times_as_much >= 1 else 2)), block
            )
        out, self._n_filled = self._csi[self._n_filled : end], end
        for layout, own in parts:
            sizes = len(layout.subcarrier_hz), len(layout.antennas), layout.n_streams
            cells = block.csi[own, : sizes[0], :, : sizes[2]]
            if sizes != out.shape[1:]:
                rows = self.hz.searchsorted(layout.subcarrier_hz)[:, None]
                spread = np.full((len(cells), *out.shape[1:]), ABSENT)
                spread[:, rows, layout.antennas, : sizes[2]] = cells[:, :, layout.antennas]
                cells = spread
            out[own] = cells

    def _grow(self, n_needed: int, n_expected: int, block: Packets) -> None:
        hz = np.array(sorted({hz for it in self._layouts for hz in it.subcarrier_hz}))
        n_antennas = max(self._csi.shape[2], block.csi.shape[2])
        cells = len(hz), n_antennas, max(it.n_streams for it in self._layouts)
        if n_needed <= len(self._csi) and cells == self._csi.shape[1:]:
            return
        most = MAX_LOADED_BYTES // (math.prod(cells) * ABSENT.nbytes)
        if n_needed > most:
            raise CsidError(
                f"{self._path} is over the limit of {MAX_LOADED_BYTES >> 30} GiB of CSI: use a part"
            )
        old, self._csi = self.filled, np.empty((min(n_expected, most), *cells), np.complex64)
        self.filled[:] = ABSENT
        self.filled[:, hz.searchsorted(self.hz), : old.shape[2], : old.shape[3]] = old
        self.hz = hz
