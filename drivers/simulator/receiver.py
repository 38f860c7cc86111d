"""What an Intel 5300 makes of a channel: when packets come, and how their CSI is spoiled."""

from typing import Final

import numpy as np

from ..packets import Csi, Packets
from ..radios.intel5300.records import N_ANTENNAS, SUBCARRIERS_HT20, intel_layout
from .body import Floats
from .room import phasor

_BAND_POSITION: Final = (SUBCARRIERS_HT20 / 28).astype(np.float32)  # -1 to 1
_FILTER: Final = 1 - 0.3 * _BAND_POSITION**8  # the receiver's roll-off at the band's edges
_RIPPLE_SHAPES: Final = np.array([_BAND_POSITION, _BAND_POSITION**2])
_LEVEL_COUNTS: Final = 24.0  # where gain control holds the CSI


class Receiver:
    """One receiver, with impairments drawn from `rng`."""

    def __init__(self, rng: np.random.Generator, band: str, n_rx: int = N_ANTENNAS) -> None:
        self._rng, self._n_rx = rng, n_rx
        self._turns_by_quarters = band == "2.4"
        self._noise = 10 ** (-rng.uniform(24, 36) / 20)  # against the signal
        self._ripple = 0.005 * 2 ** rng.uniform(-1.5, 1.7)  # of the gain, from packet to packet
        self._chain_gains = 10 ** (-rng.exponential(3, N_ANTENNAS).clip(0, 10) / 20)
        # Some senders' signals are jagged over the subcarriers, always in the same way.
        self._filter = _FILTER * np.exp(rng.normal(0, rng.choice([0, 0, 0.15]), len(_FILTER)))
        self._loss = rng.choice([0.0, 0.01, 0.04])
        self._jitter = rng.choice([0.003, 0.03, 0.2])  # of the packet interval
        self._level_dbm = -6 - int(rng.integers(25, 50))

    def packet_times(self, duration_s: float, rate_hz: float) -> Floats:
        """When packets arrive. The first does at 0, so that stream time is the scene's time."""
        slots = np.arange(int(duration_s * rate_hz) + 1)
        late = self._rng.normal(0, self._jitter, len(slots)).clip(-0.45, 0.45)
        arrives = self._rng.random(len(slots)) >= self._loss
        late[0], arrives[0] = 0, True
        time_s: Floats = np.minimum((slots + late)[arrives] / rate_hz, duration_s).round(6)
        return time_s

    def measure(self, channel: Csi, time_s: Floats) -> Packets:
        """The next packets, given a channel of about unit power."""
        rng, (n_packets, _, _, n_tx) = self._rng, channel.shape
        common, slope = rng.uniform(0, 2 * np.pi, (n_packets, 1)), rng.normal(4, 1, (n_packets, 1))
        ripple = self._ripple * rng.standard_t(5, (n_packets, 2)) @ _RIPPLE_SHAPES
        by_subcarrier = phasor(common - slope * _BAND_POSITION) * self._filter * (1 + ripple)
        quarters = rng.integers(4, size=(n_packets, N_ANTENNAS)) * self._turns_by_quarters
        by_antenna = phasor(quarters * np.pi / 2) * self._chain_gains / self._chain_gains.max()
        csi = channel * by_subcarrier.astype(np.complex64)[:, :, None, None]
        csi *= by_antenna.astype(np.complex64)[:, None, :, None]
        noise = rng.standard_normal((*csi.shape, 2), np.float32).view(np.complex64)[..., 0]
        csi += noise * np.float32(self._noise / 2)

        power = np.mean(csi.real**2 + csi.imag**2, axis=(1, 3))  # [packet, antenna]
        level_db = 10 * np.log10(power) + rng.normal(0, 0.4, power.shape)
        level_db[:, self._n_rx :] = -np.inf
        gain_db = np.round(rng.normal(0, 0.4, n_packets) - level_db.max(axis=1))
        csi *= (_LEVEL_COUNTS * 10 ** (gain_db / 20)).astype(np.float32)[:, None, None, None]
        csi[:, :, self._n_rx :] = 0
        counts = csi.view(np.float32)
        np.clip(counts.round(), -128, 127, out=counts)
        rss_dbm = np.round(self._level_dbm + np.where(level_db > -np.inf, level_db, np.nan))
        return Packets.of(time_s, csi, intel_layout(tuple(range(self._n_rx)), n_tx), rss_dbm)
