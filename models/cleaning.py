"""Cleaned CSI, for people's own analyses. The models need none: they read covariances.

Each packet is the channel times a factor g exp(j (a + b f)) that all its antennas and streams
share: gain, carrier phase and timing slope. On some links each antenna has a quarter turn too.
The factor is fitted against the static channel of each half second, and divided out. So a
moving echo keeps the sign of its Doppler shift, which a plain linear fit of the phase loses.
"""

from itertools import pairwise
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ..drivers.arrays import ABSENT, CsiArrays
from ..drivers.packets import Csi

_STATIC_S: Final = 0.5
_N_AVERAGED: Final = 16  # packets that make a static channel
_N_PROBED: Final = 2000  # pairs of packets, for quarter turns
_TURNS: Final = np.array([1, -1j, -1, 1j], np.complex64)  # what undoes each
_TINY: Final = np.float32(1e-12)


def clean_csi(arrays: CsiArrays) -> Csi:
    """CSI of the same shape, with a mean power of 1 in each packet."""
    clean = np.full(arrays.csi.shape, ABSENT)
    for pattern in arrays.patterns():
        aligner = _Aligner(arrays.subcarrier_hz[pattern.subcarriers])
        if len(pattern.packets) > 1:
            stride = len(pattern.packets) // _N_PROBED + 1
            pairs = pattern.packets[:-1:stride], pattern.packets[1::stride]
            aligner.look_for_turns(*(arrays.cells_of(pattern._replace(packets=it)) for it in pairs))
        firsts = np.flatnonzero(np.diff(arrays.time_s[pattern.packets] // _STATIC_S)) + 1
        edges = np.unique([0, *firsts // _N_AVERAGED * _N_AVERAGED, len(pattern.packets)])
        is_whole = tuple(map(len, pattern[1:])) == clean.shape[1:]
        for start, end in pairwise(edges.tolist()):
            part = pattern._replace(packets=pattern.packets[start:end])
            clean[part.packets if is_whole else np.ix_(*part)] = aligner.push(arrays.cells_of(part))
    return clean


class _Aligner:
    """Cleans the packets of one layout. Each static channel is aligned to the one before."""

    def __init__(self, subcarrier_hz: NDArray[np.float64]) -> None:
        steps_hz = np.diff(subcarrier_hz)
        usual_hz = np.sort(steps_hz)[len(steps_hz) // 2] if len(steps_hz) else 1
        self._neighbours = np.flatnonzero(np.isclose(steps_hz, usual_hz))
        self._places = ((subcarrier_hz - subcarrier_hz.mean()) / usual_hz).astype(np.float32)
        self._static: Csi | None = None
        self._has_turns = False

    def look_for_turns(self, before: Csi, after: Csi) -> None:
        """From packet to packet, motion gives fewer large angles than small; turns do not."""
        angles = _between_antennas(self._products(after, before)[0], before)
        sixteenths = np.rint(np.abs(angles) * (8 / np.pi))
        self._has_turns = np.isin(sixteenths, (4, 8)).sum() > np.isin(sixteenths, (2, 6)).sum()

    def push(self, csi: Csi) -> Csi:
        power = np.square(csi.view(np.float32)).mean(axis=(1, 2, 3), keepdims=True)
        csi = csi / (np.sqrt(2 * power) + _TINY)
        sample = csi[:: max(len(csi) // _N_AVERAGED, 1)]
        static = self._aligned(sample, sample[[len(sample) // 2]]).mean(axis=0, keepdims=True)
        if self._static is None:
            flat = static.reshape(1, len(self._places), -1)
            static = static * self._ramps(self._rough_slopes(flat))[..., None, None]
        else:
            static = self._aligned(static, self._static)
        self._static = static
        return self._aligned(csi, static)

    def _products(self, csi: Csi, reference: Csi) -> tuple[Csi, Csi]:
        """Times the reference's conjugate, [packet, subcarrier, antenna]; and the ramps in that."""
        products = np.vecdot(reference, csi)
        ramps = self._ramps(self._rough_slopes(products))
        return products * ramps[..., None], ramps

    def _aligned(self, csi: Csi, reference: Csi) -> Csi:
        products, ramps = self._products(csi, reference)
        angles = _between_antennas(products, reference) * self._has_turns
        turns = _TURNS[np.rint(angles * (2 / np.pi)).astype(np.intp) & 3]
        residual = (products @ turns[..., None])[..., 0]
        # What is left is too small to wrap, so least squares fit its slope.
        angles, weights = (
            np.angle(residual * residual.sum(axis=1)[:, None].conj()),
            np.abs(residual),
        )
        places = self._places - (weights @ self._places / (weights.sum(axis=1) + _TINY))[:, None]
        slopes = np.vecdot(weights * places, angles) / (np.vecdot(weights * places, places) + _TINY)
        fine = self._ramps(slopes)
        total = (residual * fine).sum(axis=1, keepdims=True)
        ramps *= fine * total.conj() / (np.abs(total) + _TINY)
        aligned: Csi = csi * (ramps[..., None] * turns[:, None])[..., None]
        return aligned

    def _rough_slopes(self, values: Csi) -> NDArray[np.float32]:
        """The mean step in phase between neighbouring subcarriers, of [packet, subcarrier, any]."""
        lower, upper = (values[:, self._neighbours + it].reshape(len(values), -1) for it in (0, 1))
        slopes: NDArray[np.float32] = np.angle(np.vecdot(lower, upper))
        return slopes

    def _ramps(self, slopes: NDArray[np.float32]) -> Csi:
        """What undoes each slope, [packet, subcarrier]."""
        angles = -slopes[:, None] * self._places
        ramps: Csi = np.cos(angles) + 1j * np.sin(angles)
        return ramps


def _between_antennas(products: Csi, reference: Csi) -> NDArray[np.float32]:
    """Each antenna's phase against the strongest one's, [packet, antenna]."""
    totals, strongest = products.sum(axis=1), np.abs(reference).sum(axis=(0, 1, 3)).argmax()
    angles: NDArray[np.float32] = np.angle(totals * totals[:, strongest, None].conj())
    return angles
