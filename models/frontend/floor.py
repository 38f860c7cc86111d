"""Stage 8: what the spectrum holds with the room at rest, and how far motion stands above that.

The floor starts from the receiver's noise, which every window measures for itself. So nothing
needs calibrating, and a stream may begin in motion. Only steady additions, such as a fan or the
flicker of a lamp, are learned.
"""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from .frames import DOPPLER_HZ, FRAME_RATE_HZ, GATE_DB, Values, decibels

_BIN_HZ: Final = 2
_SLOWEST: Final = np.flatnonzero(np.abs(DOPPLER_HZ) == _BIN_HZ)
_LEAST_DB: Final = -3.0  # against the measured noise
_CALM_DB: Final = 10.0
_PEAK_DB: Final = 3.0  # above the slowest bins, which a moving person fills and a fan does not
# Both are powers of two, so that sums are exact however the frames are blocked.
_CALM_RISE_DB: Final = 0.125 / FRAME_RATE_HZ
_PEAK_RISE_DB: Final = 1 / FRAME_RATE_HZ
_BODY_BINS: Final = slice(*DOPPLER_HZ.searchsorted([-60, 61]))
_FAINTEST_MOTION: Final = 10**-3.8  # what drafts and neighbours cause, whatever the link
_LONE_ANTENNA_GAIN: Final = 0.25  # most of an echo cancels with the gain and the timing slope
_FAST_BINS: Final = np.abs(DOPPLER_HZ) > 35
_MOST_FLICKER: Final = 2e-5  # in a bin; more is motion
_HOLD_FRAMES: Final = 4


class NoiseFloor:
    """The floor of one stream. Each bin falls at once and rises slowly."""

    def __init__(self) -> None:
        self._floor_db = np.zeros(len(DOPPLER_HZ))  # against the receiver's noise
        self._recent = np.ones((2, len(DOPPLER_HZ)), np.float32)

    def push(self, doppler: Values, noise: Values, packet_rate_hz: Values) -> Values:
        """The floor under the next spectra. One packet's `noise` spreads evenly over the rate."""
        bin_noise = (noise * _BIN_HZ / packet_rate_hz + 1e-10)[:, None]
        recent = self._recent = np.concatenate([self._recent[-2:], doppler / bin_noise])
        level_db = np.maximum(decibels((recent[2:] + recent[1:-1] + recent[:-2]) / 3), _LEAST_DB)
        slowest_db = level_db[:, _SLOWEST].max(axis=1, keepdims=True)
        rise_db = np.where(
            level_db > slowest_db + _PEAK_DB, _PEAK_RISE_DB, (slowest_db < _CALM_DB) * _CALM_RISE_DB
        )
        rise_db = rise_db.cumsum(axis=0)
        lowest_db = np.minimum(np.minimum.accumulate(level_db - rise_db), self._floor_db)
        floor_db = lowest_db + rise_db
        self._floor_db = floor_db[-1]
        floor: Values = bin_noise * 10 ** (floor_db.astype(np.float32) / 10)
        return floor


def motion_level_db(
    doppler: Values, floor: Values, drift: Values, n_antennas: NDArray[np.intp]
) -> Values:
    """10 log10(1 + E / R), for the power E above twice the floor and a reference R.

    E includes the drift, in which slow motion shows best. R is a quarter of the floor's power,
    and no less than `_FAINTEST_MOTION`: a faster link should not find more in an empty room.

    A lone antenna has no other to cancel each packet's errors against. They are white, so the
    fastest bins tell their level.
    """
    faintest = np.full(len(doppler), _FAINTEST_MOTION, np.float32)
    if (is_lone := n_antennas == 1).any():
        fast = doppler * _FAST_BINS
        flicker = fast.sum(axis=1) / np.maximum((fast > 0).sum(axis=1, dtype=np.float32), 1)
        floor = np.maximum(floor, (is_lone * np.minimum(flicker, _MOST_FLICKER))[:, None])
        faintest[is_lone] *= _LONE_ANTENNA_GAIN
    body, noise = doppler[:, _BODY_BINS], (floor * (doppler > 0))[:, _BODY_BINS]
    slow_noise = floor[:, _SLOWEST].sum(axis=1)
    excess = np.maximum(body - 2 * noise, 0).sum(axis=1) + np.maximum(drift - 3 * slow_noise, 0)
    return decibels(1 + excess / np.maximum(noise.sum(axis=1) / 4, faintest))


class MotionGate:
    """Opens on two loud frames in a row, since one can be chance, and holds for half a second."""

    def __init__(self) -> None:
        self._was_above, self._quiet_frames = False, _HOLD_FRAMES

    def push(self, motion_db: Values) -> NDArray[np.bool_]:
        """Whether it is open in each of the next frames."""
        is_open = []
        for is_above in (motion_db > GATE_DB).tolist():
            self._quiet_frames = 0 if is_above and self._was_above else self._quiet_frames + 1
            self._was_above = is_above
            is_open.append(self._quiet_frames < _HOLD_FRAMES)
        return np.array(is_open)
