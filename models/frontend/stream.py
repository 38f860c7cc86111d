"""Runs the stages of the front end on one stream."""

from collections.abc import Iterable
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ...drivers.packets import Packets
from .averaging import Averager, Samples
from .covariance import to_covariances
from .doppler import moving_echo, static_channel, take_spectra
from .floor import MotionGate, NoiseFloor, motion_level_db
from .frames import (
    DRIFT_LAGS,
    FRAMES_PER_DECISION,
    N_ANTENNAS,
    N_SHOWN,
    SAMPLE_RATE_HZ,
    SAMPLES_PER_FRAME,
    SAMPLES_PER_WINDOW,
    Frames,
    decibels,
)
from .history import Drift, LinkMeans, Rhythm
from .linking import Linker
from .segments import frames_by_segment
from .windows import REACH_S, TAPER, Follower

_SLOTS_PER_DECISION: Final = SAMPLES_PER_FRAME * FRAMES_PER_DECISION
_LEAST_TURN_SHARE: Final = 0.3  # chance turns three packets in four, or more


class _Segment:
    """The state of one segment. Packets wait until they complete a decision."""

    def __init__(self, first_s: float, floor: NoiseFloor) -> None:
        # Half a slot early, so that evenly spaced packets do not sit on the slots' edges.
        self._origin_s = first_s - 0.5 / SAMPLE_RATE_HZ
        self._due = SAMPLES_PER_WINDOW  # the slot whose first packet completes the next decision
        self._waiting: list[Packets] = []
        self._samples: list[Samples] = []
        self._linker, self._averager, self._follower = Linker(), Averager(), Follower()
        self._rhythm, self._drift, self._link = Rhythm(), Drift(), LinkMeans()
        self._floor, self._gate = floor, MotionGate()

    @property
    def next_decision_s(self) -> float:
        return self._origin_s + self._due / SAMPLE_RATE_HZ

    def push(self, packets: Packets) -> Frames | None:
        self._waiting.append(packets)
        if (packets.time_s[-1] - self._origin_s) * SAMPLE_RATE_HZ < self._due:
            return None
        packets = Packets.join(self._waiting)
        slots = ((packets.time_s - self._origin_s) * SAMPLE_RATE_HZ).astype(np.int64)
        last_due = int(slots[-1]) // _SLOTS_PER_DECISION * _SLOTS_PER_DECISION
        ends = np.arange(self._due - SAMPLES_PER_FRAME, last_due + 1, SAMPLES_PER_FRAME)
        deciding = slots.searchsorted(ends[FRAMES_PER_DECISION - 1 :: FRAMES_PER_DECISION])
        n_ready = deciding[-1]
        self._waiting, self._due = [packets[n_ready:]], last_due + _SLOTS_PER_DECISION
        if n_ready:
            covariances = to_covariances(ready := packets[:n_ready])
            links = self._linker.push(ready, covariances)
            self._samples.append(self._averager.push(ready, covariances, links, slots[:n_ready]))
        samples, time_s = Samples.join(self._samples), self._origin_s + ends / SAMPLE_RATE_HZ
        self._samples = [samples[max(samples.time_s.searchsorted(time_s[-1] - REACH_S) - 1, 0) :]]
        return self._frames(samples, time_s, packets.time_s[deciding].repeat(FRAMES_PER_DECISION))

    def _frames(
        self, samples: Samples, time_s: NDArray[np.float64], decided_s: NDArray[np.float64]
    ) -> Frames:
        windows = self._follower.cut(samples, time_s)
        static = static_channel(windows.values, windows.weights)
        spectra = take_spectra(
            moving_echo(windows.values, static), windows.weights, windows.rate_hz
        )
        coverage = windows.weights.sum(axis=1) / TAPER.sum()
        floor = self._floor.push(spectra.doppler, windows.noise, windows.packet_rate_hz)
        drift = self._drift.push(static, windows.is_new, coverage > 0)
        n_antennas = np.array([len(layout.antennas) for layout in samples.layout[windows.middle]])
        slow_drift = drift[:, DRIFT_LAGS.index(2)]
        motion_db = motion_level_db(spectra.doppler, floor, slow_drift, n_antennas)
        link_rate_hz, link_coverage = self._link.push(windows.rate_hz, coverage)
        power = np.square(samples.amplitudes[windows.middle]).reshape(-1, N_ANTENNAS, N_SHOWN)
        return Frames(
            time_s=time_s,
            decided_s=decided_s,
            rate_hz=windows.rate_hz,
            coverage=coverage,
            link_rate_hz=link_rate_hz,
            link_coverage=link_coverage,
            foreign=windows.foreign,
            n_antennas=n_antennas,
            quarter_turns=samples.turn_share[windows.middle] > _LEAST_TURN_SHARE,
            floor=floor,
            rhythm_db=self._rhythm.push(spectra.band_power),
            drift=drift,
            motion_db=motion_db,
            moving=self._gate.push(motion_db),
            amplitude_db=decibels(N_SHOWN * power.sum(axis=1) + 1e-4),
            **spectra._asdict(),
        )


class FrontEnd:
    """The front end of one stream. Its frames do not depend on how the packets are blocked."""

    def __init__(self) -> None:
        self._floor = NoiseFloor()  # it outlives a gap
        self._segment: _Segment | None = None

    @property
    def next_decision_s(self) -> float:
        """The stream time before which packets complete no frame."""
        return self._segment.next_decision_s if self._segment else 0.0

    def restart(self) -> None:
        """Start a new segment with the next packet."""
        self._segment = None

    def push(self, packets: Packets) -> Frames | None:
        """The frames that the next unbroken packets complete."""
        self._segment = self._segment or _Segment(float(packets.time_s[0]), self._floor)
        return self._segment.push(packets)


def frames_of(blocks: Iterable[Packets]) -> list[Frames]:
    """All frames of a stream, one `Frames` for each segment."""
    return frames_by_segment(FrontEnd(), blocks)
