"""What the front end hands to the models."""

from dataclasses import dataclass
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...drivers.blocks import Block
from .link_quality import LinkQuality

Values: TypeAlias = NDArray[np.float32]

SAMPLE_RATE_HZ: Final = 200  # packets are averaged down to this, or interpolated up to it
SAMPLES_PER_FRAME: Final = 25
SAMPLES_PER_WINDOW: Final = 100
FRAME_RATE_HZ: Final = SAMPLE_RATE_HZ / SAMPLES_PER_FRAME
WINDOW_S: Final = SAMPLES_PER_WINDOW / SAMPLE_RATE_HZ
FRAMES_PER_DECISION: Final = 2
DECISION_S: Final = FRAMES_PER_DECISION / FRAME_RATE_HZ

GATE_DB: Final = 5.0  # of `motion_db`; below it the models rest
PLAIN_MOTION_DB: Final = 11.0  # an empty room stirs up to this, as when people pass outside

N_ANTENNAS: Final = 3  # the most that are used, and as many pairs of them
N_STREAMS: Final = 3
N_SHOWN: Final = 30  # subcarriers, for people to look at

DOPPLER_HZ: Final = np.arange(-98.0, 101, 2)  # positive as a path shortens; 0 Hz is the room
PAIR_BAND_EDGES_HZ: Final = (-100, -11, -5, 0, 5, 11, 101)
N_STEPS: Final = 5  # of 25 ms, in each frame
N_BANDS: Final = 3  # of speed: about 4-14, 14-38 and 38-74 Hz, either way
RHYTHM_EDGES_HZ: Final = (0.4, 0.9, 1.4, 2.4, 3.9, 7.9, 15.1)
DRIFT_LAGS: Final = (1, 2, 4, 8, 16)  # frames


@dataclass(frozen=True, slots=True)
class Frames(Block):
    """Consecutive frames of one segment, in whole decisions.

    A frame describes the `WINDOW_S` before `time_s`, and weights the middle most. Powers are
    shares of the static channel's power. Nothing but `amplitude_db` is specific to the room.
    """

    time_s: NDArray[np.float64]  # [frame]
    decided_s: NDArray[np.float64]  # [frame], the packet that completed the frame's decision
    rate_hz: Values  # [frame], evenly spaced samples a second; bins up to half of it are real
    coverage: Values  # [frame], the share of the window that lies between holes
    link_rate_hz: Values  # [frame], the mean of `rate_hz` over 2 s
    link_coverage: Values  # [frame], the same of `coverage`
    foreign: Values  # [frame], the share of packets set aside as another sender's
    n_antennas: NDArray[np.intp]  # [frame]
    quarter_turns: NDArray[np.bool_]  # [frame], the link has them: an Intel 5300 at 2.4 GHz
    doppler: Values  # [frame, bin], power; 0 in the bins that are not real
    floor: Values  # [frame, bin], `doppler` of this link with the room at rest
    pair_doppler: Values  # [frame, stream, antenna pair, signed band], power
    band_power: Values  # [frame, step, band], through the middle eighth of a second
    rhythm_db: Values  # [frame, band, rhythm], how much each band swelled and fell over 2 s
    drift: Values  # [frame, lag], the power of the static channel's change
    motion_db: Values  # [frame], above the floor
    moving: NDArray[np.bool_]  # [frame], the motion gate
    amplitude_db: Values  # [frame, subcarrier], against the packet's mean

    def link_qualities(self) -> list[LinkQuality]:
        """The link at each decision."""
        fields = (self.link_rate_hz, self.link_coverage, self.n_antennas)
        return list(
            map(
                LinkQuality,
                *(it[FRAMES_PER_DECISION - 1 :: FRAMES_PER_DECISION].tolist() for it in fields),
            )
        )

    @property
    def is_real(self) -> NDArray[np.bool_]:
        """Which bins the link's rate resolves, [frame, bin]."""
        return real_bins(self.rate_hz)

    @property
    def doppler_db(self) -> Values:
        """The spectrogram above the floor, [frame, bin]; 0 in the bins that are not real."""
        return decibels(np.maximum(self.doppler / self.floor, 1))


def real_bins(rate_hz: Values) -> NDArray[np.bool_]:
    """The bins up to the Nyquist frequency, [frame, bin], with a little room for jitter."""
    is_real: NDArray[np.bool_] = (np.abs(DOPPLER_HZ) <= 0.52 * rate_hz[:, None]) & (DOPPLER_HZ != 0)
    return is_real


def decibels(power: Values) -> Values:
    """10 log10, and -100 for no power."""
    level: Values = 10 * np.log10(np.maximum(power, 1e-10))
    return level
