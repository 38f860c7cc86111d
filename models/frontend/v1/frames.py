"""What the front end hands to the models."""

from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ....drivers.blocks import Block
from ..link_quality import LinkQuality

SLOT_RATE_HZ: Final = 40  # one packet a slot is analysed, however many arrive
SLOTS_PER_FRAME: Final = 5
SLOTS_PER_WINDOW: Final = 20
FRAME_RATE_HZ: Final = SLOT_RATE_HZ / SLOTS_PER_FRAME
WINDOW_S: Final = SLOTS_PER_WINDOW / SLOT_RATE_HZ
FRAMES_PER_DECISION: Final = 2
GATE_DB: Final = 4.0
# Doppler as a 20 Hz link holds it. Faster links are folded to match; 0 Hz is the static channel.
DOPPLER_HZ: Final = np.array([-8.0, -6.0, -4.0, -2.0, 2.0, 4.0, 6.0, 8.0, 10.0])


@dataclass(frozen=True, slots=True)
class Frames(Block):
    """Consecutive frames of one unbroken segment of signal, in whole decisions.

    A frame describes the `WINDOW_S` before `time_s`, and weights the middle most.
    """

    time_s: NDArray[np.float64]  # [frame]
    decided_s: NDArray[np.float64]  # [frame], the packet that completed the frame's decision
    rate_hz: NDArray[np.float64]  # [frame], slots filled a second: bursts count once
    doppler_db: NDArray[np.float32]  # [frame, bin], above receiver noise; needs no history
    floor_db: NDArray[np.float32]  # [frame, bin], `doppler_db` of this room at rest
    moving: NDArray[np.bool_]  # [frame], the motion gate
    depth_db: NDArray[np.float32]  # [frame], moving power against static power
    # Motion in how the antennas share the signal: [frame, power or product, bin]. It is absolute,
    # has the receiver's noise in it, and is blank with one antenna.
    balance_db: NDArray[np.float32]
    # The static channel names the room. Models may use its changes, never the values below.
    shape: NDArray[np.complex64]  # [frame, pair, component], unit norm or 0; arbitrary phase

    def link_qualities(self) -> list[LinkQuality]:
        """The link at each decision."""
        return list(map(LinkQuality, self.rate_hz[::FRAMES_PER_DECISION].tolist()))
