"""Measures the motion in windows of samples."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .frames import DOPPLER_HZ, SLOTS_PER_WINDOW, WINDOW_S
from .products import FIRST, N_ANTENNAS, N_SMOOTH, SECOND, energy

MIN_SAMPLES: Final = 3
_BASE_RATE_HZ: Final = 20
_MIN_NOISE: Final = 1e-6  # below what 8-bit values can hold
_MIN_BALANCE: Final = 3e-5
_STEP_RATIO: Final = 4.0
_MIN_STEP: Final = 0.004
_MIN_CHAIN_SHARE: Final = 0.42
_APART: Final = np.float32(9.0)  # further than any two samples of one mode

# The spectrum is taken up to 20 Hz either way, then folded as a 20 Hz link would alias it.
_WIDE_HZ: Final = np.array([hz for hz in range(-18, 19, 2) if hz], np.float32)
_FOLD: Final = ((_WIDE_HZ[:, None] - DOPPLER_HZ) % _BASE_RATE_HZ == 0).astype(np.float32)
_TURNS: Final = (-2 * np.pi * _WIDE_HZ[:, None]).astype(np.float32)
_SELF: Final = np.eye(SLOTS_PER_WINDOW, dtype=np.float32) * _APART


class Measurement(NamedTuple):
    """What each window holds. The fields are those of `Frames`."""

    doppler_db: NDArray[np.float32]
    depth_db: NDArray[np.float32]
    balance_db: NDArray[np.float32]
    shape: NDArray[np.complex64]


def measure(
    samples: NDArray[np.void], slots: NDArray[np.intp], end_s: NDArray[np.float64]
) -> Measurement:
    """Measure the windows that end at `end_s` and hold `samples[slots]`, [window, slot]."""
    windows = np.arange(len(slots))
    mode = samples["mode"][slots]
    age_s = (end_s[:, None] - samples["time_s"][slots]).astype(np.float32)
    products = samples["products"][slots].transpose(0, 2, 1, 3)  # [window, pair, slot, component]
    taper = np.where(mode > 0, np.sin(age_s * (np.pi / WINDOW_S)) ** 2 + 1e-3, 0)

    overlap = products @ products.conj().swapaxes(2, 3)  # [window, pair, slot, slot]
    likeness = np.abs(overlap)
    kept = _main_sender(likeness, mode, taper)
    taper *= kept
    middle = taper.argmax(axis=1)
    n_kept = kept.sum(axis=1, dtype=np.float32)
    length = likeness[windows, :, middle]
    usable = (length[windows, :, middle] > 0) & (n_kept >= MIN_SAMPLES)[:, None]  # [window, pair]

    # Turning each sample onto the middle one removes quarter turns and every other phase jump.
    # The shares get back the part of the turn that is no multiple of a quarter.
    turn = overlap[windows, :, middle] / np.maximum(length, 1e-9)
    twice = turn * turn
    share_turn = turn * (1 - 0.25j * (twice * twice).imag)
    values = np.empty((*products.shape[:3], 3 * N_SMOOTH), np.complex64)  # smooth, rough, shares
    np.multiply(products, turn[..., None], out=values[..., : 2 * N_SMOOTH])
    shares = samples["shares"][slots].transpose(0, 2, 1, 3)
    np.multiply(shares, share_turn[..., None], out=values[..., 2 * N_SMOOTH :])
    mean = (taper / np.maximum(taper.sum(axis=1, keepdims=True), 1e-9))[:, None, None] @ values
    values -= mean

    # A transform at the true packet times needs no interpolation, which would lose fast motion.
    weight = taper / np.sqrt(np.maximum((taper * taper).sum(axis=1, keepdims=True), 1e-9))
    angle = _TURNS * -age_s[:, None]
    kernel = np.empty(angle.shape, np.complex64)
    kernel.real, kernel.imag = np.cos(angle) * weight[:, None], np.sin(angle) * weight[:, None]
    spectrum = kernel[:, None] @ values
    power = np.stack([energy(spectrum[..., :N_SMOOTH]), energy(spectrum[..., -N_SMOOTH:])])
    rough = energy(values[..., N_SMOOTH:-N_SMOOTH]) * (weight * weight)[:, None]
    noise = np.maximum(rough.sum(axis=2), _MIN_NOISE)

    # In a product the weaker antenna shows the echo more, so it sets the sign of the shift.
    antenna_power = (taper[:, None] @ samples["antenna_power"][slots])[:, 0]
    backwards = antenna_power[:, FIRST] > antenna_power[:, SECOND]
    power = np.where(backwards[..., None], power[..., ::-1], power)
    rate_hz = np.maximum(n_kept / WINDOW_S, _BASE_RATE_HZ)[:, None]
    below_nyquist = np.minimum(np.maximum((rate_hz / 2 - np.abs(_WIDE_HZ)) / 2 + 0.5, 0), 1)
    power *= (below_nyquist * (_BASE_RATE_HZ / rate_hz))[:, None] * usable[..., None]
    pair_power, share_power = power @ _FOLD  # each [window, pair, bin]
    pair_power /= np.maximum(usable.sum(axis=1, dtype=np.float32), 1)[:, None, None]

    shape = mean[:, :, 0, :N_SMOOTH] * usable[..., None]
    balance = share_power.reshape(len(slots), 2, N_ANTENNAS, -1).sum(axis=2)
    return Measurement(
        doppler_db=_decibels((pair_power / noise[..., None]).sum(axis=1), 0.25),
        depth_db=_decibels(pair_power.sum(axis=(1, 2)) / len(DOPPLER_HZ), _MIN_NOISE),
        balance_db=_decibels(balance, _MIN_BALANCE),
        shape=shape * (np.maximum(energy(shape), 1e-12) ** -0.5)[..., None],
    )


def _decibels(power: NDArray[np.float32], least: float) -> NDArray[np.float32]:
    level: NDArray[np.float32] = 10 * np.log10(np.maximum(power, least))
    return level


def _main_sender(
    likeness: NDArray[np.float32], mode: NDArray[np.int64], taper: NDArray[np.float32]
) -> NDArray[np.bool_]:
    """The samples of each window that belong together, [window, slot].

    Motion changes a channel step by step. A second transmitter, other streams or antennas, or a
    damaged packet leap instead. So samples are chained by ordinary steps, and the chain with the
    most weight is kept.
    """
    total = likeness.sum(axis=1)
    n_pairs = total.diagonal(axis1=1, axis2=2)[..., None]
    distance = 1 - total / np.maximum(n_pairs, 0.5)
    comparable = (mode[:, :, None] == mode[:, None]) & (n_pairs > 0)
    distance = np.where(comparable, distance, _APART)
    nearest = (distance + _SELF).min(axis=2)
    nearest[nearest > 1] = 0
    # The second longest step, because the longest may be the one leap that is to be found.
    step = np.sort(nearest, axis=1)[:, -2]
    longest = np.minimum(np.maximum(_STEP_RATIO * step, _MIN_STEP), 1)
    chained = (distance <= longest[:, None, None]).astype(np.float32)
    for _ in range(4):  # 2**4 steps, from a sample in the middle to either end
        chained = chained @ chained
    joined = chained > 0
    best = (joined * taper[:, None]).sum(axis=2) + taper * 1e-3
    chosen = np.arange(len(mode)), best.argmax(axis=1)
    # Rhythmic motion can visit the same few channels again and again. That is many small chains.
    alike = comparable[chosen]
    small = best[chosen] < _MIN_CHAIN_SHARE * (alike * taper).sum(axis=1)
    kept: NDArray[np.bool_] = np.where(small[:, None], alike, joined[chosen])
    return kept
