"""Front end 1, frozen. It runs only for the model folders that name it."""

from .frames import DOPPLER_HZ, FRAME_RATE_HZ, FRAMES_PER_DECISION, GATE_DB, WINDOW_S, Frames
from .stream import FrontEnd, frames_of

__all__ = [
    "DOPPLER_HZ",
    "FRAMES_PER_DECISION",
    "FRAME_RATE_HZ",
    "GATE_DB",
    "WINDOW_S",
    "Frames",
    "FrontEnd",
    "frames_of",
]
