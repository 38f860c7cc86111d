"""Turns the radio's 32-bit microsecond counter into stream time, which never goes back."""

import math
from typing import Final

import numpy as np
from numpy.typing import NDArray

from .packets import NO_PACKETS, Packets
from .radios.base import Decoded

_FALLBACK_US: Final = 10_000
_JUMP_US: Final = 500_000  # a longer wait is confirmed by the next packet before it is believed
_STEP_BACK_US: Final = 20_000  # less than this is packets out of order, not a new clock
_DEAD_AFTER: Final = 64  # the frames of one aggregate, at most 64, may share a timestamp
_MIN_INTERVAL_US: Final = 200
_SLACK_S: Final = 3.0  # that buffers on the way may add
_DRIFT: Final = 1e-3  # more than the radio's clock loses on the host's
_WRAP_US: Final = 2**32
_MAX_COUNTER_GAP: Final = 2**15  # a larger one is a driver that was reloaded, not a loss


class StreamClock:
    """Times the records of one stream.

    Wraps are undone and gaps are kept. Over a backward step or a `restart`, time advances by the
    host's clock if arrival times are given, else by one packet interval. A gap that would take
    the stream ahead of the host's clock is a step too. A clock that stands still is replaced by
    the arrival times, else by 100 Hz.
    """

    def __init__(self) -> None:
        self.steps = 0  # steps of the radio's clock
        self.guessed = 0  # packets timed without the radio's clock, because it stood still
        self.strays = 0  # records dropped for a timestamp unlike both neighbours'
        self.lost = 0  # records that the radio counted and that did not come through whole
        self._counter: int | None = None
        self._interval_us = _FALLBACK_US
        self._held: Decoded | None = None
        self._stamp: int | None = None
        self._now_us = self._latest_us = -1  # they differ after a packet out of order
        self._repeats = _DEAD_AFTER
        self._arrival_s: float | None = None
        self._began_s = 0.0  # the first arrival
        self._behind_s = 0.0  # how late the last arrival was, as after a stall
        self._is_restarted = False

    def restart(self) -> None:
        """Note a new connection. Its clock is taken for another, unless it runs on unbroken."""
        self._is_restarted = True

    def time(self, records: Decoded, arrival_s: float | None = None, *, final: bool) -> Packets:
        """Time the next records, which had all arrived at `arrival_s` on a monotonic clock."""
        if self._held:
            records, self._held = Decoded.join([self._held, records]), None
        if not len(records):
            return NO_PACKETS
        if self._is_restarted and not 0 < self._deltas(records)[0] <= _JUMP_US:
            self._stamp = self._counter = None
        self._is_restarted = False
        deltas = self._deltas(records)
        breaks = np.zeros(len(records), bool)
        if deltas.min() <= 0 or deltas.max() > _JUMP_US:
            records = self._settle_jumps(records, deltas, final=final)
            if not len(records):
                return NO_PACKETS
            deltas, breaks = self._mend(self._deltas(records), arrival_s)
        else:
            self._repeats, self._interval_us = 0, int(deltas[-1])
        radio_us = self._now_us + np.cumsum(deltas)
        time_us = np.maximum.accumulate(np.maximum(radio_us, self._latest_us))
        self._note_arrival(arrival_s, (int(time_us[-1]) - self._latest_us) / 1e6)
        self._now_us, self._latest_us = int(radio_us[-1]), int(time_us[-1])
        self._stamp = int(records.timestamp_us[-1])
        self._count_losses(records.counter)
        return Packets(
            time_us / 1e6, breaks, records.csi, records.layout, records.rss_dbm, records.sender
        )

    def _note_arrival(self, arrival_s: float | None, advance_s: float) -> None:
        if arrival_s is not None and self._arrival_s is None:
            self._began_s = arrival_s
        elif arrival_s is not None and self._arrival_s is not None:
            waited_s = (arrival_s - self._arrival_s) * (1 - _DRIFT)
            self._behind_s = max(0, self._behind_s + waited_s - advance_s)
        self._arrival_s = arrival_s

    def _count_losses(self, counters: NDArray[np.uint16]) -> None:
        before = np.empty(len(counters), np.uint16)
        before[0], before[1:] = (
            counters[0] if self._counter is None else self._counter,
            counters[:-1],
        )
        missing = counters - before - np.uint16(1)
        self.lost += int(missing[missing < _MAX_COUNTER_GAP].sum())
        self._counter = int(counters[-1])

    def _deltas(self, records: Decoded) -> NDArray[np.int64]:
        """Signed microseconds since the record before; 0 for the first of a connection."""
        stamps = records.timestamp_us
        before = np.empty(len(stamps), np.uint32)
        before[0], before[1:] = stamps[0] if self._stamp is None else self._stamp, stamps[:-1]
        deltas: NDArray[np.int64] = (stamps - before).view(np.int32).astype(np.int64)
        return deltas

    def _settle_jumps(self, records: Decoded, deltas: NDArray[np.int64], *, final: bool) -> Decoded:
        """Drop each record whose jump the next one takes back, and hold a last one that jumps."""
        keep = np.ones(len(records), bool)
        for at in np.flatnonzero((deltas > _JUMP_US) | (deltas < -_STEP_BACK_US)).tolist():
            if at and not keep[at - 1]:
                continue
            if at + 1 < len(records):
                across = int(deltas[at] + deltas[at + 1]) % _WRAP_US
                keep[at] = across > _JUMP_US
                self.strays += not keep[at]
            elif not final:
                keep[at], self._held = False, records[at:]
        return records if keep.all() else records[keep]

    def _mend(
        self, deltas: NDArray[np.int64], arrival_s: float | None
    ) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Replace the deltas that say nothing of true time, and mark the breaks among them."""
        order = np.arange(len(deltas))
        last_tick = np.maximum.accumulate(np.where(deltas != 0, order, -1 - self._repeats))
        dead = order - last_tick >= _DEAD_AFTER
        self._repeats = int(order[-1] - last_tick[-1])
        breaks = (deltas < -_STEP_BACK_US) | (deltas > self._longest_gap_us(arrival_s))
        self.steps += int(breaks.sum())
        if self._stamp is None:
            breaks[0], dead[0] = True, False
        self.guessed += int(dead.sum())

        usual = (deltas > 0) & (deltas <= _JUMP_US)
        last_usual = np.maximum.accumulate(np.where(usual, order, -1))
        intervals = np.where(last_usual < 0, self._interval_us, deltas[last_usual])
        self._interval_us = int(intervals[-1])
        deltas = np.where(breaks, intervals, np.where(dead, _FALLBACK_US, deltas))
        unknown = breaks | dead
        if self._latest_us < 0:
            deltas[0], unknown[0] = 1, False
        if arrival_s is not None and self._arrival_s is not None and unknown.any():
            host_s = arrival_s - self._arrival_s + self._behind_s
            spare_us = host_s * 1e6 - deltas[~unknown].sum()
            # Faster than any link is a recording being piped in, which is timed as a file is.
            if spare_us >= _MIN_INTERVAL_US * unknown.sum():
                deltas[unknown] = round(spare_us / unknown.sum())
        return deltas, breaks

    def _longest_gap_us(self, arrival_s: float | None) -> float:
        """How far the radio's clock can have moved on, if the stream has kept the host's pace."""
        if arrival_s is None or self._arrival_s is None:
            return math.inf
        host_s = self._arrival_s - self._began_s
        if host_s < _SLACK_S or self._latest_us / 1e6 > 1.01 * host_s + _SLACK_S:
            return math.inf
        return (arrival_s - self._arrival_s + self._behind_s + _SLACK_S) * 1e6
