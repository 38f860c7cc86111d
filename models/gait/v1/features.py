"""The 200 values that the gait networks read: the last 8 s of motion, as 20 columns of 10 rows.

Columns widen with age, so that the present is sharp and what led up to it still shows. No row
depends on the static channel, only on how it changes.
"""

from typing import Final, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...frontend.v1 import DOPPLER_HZ, FRAMES_PER_DECISION, Frames

Values: TypeAlias = NDArray[np.float32]

ROWS: Final = (
    "depth",  # dB, moving power against static power
    "above_noise",  # dB, capped: it tells motion from noise, and not one link from another
    "share_2_hz",  # dB, of the moving power
    "share_4_hz",
    "share_6_hz",
    "share_8_hz",  # and above
    "one_sidedness",  # travel shifts the Doppler one way, trembling both ways
    "drift_250_ms",  # dB against `depth`: travel leaves the channel changed, trembling does not
    "drift_1_s",
    "drift_3_s",
)
_COLUMN_FRAMES: Final = (8, 8, *[4] * 7, *[2] * 9, 1, 1)  # oldest first
N_ROWS: Final = len(ROWS)
N_COLUMNS: Final = len(_COLUMN_FRAMES)
N_INPUTS: Final = N_COLUMNS * N_ROWS
HISTORY_FRAMES: Final = sum(_COLUMN_FRAMES)

_DRIFT_FRAMES: Final = np.array([2, 8, 24])
_MAX_ABOVE_NOISE_DB: Final = 8.0
_BAND_OF_BIN: Final = np.minimum(np.abs(DOPPLER_HZ), 8)[:, None] == (2, 4, 6, 8)
_BANDS: Final = (_BAND_OF_BIN / _BAND_OF_BIN.sum(axis=0)).astype(np.float32)
_OPPOSITES: Final = ((DOPPLER_HZ[:, None] == (2, 4, 6, 8)) * np.float32(1)) - (
    DOPPLER_HZ[:, None] == (-2, -4, -6, -8)
)
_COLUMNS: Final = np.diag(1 / np.array(_COLUMN_FRAMES, np.float32)).repeat(_COLUMN_FRAMES, axis=1)


class FeatureRows:
    """Turns the frames of one unbroken segment into rows, [frame, row]."""

    def __init__(self) -> None:
        self._shapes: NDArray[np.complex64] | None = None

    def push(self, frames: Frames) -> Values:
        """The rows of the next frames."""
        reach = _DRIFT_FRAMES[-1]
        before = frames.shape[:1].repeat(reach, axis=0) if self._shapes is None else self._shapes
        shapes = np.concatenate([before, frames.shape])
        self._shapes = shapes[-reach:]
        earlier = shapes[np.arange(reach, len(shapes))[:, None] - _DRIFT_FRAMES]
        likeness = np.abs(np.vecdot(earlier, frames.shape[:, None]))  # [frame, lag, pair]
        n_pairs = np.maximum((likeness > 0).sum(axis=2, dtype=np.float32), 1)
        drift = 1 - likeness.sum(axis=2) / n_pairs

        # Products are taken a frame at a time, so that rounding does not depend on the block.
        power = 10 ** (frames.doppler_db[:, None] / 10)
        mean = power.mean(axis=2)
        rows = np.empty((len(frames), N_ROWS), np.float32)
        rows[:, 0] = frames.depth_db
        rows[:, 1:2] = np.clip(10 * np.log10(mean), 0, _MAX_ABOVE_NOISE_DB)
        rows[:, 2:6] = 10 * np.log10((power @ _BANDS)[:, 0] / mean)
        rows[:, 6:7] = np.abs(power @ _OPPOSITES).mean(axis=2) / mean
        rows[:, 7:] = 10 * np.log10(np.maximum(drift, 6e-5)) - frames.depth_db[:, None]
        return rows


def first_history(rows: Values) -> Values:
    """What stands in for the time before a segment began: its first decision's rows, held."""
    return np.tile(rows[:FRAMES_PER_DECISION], (HISTORY_FRAMES // FRAMES_PER_DECISION, 1))


def feature_maps(history: Values, rows: Values, wanted: NDArray[np.bool_]) -> Values:
    """[decision, 200] for the `wanted` decisions in `rows`, which follow those of `history`."""
    windows = sliding_window_view(np.concatenate([history, rows]), (HISTORY_FRAMES, N_ROWS))
    chosen = windows[FRAMES_PER_DECISION::FRAMES_PER_DECISION, 0][wanted]
    columns: Values = np.matmul(_COLUMNS, chosen, dtype=np.float32)
    return columns.reshape(-1, N_INPUTS)
