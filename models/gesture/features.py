"""What the gesture network reads of each frame. None of it is the static channel."""

from typing import Final

import numpy as np

from ..frontend.frames import DOPPLER_HZ, Frames, Values, decibels

# These mean the same in any room.
SPECTRUM: Final = slice(0, 5)  # dB of the static channel, at 2, 4, 6, 8 and from 10 Hz, either way
DRIFT: Final = slice(5, 10)  # dB, for each lag
DIRECTION: Final = slice(10, 14)  # -1 to 1, in the four slower bands; positive as paths shorten
LEVELS: Final = slice(SPECTRUM.start, DRIFT.stop)
# These depend on where the antennas and the person are, so only a taught model reads them. Each
# stream's antenna pairs give their share of the motion, its slow part, and two directions.
PLACE: Final = slice(14, 50)
N_FEATURES: Final = PLACE.stop

LEAST_DB: Final = -50.0
_LEAST: Final = np.float32(10 ** (LEAST_DB / 10))
_FAINT: Final = np.float32(2e-4)  # in less power than this, ratios would describe the room's noise
_BAND_EDGES_HZ: Final = (1, 3, 5, 7, 9, 101)
_BANDS: Final = np.stack(
    [np.diff(np.less.outer(sign * DOPPLER_HZ, _BAND_EDGES_HZ)).T for sign in (1, -1)]
)  # [sign, band, bin]


def features_of(frames: Frames) -> Values:
    """The features, [frame, feature]. Each frame's depend on that frame alone."""
    # Not a matrix product, whose rounding would depend on the number of frames.
    nearing, leaving = np.vecdot(frames.doppler[:, None], _BANDS.astype(np.float32)[:, None])
    power = nearing + leaving
    direction = ((nearing - leaving) / (power + _FAINT / 4))[:, :-1]

    pairs = frames.pair_doppler.reshape(len(frames), -1, frames.pair_doppler.shape[-1])
    back, slow_back = pairs[..., 0] + pairs[..., 1], pairs[..., 2]
    slow_forth, forth = pairs[..., 3], pairs[..., 4] + pairs[..., 5]
    slow, fast = slow_forth + slow_back, forth + back
    total = power.sum(axis=1, keepdims=True)
    strength = total / (total + _FAINT)
    tiny = _LEAST / 10
    place = [
        np.sqrt((slow + fast) / (total + tiny)),
        slow / (slow + fast + tiny),
        (slow_forth - slow_back) / (slow + tiny),
        (forth - back) / (fast + tiny),
    ]
    levels = decibels(np.concatenate([power, frames.drift], axis=1) + _LEAST)
    return np.concatenate([levels, direction, *(strength * it for it in place)], axis=1)


def level_db(features: Values) -> Values:
    """The level by which an action is found. It leaves out 2 Hz, which mere swaying fills."""
    return decibels((10 ** (features[..., SPECTRUM][..., 1:] / 10)).sum(axis=-1))
