"""Stage 7: what only the last two seconds show: rhythm, drift, and how good the link is."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from ...drivers.blocks import pad_to
from .covariance import CROSS, N_GROUPS, N_VALUES, SHARE
from .frames import DRIFT_LAGS, FRAME_RATE_HZ, N_STEPS, N_STREAMS, RHYTHM_EDGES_HZ, Values, decibels

_N_RHYTHM_STEPS: Final = round(2 * FRAME_RATE_HZ) * N_STEPS
_RHYTHM_HZ: Final = np.arange(1, 31) / 2
_RHYTHM_BANDS: Final = np.tile(np.diff(np.less.outer(_RHYTHM_HZ, RHYTHM_EDGES_HZ)), (2, 1))
_N_LINK_FRAMES: Final = round(2 * FRAME_RATE_HZ)
_LAGS: Final = np.array(DRIFT_LAGS)
# C_ab stands twice in the matrix, and the power of an echo twice in its square.
_NORM: Final = np.where(np.arange(SHARE) < CROSS.stop, 1, 0.5).astype(np.float32) ** 0.5


def _rhythm_waves() -> Values:
    """Cosines and sines without a mean, [step, wave], under a taper that favours the present."""
    time = (np.arange(_N_RHYTHM_STEPS) + 0.5) / _N_RHYTHM_STEPS
    taper = np.sin(np.pi * time**1.5)[:, None]
    angle = 2 * np.pi * np.outer(2 * time, _RHYTHM_HZ)
    waves = np.hstack([np.cos(angle), np.sin(angle)])
    waves = (waves - (waves * taper).sum(axis=0) / taper.sum()) * taper / taper.sum()
    return np.array(waves, np.float32)


_WAVES: Final = _rhythm_waves()


class Rhythm:
    """The spectrum of ln(band power): strides show at 0.5-3 Hz, and trembling above."""

    def __init__(self) -> None:
        self._levels: Values | None = None  # [step, band]

    def push(self, band_power: Values) -> Values:
        """`rhythm_db` for the next frames."""
        levels = np.log(band_power + 1e-9).reshape(-1, band_power.shape[2])
        if self._levels is None:
            self._levels = (
                levels[:N_STEPS].mean(axis=0, keepdims=True).repeat(_N_RHYTHM_STEPS, axis=0)
            )
        levels = self._levels = np.concatenate([self._levels[N_STEPS - _N_RHYTHM_STEPS :], levels])
        steps = N_STEPS * np.arange(len(band_power))[:, None] + np.arange(_N_RHYTHM_STEPS)
        recent = levels.take(steps, axis=0).swapaxes(1, 2)
        swells = np.square(np.ascontiguousarray(recent) @ _WAVES)
        return decibels(swells @ _RHYTHM_BANDS.astype(np.float32) + 1e-5)


class Drift:
    """|mean C(t) - mean C(t - lag)|^2 / 2: travel changes the channel, trembling does not."""

    def __init__(self) -> None:
        self._statics = np.zeros((_LAGS[-1], N_STREAMS, N_GROUPS, N_VALUES), np.float32)
        self._age = -1  # frames for which the same channel has been followed

    def push(
        self, static: Values, is_new: NDArray[np.bool_], is_heard: NDArray[np.bool_]
    ) -> Values:
        """`drift` for the next frames. A lag reaches no further back than the followed channel."""
        static = pad_to(static, self._statics.shape[1:])
        self._statics = np.concatenate([self._statics[-_LAGS[-1] :], static])
        order = np.arange(len(static))
        starts = np.where(is_new | ~is_heard, order + ~is_heard, -1 - self._age)
        age = order - np.maximum.accumulate(starts)
        self._age = int(age[-1])
        earlier = self._statics[
            _LAGS[-1] + order[:, None] - np.minimum(_LAGS, np.maximum(age, 0)[:, None])
        ]
        weights = np.sqrt(static[..., SHARE, None]) * _NORM
        change = ((earlier - static[:, None])[..., :SHARE] * weights[:, None]).reshape(
            len(static), len(_LAGS), -1
        )
        drift: Values = np.vecdot(change, change)
        return drift


class LinkMeans:
    """The link's rate and coverage. A window's rate counts as far as the window is covered."""

    def __init__(self) -> None:
        self._recent = np.zeros((3, _N_LINK_FRAMES), np.float32)

    def push(self, rate_hz: Values, coverage: Values) -> tuple[Values, Values]:
        """`link_rate_hz` and `link_coverage` for the next frames."""
        weight = coverage + np.float32(1e-3)
        new = np.array([rate_hz * weight, weight, np.ones_like(weight)])
        self._recent = np.concatenate([self._recent[:, 1 - _N_LINK_FRAMES :], new], axis=1)
        last = np.arange(len(weight))[:, None] + np.arange(_N_LINK_FRAMES)
        weighted_hz, weights, n_frames = np.ascontiguousarray(self._recent[:, last]).sum(axis=2)
        return weighted_hz / weights, weights / n_frames
