"""Packets as plain arrays, for people's own analyses, and the way back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import CsidError
from .packets import Csi, Layout, Packets, layout_of

ABSENT: Final = np.complex64(complex(np.nan, np.nan))
_BLOCK_PACKETS: Final = 4096
_MAX_PATTERNS: Final = 200
_BANDWIDTHS_MHZ: Final = (20, 40, 80, 160)


@dataclass(frozen=True)
class CsiArrays:
    """The packets of one stream. The first three fields are enough to make one."""

    time_s: NDArray[np.float64]  # [packet], never decreasing
    csi: NDArray[np.complexfloating]  # [packet, subcarrier, antenna, stream]; NaN where absent
    subcarrier_hz: NDArray[np.float64]  # [subcarrier], rising
    rss_dbm: NDArray[np.float32] | None = None  # [packet, antenna]
    breaks: NDArray[np.bool_] | None = None  # [packet], the time since the one before is unknown
    radio: str = ""
    damaged_s: float = 0.0  # an estimate of the time that went with damaged records

    def __post_init__(self) -> None:
        time_s, hz = (
            np.asarray(it, np.float64).ravel() for it in (self.time_s, self.subcarrier_hz)
        )
        csi = np.asarray(self.csi)
        if not np.iscomplexobj(csi):
            raise CsidError(f"csi must be complex, not {csi.dtype}: amplitudes are not enough")
        if not (2 <= csi.ndim <= 4 and csi.size and csi.shape[:2] == (len(time_s), len(hz))):
            raise CsidError(
                f"csi has the shape {csi.shape}, and must be [packet, subcarrier, antenna, stream] "
                f"with a packet for each of {len(time_s)} times, and {len(hz)} subcarriers"
            )
        if not (np.isfinite(time_s).all() and (np.diff(time_s) >= 0).all()):
            raise CsidError("time_s must be finite, and never decrease: sort the packets")
        if not (len(hz) > 1 and np.isfinite(hz).all() and (np.diff(hz) > 0).all()):
            raise CsidError("subcarrier_hz must be two or more rising frequencies: sort them")
        csi = csi.reshape((*csi.shape, 1, 1)[:4])  # the last axes may be left out
        for name, value in {"time_s": time_s, "csi": csi, "subcarrier_hz": hz}.items():
            object.__setattr__(self, name, value)

    def patterns(self) -> Iterator["Pattern"]:
        """Each set of live cells that occurs. Packets with none are left out."""
        live = np.isfinite(self.csi)
        if live.all():
            yield Pattern(*map(np.arange, live.shape))
            return
        by_antenna = live.any(axis=1)
        axes = [live.any(axis=(2, 3)), by_antenna.any(axis=2), by_antenna.any(axis=1)]
        bits = np.packbits(np.hstack(axes), axis=1)
        keys = bits.view(f"V{bits.shape[1]}")[:, 0]
        _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
        if len(firsts) > _MAX_PATTERNS:
            raise CsidError(
                f"csi has over {_MAX_PATTERNS} patterns of NaN, which marks whole subcarriers, "
                "antennas and streams as absent: make single missing values 0"
            )
        for kind, first in enumerate(firsts):
            if axes[0][first].any():
                cells = (np.flatnonzero(axis[first]) for axis in axes)
                yield Pattern(np.flatnonzero(kinds == kind), *cells)

    def cells_of(self, pattern: "Pattern") -> Csi:
        """The live cells, each packet scaled by a power of 2 to what a radio might give."""
        cells = self.csi[pattern.packets]
        for axis, own in enumerate(pattern[1:], 1):
            cells = cells if len(own) == cells.shape[axis] else cells.take(own, axis)
        parts = np.ascontiguousarray(cells).view(cells.real.dtype)
        parts[~np.isfinite(parts)] = 0
        _, exponents = np.frexp(np.abs(parts).max(axis=(1, 2, 3), keepdims=True))
        scaled: Csi = np.ldexp(parts, 7 - exponents).astype(np.float32).view(np.complex64)
        return scaled

    def packets(self) -> Iterator[Packets]:
        """Blocks for the models. Their times count from the first packet."""
        patterns = [(it, self._layout(it)) for it in self.patterns()]
        if not patterns:
            raise CsidError("csi holds nothing but NaN")
        for start in range(0, len(self.time_s), _BLOCK_PACKETS):
            parts = [(it.within(start, start + _BLOCK_PACKETS), layout) for it, layout in patterns]
            if parts := [(it, layout) for it, layout in parts if len(it.packets)]:
                order = np.concatenate([it.packets for it, _ in parts]).argsort()
                yield Packets.join([self._block(*part) for part in parts])[order]

    def _layout(self, pattern: "Pattern") -> Layout:
        hz = self.subcarrier_hz[pattern.subcarriers]
        mhz = next((it for it in _BANDWIDTHS_MHZ if np.ptp(hz) < it * 1e6), _BANDWIDTHS_MHZ[-1])
        if hz[0] > mhz * 1e6:  # with the carrier
            hz = hz - (hz[0] + hz[-1]) / 2
        antennas = tuple(pattern.antennas.tolist())
        return layout_of(mhz, tuple(hz.tolist()), antennas, len(pattern.streams), self.radio)

    def _block(self, pattern: "Pattern", layout: Layout) -> Packets:
        cells = self.cells_of(pattern)
        csi = np.zeros((*cells.shape[:2], self.csi.shape[2], cells.shape[3]), np.complex64)
        csi[:, :, pattern.antennas] = cells
        block = Packets.of(self.time_s[pattern.packets] - self.time_s[0], csi, layout)
        if self.breaks is not None:
            block.breaks[:] = np.ravel(self.breaks)[pattern.packets]
        return block


class Pattern(NamedTuple):
    """The packets that have the same live cells, and those cells. All are indices."""

    packets: NDArray[np.intp]
    subcarriers: NDArray[np.intp]
    antennas: NDArray[np.intp]
    streams: NDArray[np.intp]

    def within(self, start: int, end: int) -> "Pattern":
        """The same for a range of packets."""
        return self._replace(packets=self.packets[slice(*self.packets.searchsorted([start, end]))])
