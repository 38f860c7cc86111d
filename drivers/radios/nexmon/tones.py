"""Finds the bins of a capture that a frame has filled.

The firmware gives the whole FFT whatever the frame's width, and does not say what that was. The
other bins hold noise, a neighbour's signal or, on some chips, huge junk.
"""

from functools import cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...packets import Layout, layout_of
from ..base import SUBCARRIER_SPACING_HZ

NAME: Final = "Nexmon"
_CHANNEL_BINS: Final = 64  # of 20 MHz
# What every frame fills of each channel. 802.11n adds two tones at each edge, but a sender mixes
# both kinds of frame, and some firmware writes its status over one of those.
_LEGACY: Final[NDArray[np.intp]] = np.r_[-26:0, 1:27]
_HIGHEST: Final = {2: 58, 4: 122}  # tone of a wide frame, by its number of channels
# A frame of several streams has no estimate for each on its pilots.
_PILOTS: Final = {2: (11, 25, 53), 4: (11, 39, 75, 103)}
_STATUS_BIN: Final = 2  # of a wide capture
_MIN_SMOOTHNESS: Final = 0.6  # a channel has nearly 1, noise about 0.15
_MIN_POWER: Final = 0.01  # of the strongest channel; a receiver's own image lies below that
_MIN_ROUGH_POWER: Final = 0.25
_MIN_SEAM_POWER: Final = 0.05  # of the tones beside the seam


class Extent(NamedTuple):
    """Which 20 MHz channels of a capture a frame fills."""

    first: int
    n_channels: int
    is_seamless: int  # one wide signal; else a copy of a narrow one in each channel


def find_extents(values: NDArray[np.complex64], primary: int) -> NDArray[np.intp]:
    """The `Extent` of each frame, [frame, field], from its values, [frame, payload, bin]."""
    n_frames, _, n_bins = values.shape
    n_channels = n_bins // _CHANNEL_BINS
    if n_channels == 1:
        return np.tile(Extent(0, 1, False), (n_frames, 1))
    centres = _centre(np.arange(n_channels), 1, n_bins)
    tones = values.take(centres[:, None] + _LEGACY, axis=2)  # [frame, payload, channel, tone]
    power = np.vecdot(tones, tones).real.sum(axis=1)
    likeness = np.abs(np.vecdot(tones[..., 1:], tones[..., :-1])).sum(axis=1)
    strongest = power.max(axis=1, keepdims=True)
    filled = (likeness > _MIN_SMOOTHNESS * power) & (power > _MIN_POWER * strongest)
    filled |= ~filled.any(axis=1, keepdims=True) & (power >= _MIN_ROUGH_POWER * strongest)

    frames, primary = np.arange(n_frames), primary % n_channels
    anchor = np.where(filled[:, primary], primary, (power * filled).argmax(axis=1))
    width = np.where(filled.all(axis=1), n_channels, 1 + filled[frames, anchor ^ 1])
    first = anchor - anchor % width
    middle = _centre(first, width, n_bins)[:, None]
    seam, beside = (
        np.square(np.abs(values[frames[:, None], 0, middle + offsets])).sum(axis=1)
        for offsets in (np.r_[-5:-2, 3:6], np.r_[-8:-5, 6:9])
    )
    return np.stack([first, width, (width > 1) & (seam > _MIN_SEAM_POWER * beside)], axis=1)


@cache
def live_bins(extent: Extent, n_bins: int) -> NDArray[np.intp]:
    """The bins that hold CSI, rising, counted from the capture's centre."""
    first, n_channels, is_seamless = extent
    if not is_seamless:
        return np.add.outer(_centre(first + np.arange(n_channels), 1, n_bins), _LEGACY).ravel()
    upper = np.setdiff1d(np.arange(2, _HIGHEST[n_channels] + 1), _PILOTS[n_channels])
    return np.setdiff1d(np.r_[-upper, upper] + _centre(first, n_channels, n_bins), _STATUS_BIN)


@cache
def layout_for(extent: Extent, n_bins: int, cores: tuple[int, ...], n_streams: int) -> Layout:
    """The layout of such frames. Its frequencies count from the capture's centre."""
    hz = live_bins(extent, n_bins) * SUBCARRIER_SPACING_HZ
    return layout_of(20 * extent.n_channels, tuple(hz.tolist()), cores, n_streams, NAME)


def _centre(
    first: NDArray[np.intp] | int, n_channels: NDArray[np.intp] | int, n_bins: int
) -> NDArray[np.intp]:
    return np.asarray((2 * first + n_channels) * _CHANNEL_BINS // 2 - n_bins // 2)
