"""Turns the packets of each segment into frames."""

from collections.abc import Iterable
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ....drivers.packets import Packets
from ..segments import frames_by_segment
from .doppler import MIN_SAMPLES, Measurement, measure
from .frames import (
    FRAMES_PER_DECISION,
    SLOT_RATE_HZ,
    SLOTS_PER_FRAME,
    SLOTS_PER_WINDOW,
    Frames,
)
from .gate import MotionGate
from .products import SAMPLE, to_samples

_SLOTS_PER_DECISION: Final = SLOTS_PER_FRAME * FRAMES_PER_DECISION
_RATE_SLOTS: Final = 2 * SLOT_RATE_HZ  # the rate is taken over these
_WINDOW: Final = np.arange(-SLOTS_PER_WINDOW, 0)
_NO_SLOTS: Final = np.empty(0, np.int64)


class _Segment:
    """The state of one unbroken segment."""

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

    def push(self, packets: Packets) -> Frames | None:
        slots = ((packets.time_s - self._origin_s) * SLOT_RATE_HZ).astype(np.int64)
        first = np.empty(len(slots), bool)
        first[0] = not len(self._slots) or slots[0] != self._slots[-1]
        first[1:] = slots[1:] != slots[:-1]
        if not first.any():
            return None
        fresh = to_samples(packets[first])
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
        floor_db, moving = self._gate.push(measured.doppler_db, measured.depth_db)

        dues = ends[FRAMES_PER_DECISION - 1 :: FRAMES_PER_DECISION].repeat(FRAMES_PER_DECISION)
        n_filled = slots.searchsorted(dues) - slots.searchsorted(dues - _RATE_SLOTS)
        return Frames(
            time_s=time_s,
            decided_s=samples["time_s"][sampled.searchsorted(dues) + 1],
            rate_hz=n_filled * SLOT_RATE_HZ / np.minimum(dues, _RATE_SLOTS),
            floor_db=floor_db,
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
        self._segment = self._segment or _Segment(float(packets.time_s[0]))
        return self._segment.push(packets)


def frames_of(blocks: Iterable[Packets]) -> list[Frames]:
    """All frames of a stream, one `Frames` for each segment."""
    return frames_by_segment(FrontEnd(), blocks)
