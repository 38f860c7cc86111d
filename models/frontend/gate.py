"""Follows a room's noise floor, and tells motion from it."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from .frames import DOPPLER_HZ, FRAME_RATE_HZ, GATE_DB

_RISE_DB_PER_FRAME: Final = 0.125 / FRAME_RATE_HZ
_FIRST_MARGIN_DB: Final = 1.0  # one frame is a rough estimate, and the floor is slow to rise
_MAX_CALM_DEPTH_DB: Final = -21.0  # a channel that changes more is no room at rest
_MAX_FLOOR_DB: Final = 14.0
_HOLD_FRAMES: Final = 4
_SPEED_HZ: Final = np.abs(DOPPLER_HZ)
_SAME_SPEED: Final = _SPEED_HZ[:, None] == _SPEED_HZ
_BOTH_SIGNS: Final = (_SAME_SPEED / _SAME_SPEED.sum(axis=0)).astype(np.float32)


class MotionGate:
    """The gate of one unbroken stretch of signal.

    Receiver noise is already divided out. What is left at rest is the room's own, such as lamp
    flicker or a fan. Its estimate falls at once and rises slowly, in each Doppler bin.
    """

    def __init__(self) -> None:
        self._floor_db: NDArray[np.float64] | None = None
        self._last_db = np.zeros((0, len(DOPPLER_HZ)), np.float32)
        self._quiet_frames = _HOLD_FRAMES

    def push(
        self, doppler_db: NDArray[np.float32], depth_db: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.bool_]]:
        """Return `floor_db`, `motion_db` and `moving` for the next frames."""
        calm = depth_db < _MAX_CALM_DEPTH_DB
        # Until the room has been calm once, receiver noise is the only floor that is known.
        floor_db = np.zeros_like(doppler_db)
        if self._floor_db is not None or calm.any():
            first = 0 if self._floor_db is not None else int(calm.argmax())
            floor_db[first:] = self._follow(doppler_db[first:], calm[first:])
        motion_db = 10 * np.log10((10 ** ((doppler_db - floor_db) / 10)).mean(axis=1))

        order = np.arange(len(motion_db))
        last_loud = np.maximum.accumulate(
            np.where(motion_db > GATE_DB, order, -1 - self._quiet_frames)
        )
        self._quiet_frames = int(order[-1] - last_loud[-1])
        return floor_db, motion_db, order - last_loud < _HOLD_FRAMES

    def _follow(
        self, doppler_db: NDArray[np.float32], calm: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        even_db = (doppler_db[:, None] @ _BOTH_SIGNS)[:, 0]
        if self._floor_db is None:
            # A stream may begin in motion. Motion fills the slow bins most, and noise does not.
            faster = _SPEED_HZ[:, None] <= _SPEED_HZ
            lowest_db = np.where(faster, even_db[0], np.float64("inf")).min(axis=1)
            self._floor_db = np.maximum(lowest_db + _FIRST_MARGIN_DB, 0)
            self._last_db = even_db[:1].repeat(2, axis=0)
        recent_db = np.concatenate([self._last_db, even_db])
        self._last_db = recent_db[-2:]
        level_db = np.maximum((recent_db[2:] + recent_db[1:-1] + recent_db[:-2]) / 3, 0)

        rise_db = _RISE_DB_PER_FRAME * calm.cumsum()[:, None]
        lowest_db = np.minimum(np.minimum.accumulate(level_db - rise_db), self._floor_db)
        floor_db: NDArray[np.float64] = np.minimum(lowest_db + rise_db, _MAX_FLOOR_DB)
        self._floor_db = floor_db[-1]
        return floor_db
