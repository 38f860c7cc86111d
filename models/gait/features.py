"""What a gait model reads of each frame. Nothing here depends on the static channel."""

from itertools import pairwise
from typing import Final

import numpy as np

from ..frontend.frames import (
    DOPPLER_HZ,
    DRIFT_LAGS,
    N_BANDS,
    RHYTHM_EDGES_HZ,
    Frames,
    Values,
    decibels,
)

_EDGES_HZ: Final = (0, 3, 5, 7, 11, 17, 25, 37, 55, 101)
_QUANTILES: Final = np.array([0.25, 0.5, 0.8, 0.95], np.float32)[:, None]
_WIDTHS: Final = {
    "known": 1,  # 1; rows from before a segment began are all 0
    "level": 1,  # of the moving power against the static power
    "above_floor": 1,
    "shares": len(_EDGES_HZ) - 1,  # of the moving power, by unsigned Doppler band
    "quantiles": len(_QUANTILES),  # log of the Doppler below which these shares lie
    "direction": 2,  # approaching less receding, of slow and of fast echoes
    "drift": len(DRIFT_LAGS),  # against `level`: travel changes the channel, trembling does not
    "rhythm": N_BANDS * (len(RHYTHM_EDGES_HZ) - 1),
    "flutter": N_BANDS,  # how much each band's power varies within the frame
    "link": 4,  # log rate, coverage, one antenna, and 2.4 GHz, where Doppler shifts are halved
}
_STARTS: Final = np.cumsum([0, *_WIDTHS.values()]).tolist()
FEATURES: Final = {name: slice(*at) for name, at in zip(_WIDTHS, pairwise(_STARTS), strict=True)}
N_FEATURES: Final[int] = _STARTS[-1]
HISTORY_FRAMES: Final = 128  # what one decision sees

_UNSIGNED_HZ: Final = np.arange(2, 101, 2)
_FOLD: Final = np.equal.outer(np.abs(DOPPLER_HZ), _UNSIGNED_HZ).astype(np.float32)
_BANDS: Final = np.diff(np.less.outer(np.abs(DOPPLER_HZ), _EDGES_HZ)).astype(np.float32)
_SIGNS: Final = (np.sign(DOPPLER_HZ) * [abs(DOPPLER_HZ) < 7, abs(DOPPLER_HZ) > 7]).T.astype("f4")
_FAINTEST: Final = np.float32(1e-6)


def to_features(frames: Frames) -> Values:
    """[frame, feature], each of about unit size."""
    # Products are taken a frame at a time, so that rounding does not depend on the block.
    excess = np.maximum(frames.doppler - 2 * frames.floor, 0)[:, None]
    folded = excess @ _FOLD
    below = folded.cumsum(axis=2)
    total = below[:, :, -1] + _FAINTEST
    # Each bin counts by its part that lies below the quantile, which interpolates within it.
    beyond = (_QUANTILES * below[:, :, -1:] - below + folded) / (folded + np.float32(1e-12))
    quantile_hz = 1 + 2 * beyond.clip(0, 1).sum(axis=2)
    band_db = decibels(frames.band_power)
    columns = [
        np.ones_like(total),
        (decibels(total) + 35) / 10,
        frames.motion_db[:, None] / 10 - 1,
        decibels((excess @ _BANDS)[:, 0] / total + np.float32(1e-3)) / 10 + 1.5,
        np.log2(quantile_hz) - 2,
        2 * (excess @ _SIGNS)[:, 0] / total,
        decibels((frames.drift + _FAINTEST) / total) / 7,
        frames.rhythm_db.reshape(len(frames), -1).clip(-35, 10) / 7 + 2,
        np.log1p(band_db.max(axis=1) - band_db.min(axis=1)) - 1,
        np.log2(frames.rate_hz.clip(10)[:, None] / 60),
        frames.coverage[:, None] - 1,
        frames.n_antennas[:, None] == 1,
        frames.quarter_turns[:, None],
    ]
    return np.concatenate(columns, axis=1, dtype=np.float32)
