"""Tells a live sender from a recording that is piped in, by the pace of its packets."""

from enum import Enum, auto
from typing import Final

import numpy as np

from ..anchors import MAX_BACKLOG_S
from ..packets import Packets

_SLACK_S: Final = 3.0  # that a live sender may run ahead of the host's clock
_DRIFT: Final = 1.01  # the most that the radio's clock gains on the host's
_STEADY_S: Final = 0.8  # at the pace of real time, which shows a sender to be live
_STEADY_READS: Final = 2
_JITTER_S: Final = 0.3
_GAP_S: Final = 1.0


class Pace(Enum):
    """What a writer is, going by its packets so far."""

    UNKNOWN = auto()  # it has just begun or has run ahead: what it does next will tell
    LIVE = auto()
    FLAT_OUT = auto()


class PaceCheck:
    """Follows one writer of a pipe."""

    def __init__(self) -> None:
        self.pace = Pace.UNKNOWN
        self._credit_s = 0.0  # how far stream time may yet gain on the host's; negative if ahead
        self._last: tuple[float, float] | None = None  # read time, stream time
        self._steady_s = self._lead_s = 0.0  # host's time since the last spurt, and the gain in it
        self._steady_reads = 0

    @property
    def final_pace(self) -> Pace:
        """The verdict if the writer leaves now."""
        if self.pace is not Pace.UNKNOWN:
            return self.pace
        return Pace.LIVE if self._credit_s > -_JITTER_S else Pace.FLAT_OUT

    def note(self, packets: Packets, read_s: float) -> None:
        """Learn from packets that were read at a moment of the monotonic clock."""
        if not len(packets.time_s):
            return
        is_first = self._last is None
        last_read_s, last_s = self._last or (read_s, float(packets.time_s[0]))
        self._last = read_s, float(packets.time_s[-1])
        waits_s, host_s = np.diff(packets.time_s, prepend=last_s), read_s - last_read_s
        signal_s = float(np.minimum(waits_s, _GAP_S).sum())
        credit_s = self._credit_s + _DRIFT * host_s
        # An outage is no stall, and earns nothing. But a clock that leaps is not running ahead.
        credit_s = max(min(credit_s, 0), credit_s - (float(waits_s.sum()) - signal_s))
        self._credit_s = min(credit_s, MAX_BACKLOG_S) - signal_s

        self._steady_s, self._steady_reads = self._steady_s + host_s, self._steady_reads + 1
        self._lead_s += float(waits_s.sum()) - host_s
        if is_first or abs(self._lead_s) > _JITTER_S + 0.1 * self._steady_s:
            self._steady_s, self._lead_s, self._steady_reads = 0.0, 0.0, 0

        if self.pace is Pace.LIVE:
            if self._credit_s < -_SLACK_S:
                self.pace, self._steady_s, self._steady_reads = Pace.UNKNOWN, 0.0, 0
        elif self._steady_s >= _STEADY_S and self._steady_reads >= _STEADY_READS:
            self.pace, self._credit_s = Pace.LIVE, max(self._credit_s, 0)
        if self._credit_s < -MAX_BACKLOG_S:
            self.pace = Pace.FLAT_OUT
