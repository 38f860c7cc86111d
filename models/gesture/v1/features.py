"""What the gesture network reads of each frame."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from ...frontend.v1 import DOPPLER_HZ, Frames
from ...frontend.v1.gate import NoiseFloor

# Each spectrum is in dB. The first two of each pair are the antennas' power and product shares.
BALANCE: Final = slice(0, 2)  # absolute
BALANCE_RISE: Final = slice(2, 4)  # above the room's floor
DOPPLER_RISE: Final = slice(4, 5)  # above the room's floor; all that one antenna gives
N_SPECTRA: Final = 5
N_FEATURES: Final = N_SPECTRA * len(DOPPLER_HZ)
LEAST_BALANCE_DB: Final = -45.0


class GestureFeatures:
    """The features of one unbroken segment of signal."""

    def __init__(self) -> None:
        self._floor = NoiseFloor(least_db=LEAST_BALANCE_DB, first_db=-25, most_db=-12)

    def push(self, frames: Frames) -> NDArray[np.float32]:
        """Features as [frame, spectrum, bin]."""
        rise_db = frames.balance_db - self._floor.push(frames.balance_db, frames.depth_db)
        doppler_db = (frames.doppler_db - frames.floor_db)[:, None]
        return np.concatenate([frames.balance_db, rise_db, doppler_db], axis=1)


def floors_db(frames: Frames, features: NDArray[np.float32]) -> NDArray[np.float32]:
    """The floors that the rises among the features stand on, [frame, rise, bin]."""
    balance_db = features[:, BALANCE] - features[:, BALANCE_RISE]
    return np.concatenate([balance_db, frames.floor_db[:, None]], axis=1)


def level_db(features: NDArray[np.float32]) -> NDArray[np.float32]:
    """How far each frame stands above the floor, in the view that shows its motion best."""
    rise_db = features[:, BALANCE_RISE.start :].mean(axis=2)
    level: NDArray[np.float32] = np.maximum((rise_db[:, 0] + rise_db[:, 1]) / 2, rise_db[:, 2])
    return level


def action_level_db(features: NDArray[np.float32]) -> NDArray[np.float32]:
    """The level by which an action is found."""
    balance_db: NDArray[np.float32] = features[:, BALANCE].mean(axis=(1, 2))
    return balance_db if np.ptp(balance_db) else features[:, DOPPLER_RISE].mean(axis=(1, 2))
