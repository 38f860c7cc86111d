"""Cuts a stream of packets into unbroken stretches, and these into frames."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...drivers.clock import Packets
from ...drivers.records import Records, take
from .doppler import MIN_SAMPLES, Measurement, measure
from .frames import (
    FRAMES_PER_DECISION,
    SLOT_RATE_HZ,
    SLOTS_PER_FRAME,
    SLOTS_PER_WINDOW,
    Frames,
)
from .gate import MotionGate
from .links import SAMPLE, to_samples

MAX_GAP_S: Final = 0.75  # a longer silence starts the analysis afresh
_SLOTS_PER_DECISION: Final = SLOTS_PER_FRAME * FRAMES_PER_DECISION
_RATE_SLOTS: Final = 2 * SLOT_RATE_HZ  # the rate is taken over these
_WINDOW: Final = np.arange(-SLOTS_PER_WINDOW, 0)
_MAX_BLOCK_S: Final = 8.0  # keeps the working arrays in the processor's cache
_MAX_BARREN: Final = 3
_NO_SLOTS: Final = np.empty(0, np.int64)


class Gap(NamedTuple):
    """The signal broke off."""

    last_s: float


class _Stretch:
    """The state of one unbroken stretch."""

    def __init__(self, first_s: float) -> None:
        # Half a slot early, so that evenly spaced packets do not sit on the slots' edges.
        self._origin_s = first_s - 0.5 / SLOT_RATE_HZ
        self._due = SLOTS_PER_WINDOW  # the slot whose first packet completes the next decision
        self._slots = _NO_SLOTS  # recently filled
        self._samples = np.zeros(1, SAMPLE)  # an empty slot, then the last of `_slots`
        self._gate = MotionGate()
        self._last: Measurement | None = None

    @property
    def next_decision_s(self) -> float:
        return self._origin_s + self._due / SLOT_RATE_HZ

    def push(self, records: Records, time_s: NDArray[np.float64]) -> Frames | None:
        slots = ((time_s - self._origin_s) * SLOT_RATE_HZ).astype(np.int64)
        first = np.empty(len(slots), bool)
        first[0] = not len(self._slots) or slots[0] != self._slots[-1]
        first[1:] = slots[1:] != slots[:-1]
        if not first.any():
            return None
        fresh = to_samples(take(records, first), time_s[first])
        samples = np.concatenate([self._samples.view(np.uint8), fresh.view(np.uint8)]).view(SAMPLE)
        slots = np.concatenate([self._slots, slots[first]])

        frames = self._frames(samples, slots) if slots[-1] >= self._due else None
        self._slots = slots[-2 * _RATE_SLOTS :]
        n_kept = min(len(samples) - 1, SLOTS_PER_WINDOW + _SLOTS_PER_DECISION)
        self._samples = samples[-n_kept - 1 :]
        self._samples[:1].view(np.uint8)[:] = 0
        return frames

    def _frames(self, samples: NDArray[np.void], slots: NDArray[np.int64]) -> Frames:
        last_due = int(slots[-1]) // _SLOTS_PER_DECISION * _SLOTS_PER_DECISION
        first_end = self._due - _SLOTS_PER_DECISION + SLOTS_PER_FRAME
        ends = np.arange(first_end, last_due + 1, SLOTS_PER_FRAME)
        self._due = last_due + _SLOTS_PER_DECISION
        time_s = self._origin_s + ends / SLOT_RATE_HZ

        sampled = slots[1 - len(samples) :]
        wanted = ends[:, None] + _WINDOW
        found = sampled.searchsorted(wanted)
        rows = np.where(sampled[found] == wanted, found + 1, 0)
        measured = self._bridge(measure(samples, rows, time_s), rows)
        floor_db, motion_db, moving = self._gate.push(measured.doppler_db, measured.depth_db)

        dues = ends[FRAMES_PER_DECISION - 1 :: FRAMES_PER_DECISION].repeat(FRAMES_PER_DECISION)
        n_filled = slots.searchsorted(dues) - slots.searchsorted(dues - _RATE_SLOTS)
        return Frames(
            time_s=time_s,
            decided_s=samples["time_s"][sampled.searchsorted(dues) + 1],
            rate_hz=n_filled * SLOT_RATE_HZ / np.minimum(dues, _RATE_SLOTS),
            floor_db=floor_db,
            motion_db=motion_db,
            moving=moving,
            **measured._asdict(),
        )

    def _bridge(self, measured: Measurement, rows: NDArray[np.intp]) -> Measurement:
        """Over a short dropout the last frame stands: no data is neither motion nor stillness."""
        sparse = np.count_nonzero(rows, axis=1) <= MIN_SAMPLES
        for at in np.flatnonzero(sparse).tolist():
            source = Measurement(*(field[at - 1] for field in measured)) if at else self._last
            if source is not None:
                for field, value in zip(measured, source, strict=True):
                    field[at] = value
        self._last = Measurement(*(field[-1] for field in measured))
        return measured


class FrontEnd:
    """The front end of one stream. Its frames do not depend on how the packets are blocked."""

    def __init__(self) -> None:
        self._stretch: _Stretch | None = None
        self.last_s = 0.0  # of the latest packet
        self._barren = 0  # stretches begun since the last frame

    @property
    def starved(self) -> bool:
        """Whether packets come, but so far apart that they make no frames."""
        return self._barren >= _MAX_BARREN

    @property
    def next_decision_s(self) -> float:
        """The stream time before which packets complete no frame."""
        return self._stretch.next_decision_s if self._stretch else self.last_s

    def reset(self) -> None:
        """Start afresh with the next packet."""
        self._stretch = None

    def push(self, packets: Packets) -> Iterator[Frames | Gap]:
        """The frames that these packets complete, and the gaps between them, in order."""
        records, time_s, breaks = packets
        if not len(records):
            return
        before_s = np.concatenate([[self.last_s], time_s[:-1]])
        fresh = breaks | (time_s - before_s > MAX_GAP_S)
        cuts = fresh
        if time_s[-1] - time_s[0] > _MAX_BLOCK_S:
            cuts = fresh | (np.floor(time_s / _MAX_BLOCK_S) != np.floor(before_s / _MAX_BLOCK_S))
        for start, end in pairwise([0, *(np.flatnonzero(cuts[1:]) + 1).tolist(), len(records)]):
            if fresh[start] and self._stretch:
                self._stretch = None
                yield Gap(self.last_s)
            if not self._stretch:
                self._stretch = _Stretch(float(time_s[start]))
                self._barren += 1
            self.last_s = float(time_s[end - 1])
            if frames := self._stretch.push(records[start:end], time_s[start:end]):
                self._barren = 0
                yield frames


def frames_of(blocks: Iterable[Packets]) -> list[Frames]:
    """All frames of a stream, one `Frames` for each unbroken stretch."""
    front_end = FrontEnd()
    stretches: list[list[Frames]] = [[]]
    for packets in blocks:
        for part in front_end.push(packets):
            if isinstance(part, Gap):
                stretches.append([])
            else:
                stretches[-1].append(part)
    return [Frames.join(parts) for parts in stretches if parts]
