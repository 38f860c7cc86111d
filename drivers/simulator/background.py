"""Lays a simulated body over a real recording of a still room, which keeps the card's own noise."""

from pathlib import Path
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ..clock import Packets
from ..decoder import decode
from ..encoder import encode
from ..errors import CsidError
from ..files import load_packets
from ..records import SUBCARRIERS_HT20, Records, live_antennas, take
from .body import Floats
from .room import Channel, phasor

_MIN_DURATION_S: Final = 2.0
_MAX_PACKETS: Final = 1_000_000
_LONGEST_WAIT_S: Final = 0.25  # gaps are closed up to this


class Background:
    """The packets of a recording that have its most common antennas, played to and fro."""

    def __init__(self, packets: Packets, name: str = "the background") -> None:
        shapes = live_antennas(packets.records) + 8 * packets.records["n_tx"]
        usual = shapes == np.bincount(shapes).argmax()
        self._records = take(packets.records, usual)
        self._waits_s = np.diff(packets.time_s[usual]).clip(0, _LONGEST_WAIT_S)
        if self._waits_s.sum() < _MIN_DURATION_S:
            raise CsidError(f"{name} is too short: a background needs {_MIN_DURATION_S:g} s of CSI")
        self.n_tx = int(self._records["n_tx"][0])
        first = decode(self._records[:1])[0]
        # The card's detection delay is no part of the room; the echoes must not inherit it twice.
        slope = np.angle(np.vdot(first[:13], first[1:14])) / 2
        self._room_phase = phasor(np.angle(first) - slope * SUBCARRIERS_HT20[:, None, None])

    @classmethod
    def load(cls, path: str | Path) -> "Background":
        """A whole recording as a background."""
        return cls(load_packets(path, _MAX_PACKETS), str(path))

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

    def overlay(
        self, echoes: Channel, time_s: Floats, which: NDArray[np.intp], first_count: int
    ) -> Records:
        """Recorded packets plus echoes, which take each packet's own gain and phase errors."""
        records = take(self._records, which)
        real = decode(records).astype(np.complex64)
        size = np.abs(real)
        level = np.sqrt(np.mean(size**2, axis=(1, 2, 3), keepdims=True))
        errors = real / np.maximum(size, 1e-6) * self._room_phase.conj()
        csi = real + 0.8 * level * errors * echoes
        csi *= level / np.sqrt(np.mean(np.abs(csi) ** 2, axis=(1, 2, 3), keepdims=True))
        return encode(
            csi,
            np.round(time_s * 1e6),
            antenna_order=records["antenna_sel"][:, None] >> np.array([0, 2, 4]) & 3,
            n_rx=int(records["n_rx"][0]),
            count=first_count + np.arange(len(records)),
            rssi_db=records["rssi_db"],
            agc_db=records["agc_db"],
            noise_dbm=records["noise_dbm"],
            rate=records["rate"],
        )
