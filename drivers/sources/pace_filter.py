"""Holds back what comes through a pipe until its pace shows whether it is live."""

from collections.abc import Iterator
from typing import Final

from ..stream import PacketStream
from .buffered import Arrival
from .pace import Pace, PaceCheck

_MAX_HELD_BYTES: Final = 96 << 20  # above a minute of 3x3 records at 2 kHz


class PaceFilter:
    """Sorts the arrivals of one pipe, whose writers are judged one by one."""

    def __init__(self) -> None:
        self._stream, self._check = PacketStream(), PaceCheck()
        self._held: list[Arrival] = []
        self._held_bytes = 0

    def sort(self, arrival: Arrival) -> Iterator[tuple[Arrival, Pace]]:
        """Take an arrival, and give those whose pace is now known, in order."""
        for piece in arrival.pieces:
            self._held.append(arrival._replace(pieces=[piece]))
            if isinstance(piece, bytes):
                self._held_bytes += len(piece)
                self._check.note(self._stream.feed(piece, arrival.read_s), arrival.read_s)
                pace = Pace.FLAT_OUT if self._held_bytes > _MAX_HELD_BYTES else self._check.pace
            else:
                self._check.note(self._stream.finish(arrival.read_s), arrival.read_s)
                pace = self._check.final_pace
                self._stream, self._check = PacketStream(), PaceCheck()
            if pace is not Pace.UNKNOWN:
                held, self._held, self._held_bytes = self._held, [], 0
                yield from ((it, pace) for it in held)
