"""Lays a simulated body over a real recording of a still room, which keeps the card's own noise."""

from pathlib import Path
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ..errors import CsidError
from ..packets import Csi, Packets
from ..radios.intel5300.records import (
    N_ANTENNAS,
    N_SUBCARRIERS,
    SUBCARRIERS_HT20,
)
from ..recordings import load_packets
from .body import Floats
from .room import phasor

_MIN_DURATION_S: Final = 2.0
_MAX_BYTES: Final = 512 << 20
_LONGEST_WAIT_S: Final = 0.25  # gaps are closed up to this


class Background:
    """The packets of a recording that have its most common antennas, played to and fro."""

    def __init__(self, packets: Packets, name: str = "the background") -> None:
        self._packets = packets = packets.of_usual_layout()
        self._waits_s = np.diff(packets.time_s).clip(0, _LONGEST_WAIT_S)
        if self._waits_s.sum() < _MIN_DURATION_S:
            raise CsidError(f"{name} is too short: a background needs {_MIN_DURATION_S:g} s of CSI")
        if packets.csi.shape[1:3] != (N_SUBCARRIERS, N_ANTENNAS):
            raise CsidError(f"{name} cannot be a background: the simulator needs an Intel 5300's")
        self.n_tx: int = packets.layout[0].n_streams
        first = packets.csi[0, ..., : self.n_tx]
        # The card's detection delay is no part of the room; the echoes must not inherit it twice.
        slope = np.angle(np.vdot(first[:13], first[1:14])) / 2
        self._room_phase = phasor(np.angle(first) - slope * SUBCARRIERS_HT20[:, None, None])

    @classmethod
    def load(cls, path: str | Path) -> "Background":
        """A whole recording as a background."""
        return cls(load_packets(path, max_bytes=_MAX_BYTES), str(path))

    def schedule(
        self, duration_s: float, rng: np.random.Generator
    ) -> tuple[Floats, NDArray[np.intp]]:
        """The times of a scene's packets, and which recorded packet each is."""
        there = np.arange(len(self._waits_s))
        lap, waits_s = np.r_[there, there[::-1] + 1], np.r_[self._waits_s, self._waits_s[::-1]]
        n_laps = int(duration_s / waits_s.sum()) + 1
        order = (rng.integers(len(there)) + np.arange(n_laps * len(lap))) % len(lap)
        time_s = np.r_[0, np.cumsum(waits_s[order[:-1]])]
        within = time_s <= duration_s
        return time_s[within], lap[order[within]]

    def overlay(self, echoes: Csi, time_s: Floats, which: NDArray[np.intp]) -> Packets:
        """Recorded packets plus echoes, which take each packet's own gain and phase errors."""
        packets = self._packets[which]
        real = packets.csi[..., : self.n_tx]
        size = np.abs(real)
        level = np.sqrt(np.mean(size**2, axis=(1, 2, 3), keepdims=True))
        errors = real / np.maximum(size, 1e-6) * self._room_phase.conj()
        csi = real + 0.8 * level * errors * echoes
        csi *= level / np.sqrt(np.mean(np.abs(csi) ** 2, axis=(1, 2, 3), keepdims=True))
        return Packets.of(time_s.round(6), csi.round(), packets.layout[0], packets.rss_dbm)
