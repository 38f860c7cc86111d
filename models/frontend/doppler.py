"""Stages 5 and 6: isolates the moving echo, and takes its spectrum.

Let the channel be h = s + d, a static part and an echo, and w = s / |s|. To first order

    (C - mean C) w  =  (d - w w^H d) / |s|

which has d and not its conjugate. So a shortening path shows at +f alone, where a plain product
of two antennas shows it at both signs. Its part for the antennas a and b is

    y_ab = w_b (C w)_a - w_a (C w)_b

and these add up to the whole echo's power, whatever the room.
"""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .covariance import CROSS, FIRST, N_GROUPS, OWN, SECOND, SHARE
from .frames import (
    DOPPLER_HZ,
    N_ANTENNAS,
    N_BANDS,
    N_STEPS,
    N_STREAMS,
    PAIR_BAND_EDGES_HZ,
    SAMPLE_RATE_HZ,
    SAMPLES_PER_FRAME,
    SAMPLES_PER_WINDOW,
    Values,
    real_bins,
)

Echo = NDArray[np.complex64]  # [window, time, stream, group, pair]

_BIN_ORDER: Final = (DOPPLER_HZ // 2).astype(np.intp)  # their places in an FFT
_PAIR_BANDS: Final = np.diff(np.less.outer(DOPPLER_HZ, PAIR_BAND_EDGES_HZ)).T.astype(np.float32)
_PAIR_OF_PART: Final = np.tile(np.eye(3, dtype=np.float32).repeat(2, axis=0), (N_GROUPS, 1))
_FILTER_HZ: Final = np.array([8, 20, 32, 44, 56, 68])
_BAND_OF_FILTER: Final = np.eye(N_BANDS, dtype=np.float32)[[0, 1, 1, 2, 2, 2] * 2]
_STEP: Final = SAMPLES_PER_FRAME // N_STEPS
_REACH: Final = SAMPLES_PER_FRAME + (N_STEPS - 1) * _STEP
_MIDDLE: Final = slice((SAMPLES_PER_WINDOW - _REACH) // 2, (SAMPLES_PER_WINDOW + _REACH) // 2)
_TINY: Final = np.float32(1e-12)


def _unit_matrices() -> NDArray[np.complex64]:
    """The Hermitian matrix that each of a group's values stands for, [value, antenna, antenna]."""
    units = np.zeros((OWN.stop, N_ANTENNAS, N_ANTENNAS), np.complex64)
    units[CROSS][0::2][range(3), FIRST, SECOND] = 1
    units[CROSS][1::2][range(3), FIRST, SECOND] = 1j
    units += units.conj().swapaxes(1, 2)
    units[OWN][range(3), range(3), range(3)] = 1
    return units


def _band_filters() -> Values:
    """Hann windows of 125 ms without a mean, [step * filter, time in the window's middle].

    The powers under a cosine and a sine add up to those at +f and -f.
    """
    time = np.arange(SAMPLES_PER_FRAME) + 0.5
    taper = np.sin(np.pi * time / SAMPLES_PER_FRAME) ** 2
    angle = 2 * np.pi * np.outer(_FILTER_HZ, time) / SAMPLE_RATE_HZ
    waves = 2**0.5 * np.concatenate([np.cos(angle), np.sin(angle)])
    kernels = (waves - waves @ taper[:, None] / taper.sum()) * taper / taper.sum()
    steps = [
        np.pad(kernels, [(0, 0), (at, _REACH - len(time) - at)])
        for at in _STEP * np.arange(N_STEPS)
    ]
    return np.array(np.concatenate(steps), np.float32)


_UNITS: Final = _unit_matrices()
_FILTERS: Final = _band_filters()


class Spectra(NamedTuple):
    """The fields of `Frames` that come from one window's echo."""

    doppler: Values
    pair_doppler: Values
    band_power: Values


def static_channel(values: Values, weights: Values) -> Values:
    """The weighted mean over each window, [window, stream, group, value]."""
    shares = weights / (weights.sum(axis=1, keepdims=True) + _TINY)
    mean: Values = shares[:, None, None, None] @ values.transpose(0, 2, 3, 1, 4)
    return mean[..., 0, :]


def moving_echo(values: Values, static: Values) -> Echo:
    """Y for each antenna pair. Each group counts by its share of the power."""
    shape = static.shape[:3]
    units = _UNITS.reshape(len(_UNITS), -1)
    mean = (static[..., None, :SHARE] @ units).reshape(*shape, N_ANTENNAS, N_ANTENNAS)
    # Its strongest eigenvector, by power iteration from the strongest antenna.
    strongest = np.eye(N_ANTENNAS, dtype=np.complex64)[static[..., OWN].argmax(axis=-1)]
    squared = mean @ mean
    w = (squared @ (squared @ strongest[..., None]))[..., 0]
    w /= np.sqrt(np.vecdot(w, w).real)[..., None] + _TINY
    by_antenna = (_UNITS.reshape(-1, N_ANTENNAS) @ w[..., None]).reshape(*shape, -1, N_ANTENNAS)
    w = w[..., None, :] * np.sqrt(static[..., SHARE, None, None])
    mixing = w[..., SECOND] * by_antenna[..., FIRST] - w[..., FIRST] * by_antenna[..., SECOND]
    mixing = np.ascontiguousarray(mixing).view(np.float32)
    echo = np.empty((*values.shape[:4], 2 * N_ANTENNAS), np.float32)
    change = (values - static[:, None])[..., :SHARE]
    np.matmul(change.transpose(0, 2, 3, 1, 4), mixing, out=echo.transpose(0, 2, 3, 1, 4))
    return echo.view(np.complex64)


def take_spectra(echo: Echo, weights: Values, rate_hz: Values) -> Spectra:
    """Powers by Doppler shift. They add up to the echo's mean power in the window."""
    n_windows, _, n_streams, _, _ = echo.shape
    scale = weights / np.sqrt(SAMPLES_PER_WINDOW * np.vecdot(weights, weights) + _TINY)[:, None]
    parts = echo.reshape(n_windows, SAMPLES_PER_WINDOW, -1).view(np.float32)  # real, imaginary
    spectrum = (parts * scale[:, :, None]).view(np.complex64)
    squares = np.fft.fft(spectrum, axis=1, out=spectrum).view(np.float32)
    np.square(squares, out=squares)
    summed = squares.reshape(n_windows, -1, len(_PAIR_OF_PART)) @ _PAIR_OF_PART
    summed = summed.reshape(n_windows, -1, n_streams, N_ANTENNAS)
    pair_power = np.zeros((n_windows, N_STREAMS, len(DOPPLER_HZ), N_ANTENNAS), np.float32)
    gain = real_bins(rate_hz) * _equaliser(rate_hz)
    pair_power[:, :n_streams] = summed.swapaxes(1, 2)[:, :, _BIN_ORDER] * gain[:, None, :, None]
    filtered = (_FILTERS * (weights[:, None, _MIDDLE] > 0)) @ parts[:, _MIDDLE]
    by_filter = np.vecdot(filtered, filtered).reshape(n_windows, N_STEPS, -1)
    by_pair = pair_power.sum(axis=1)
    return Spectra(
        doppler=by_pair[..., 0] + by_pair[..., 1] + by_pair[..., 2],
        pair_doppler=(_PAIR_BANDS @ pair_power).swapaxes(2, 3),
        band_power=by_filter @ _BAND_OF_FILTER,
    )


def _equaliser(rate_hz: Values) -> Values:
    """Makes up for linear interpolation, whose power gain is sinc^4(f / rate), [window, bin]."""
    hz = np.minimum(np.abs(DOPPLER_HZ).astype(np.float32), rate_hz[:, None] / 2)
    gain: Values = (np.sinc(hz / SAMPLE_RATE_HZ) / np.sinc(hz / rate_hz[:, None])) ** 4
    return gain
