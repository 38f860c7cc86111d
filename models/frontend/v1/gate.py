"""Follows a room's noise floor, and tells motion from it."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from .frames import DOPPLER_HZ, FRAME_RATE_HZ, GATE_DB

_RISE_DB_PER_FRAME: Final = 0.125 / FRAME_RATE_HZ
_FIRST_MARGIN_DB: Final = 1.0  # one frame is a rough estimate, and the floor is slow to rise
_MAX_CALM_DEPTH_DB: Final = -21.0  # a channel that changes more is no room at rest
_HOLD_FRAMES: Final = 4
_SPEED_HZ: Final = np.abs(DOPPLER_HZ)
_SAME_SPEED: Final = _SPEED_HZ[:, None] == _SPEED_HZ
_BOTH_SIGNS: Final = (_SAME_SPEED / _SAME_SPEED.sum(axis=0)).astype(np.float32)
_FASTER: Final = _SPEED_HZ[:, None] <= _SPEED_HZ


class NoiseFloor:
    """What Doppler spectra hold at rest, such as lamp flicker or a fan.

    The estimate for each bin falls at once, and rises slowly while the room is calm. It stays
    within `least_db` and `most_db`, and is `first_db` until the room has been calm once.
    """

    def __init__(self, least_db: float, first_db: float, most_db: float) -> None:
        self._least_db, self._first_db, self._most_db = least_db, first_db, most_db
        self._floor_db: NDArray[np.float64] | None = None
        self._last_db = np.empty(0, np.float32)

    def push(
        self, spectra_db: NDArray[np.float32], depth_db: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """The floor under each of the next spectra, [frame, spectrum, bin]."""
        calm = depth_db < _MAX_CALM_DEPTH_DB
        floor_db = np.full_like(spectra_db, self._first_db)
        if self._floor_db is not None or calm.any():
            first = 0 if self._floor_db is not None else int(calm.argmax())
            floor_db[first:] = self._follow(spectra_db[first:] @ _BOTH_SIGNS, calm[first:])
        return floor_db

    def _follow(self, even_db: NDArray[np.float32], calm: NDArray[np.bool_]) -> NDArray[np.float64]:
        if self._floor_db is None:
            # A stream may begin in motion. Motion fills the slow bins most, and noise does not.
            lowest_db = np.where(_FASTER, even_db[0, :, None], np.float64("inf")).min(axis=2)
            self._floor_db = np.maximum(lowest_db + _FIRST_MARGIN_DB, self._least_db)
            self._last_db = even_db[:1].repeat(2, axis=0)
        recent_db = np.concatenate([self._last_db, even_db])
        self._last_db = recent_db[-2:]
        level_db = np.maximum(
            (recent_db[2:] + recent_db[1:-1] + recent_db[:-2]) / 3, self._least_db
        )

        rise_db = _RISE_DB_PER_FRAME * calm.cumsum()[:, None, None]
        lowest_db = np.minimum(np.minimum.accumulate(level_db - rise_db), self._floor_db)
        floor_db: NDArray[np.float64] = np.minimum(lowest_db + rise_db, self._most_db)
        self._floor_db = floor_db[-1]
        return floor_db


class MotionGate:
    """The gate of one unbroken segment of signal. Receiver noise is already divided out."""

    def __init__(self) -> None:
        self._floor = NoiseFloor(least_db=0, first_db=0, most_db=14)
        self._quiet_frames = _HOLD_FRAMES
        self._was_above = False

    def push(
        self, doppler_db: NDArray[np.float32], depth_db: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Return `floor_db` and `moving` for the next frames."""
        floor_db = self._floor.push(doppler_db[:, None], depth_db)[:, 0]
        motion_db = 10 * np.log10((10 ** ((doppler_db - floor_db) / 10)).mean(axis=1))

        # One loud frame can be chance, or one odd packet.
        above = np.concatenate([[self._was_above], motion_db > GATE_DB])
        self._was_above = above[-1]
        order = np.arange(len(motion_db))
        last_loud = np.maximum.accumulate(
            np.where(above[1:] & above[:-1], order, -1 - self._quiet_frames)
        )
        self._quiet_frames = int(order[-1] - last_loud[-1])
        return floor_db, order - last_loud < _HOLD_FRAMES
