"""What csid makes of CSI before any model, as plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..drivers.arrays import CsiArrays
from ..drivers.packets import Csi
from .cleaning import clean_csi
from .frontend.frames import DOPPLER_HZ, N_SHOWN, Values
from .frontend.stream import frames_of


@dataclass(frozen=True)
class Preprocessed:
    """Cleaned CSI, and the frames that the models see. A gap in the signal has no frames."""

    clean_csi: Csi  # [packet, subcarrier, antenna, stream]
    frame_s: NDArray[np.float64]  # [frame], the end of its half second
    doppler_hz: NDArray[np.float64]  # [bin]
    doppler_db: Values  # [frame, bin], above the noise floor
    doppler_resolved: NDArray[np.bool_]  # [frame, bin]; the others hold 0 dB
    motion_db: Values  # [frame]
    amplitude_db: Values  # [frame, 30 subcarriers]


def preprocess(arrays: CsiArrays) -> Preprocessed:
    """Clean the CSI, and take its Doppler spectrogram."""
    segments = frames_of(arrays.packets())

    def joined(name: str, shape: tuple[int, ...] = (), kind: type = np.float32) -> NDArray[Any]:
        return np.concatenate(
            [np.empty((0, *shape), kind), *(getattr(it, name) for it in segments)]
        )

    return Preprocessed(
        clean_csi=clean_csi(arrays),
        frame_s=joined("time_s", kind=np.float64) + arrays.time_s[0],
        doppler_hz=DOPPLER_HZ.astype(np.float64),
        doppler_db=joined("doppler_db", DOPPLER_HZ.shape),
        doppler_resolved=joined("is_real", DOPPLER_HZ.shape, bool),
        motion_db=joined("motion_db"),
        amplitude_db=joined("amplitude_db", (N_SHOWN,)),
    )
