"""What a stream looks like to the models, for the live page and for plots."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Picture:
    """Some consecutive front-end frames."""

    time_s: NDArray[np.float64]  # [frame], stream time
    amplitude_db: NDArray[np.float32]  # [frame, subcarrier], against the packet's mean power
    doppler_db: NDArray[np.float32]  # [frame, bin], above the room's noise floor
    doppler_hz: NDArray[np.float64]  # [bin]
    motion_db: NDArray[np.float32]  # [frame], above the room's noise floor
    gate_db: float  # the level of `motion_db` that wakes the models
    probabilities: dict[str, dict[str, float]]  # model -> label -> latest; empty while it rests
