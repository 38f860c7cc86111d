"""Measures the motion in windows of samples."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .frames import DOPPLER_HZ, SLOTS_PER_WINDOW, WINDOW_S
from .links import FIRST, N_SMOOTH, SECOND, energy

MIN_SAMPLES: Final = 3
_BASE_RATE_HZ: Final = 20
_MIN_NOISE: Final = 1e-6  # below what 8-bit values can hold
_STEP_RATIO: Final = 4.0
_MIN_STEP: Final = 0.004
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
    foreign: NDArray[np.float32]
    shape: NDArray[np.complex64]
    noise: NDArray[np.float32]
    sense: NDArray[np.float32]
    amplitude_db: NDArray[np.float32]


def measure(
    samples: NDArray[np.void], slots: NDArray[np.intp], end_s: NDArray[np.float64]
) -> Measurement:
    """Measure the windows that end at `end_s` and hold `samples[slots]`, [window, slot]."""
    windows = np.arange(len(slots))
    mode = samples["mode"][slots]
    age_s = (end_s[:, None] - samples["time_s"][slots]).astype(np.float32)
    links = samples["links"][slots].transpose(0, 2, 1, 3)  # [window, link, slot, component]
    taper = np.where(mode > 0, np.sin(age_s * (np.pi / WINDOW_S)) ** 2 + 1e-3, 0)

    overlap = links @ links.conj().swapaxes(2, 3)  # [window, link, slot, slot]
    likeness = np.abs(overlap)
    kept = _main_sender(likeness, mode, taper)
    taper *= kept
    middle = taper.argmax(axis=1)

    # Turning each sample onto the middle one removes quarter turns and every other phase jump.
    length = likeness[windows, :, middle]
    links = links * (overlap[windows, :, middle] / np.maximum(length, 1e-9))[..., None]
    present = (length > 0) & kept[:, None]
    usable = present.sum(axis=2) >= MIN_SAMPLES  # [window, link]
    weight = taper[:, None] * (present & usable[..., None])
    mean = (weight / np.maximum(weight.sum(axis=2, keepdims=True), 1e-9))[:, :, None] @ links
    moving = (links - mean) * weight[..., None]

    gain = np.maximum((weight * weight).sum(axis=2), 1e-9)
    noise = np.maximum(energy(moving[..., N_SMOOTH:]).sum(axis=2) / gain, _MIN_NOISE)
    # A transform at the true packet times needs no interpolation, which would lose fast motion.
    angle = _TURNS * -age_s[:, None]
    kernel = np.empty(angle.shape, np.complex64)
    kernel.real, kernel.imag = np.cos(angle), np.sin(angle)
    power = energy(kernel[:, None] @ moving[..., :N_SMOOTH]) / gain[..., None]

    # In a product the weaker antenna shows the echo more, so it sets the sign of the shift.
    antenna_power = (taper[:, None] @ samples["antenna_power"][slots])[:, 0]
    sense = np.where(antenna_power[:, FIRST] > antenna_power[:, SECOND], *np.float32([-1, 1]))
    power = np.where(sense[..., None] < 0, power[..., ::-1], power)

    n_kept = kept.sum(axis=1, dtype=np.float32)
    rate_hz = np.maximum(n_kept / WINDOW_S, _BASE_RATE_HZ)[:, None]
    below_nyquist = np.minimum(np.maximum((rate_hz / 2 - np.abs(_WIDE_HZ)) / 2 + 0.5, 0), 1)
    n_usable = np.maximum(usable.sum(axis=1, dtype=np.float32), 1)[:, None]
    share = below_nyquist * (_BASE_RATE_HZ / rate_hz) / n_usable
    ratio = (((power / noise[..., None]).sum(axis=1) * share)[:, None] @ _FOLD)[:, 0]
    depth = (power.sum(axis=1) * share).sum(axis=1) / len(DOPPLER_HZ)

    shape = mean[:, :, 0, :N_SMOOTH]
    amplitude = samples["subcarrier_power"][slots[windows, middle]] + 0.25
    return Measurement(
        doppler_db=10 * np.log10(np.maximum(ratio, 0.25)),
        depth_db=10 * np.log10(np.maximum(depth, _MIN_NOISE)),
        foreign=1 - n_kept / np.maximum((mode > 0).sum(axis=1, dtype=np.float32), 1),
        shape=shape * (np.maximum(energy(shape), 1e-12) ** -0.5)[..., None],
        noise=noise,
        sense=sense,
        amplitude_db=10 * np.log10(amplitude / amplitude.mean(axis=1, keepdims=True)),
    )


def _main_sender(
    likeness: NDArray[np.float32], mode: NDArray[np.int64], taper: NDArray[np.float32]
) -> NDArray[np.bool_]:
    """The samples of each window that belong together, [window, slot].

    Motion changes a channel step by step. A second transmitter, another number of streams or a
    damaged packet leaps instead. So samples are chained by ordinary steps, and the chain with the
    most weight is kept.
    """
    n_shared = (likeness > 0).sum(axis=1, dtype=np.float32)
    distance = 1 - likeness.sum(axis=1) / np.maximum(n_shared, 1)
    comparable = (mode[:, :, None] == mode[:, None]) & (n_shared > 0)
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
    kept: NDArray[np.bool_] = joined[np.arange(len(mode)), best.argmax(axis=1)]
    return kept
