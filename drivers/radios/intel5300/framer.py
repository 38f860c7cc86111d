"""Cuts a byte stream into checked records, and finds its way back after damage.

A `.dat` stream has no magic number or checksum, but a CSI header states its size three times
(outer length, Nrx * Ntx, inner length). Where all three agree, a record starts. Every decision
rests on the bytes alone, so the result is the same however the stream is chunked.
"""

import re
from bisect import bisect_left
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base import RecordCounts
from .records import (
    CSI_CODE,
    HEADER_SIZE,
    OTHER_CODES,
    RECORD,
    Records,
    is_sound,
    payload_size,
    take,
)

MAX_OTHER_SIZE: Final = 8192  # an 802.11n frame is at most 7,935 bytes plus its header
_CSI_LENGTHS: Final = [HEADER_SIZE - 2 + payload_size(n) for n in (1, 2, 3, 4, 6, 9)]
_MARKER_SIZE: Final = 3
_MARKER: Final = re.compile(
    b"|".join(re.escape(length.to_bytes(2, "big") + bytes([CSI_CODE])) for length in _CSI_LENGTHS)
)
_IS_CSI_LENGTH: Final = np.isin(np.arange(2**16), _CSI_LENGTHS)
_IS_OTHER_CODE: Final = np.isin(np.arange(256), OTHER_CODES)
_FILLER: Final = bytes(RECORD.itemsize)


class Framed(NamedTuple):
    """What one chunk completed."""

    records: Records  # good CSI records
    whole: list[memoryview]  # all whole records of any code, byte for byte, in runs


class _Index:
    """Where CSI headers stand in a buffer, and which of them follow each other without damage."""

    def __init__(self, buffer: bytes) -> None:
        self.size = len(buffer) - len(_FILLER)
        octets = np.frombuffer(buffer, np.uint8)
        # Row i is the record that would start at byte i.
        self.rows = np.ndarray((self.size, RECORD.itemsize), np.uint8, buffer, strides=(1, 1))
        lengths = np.ndarray(len(buffer) - 1, ">u2", buffer, strides=(1,))
        inner_lengths = np.ndarray(len(buffer) - 20, "<u2", buffer, 19, strides=(1,))

        starts = np.flatnonzero(octets[2:] == CSI_CODE)
        starts = starts[_IS_CSI_LENGTH[lengths[starts]]]
        unfinished = starts + HEADER_SIZE > self.size
        self.first_unfinished = int(starts[unfinished][0]) if unfinished.any() else self.size
        n_rx, n_tx, length = octets[starts + 11], octets[starts + 12], lengths[starts]
        inner_length = inner_lengths[starts]
        agreed = (
            (np.maximum(n_rx, n_tx) <= 3)
            & (inner_length == length - (HEADER_SIZE - 2))
            & (inner_length == (n_rx * n_tx).astype(np.intp) * 60 + 12)
            & ~unfinished
        )
        self.offsets = starts[agreed]
        ends = self.offsets + length[agreed] + 2

        between, last = self.offsets[1:] - ends[:-1], ends[:-1]
        self.bridged = (
            (between >= _MARKER_SIZE)
            & (between <= MAX_OTHER_SIZE)
            & (between - 2 == lengths[last])
            & _IS_OTHER_CODE[octets[last + 2]]
        )
        chained = (between == 0) | self.bridged
        self.run_ends: list[int] = [*np.flatnonzero(~chained).tolist(), len(ends) - 1]
        self.starts: list[int] = self.offsets.tolist()

    def next_start(self, position: int) -> int | None:
        """The first CSI header at or after `position`."""
        found = bisect_left(self.starts, position)
        return self.starts[found] if found < len(self.starts) else None


class Framer:
    """Incremental framer for one stream."""

    def __init__(self) -> None:
        self.counts = RecordCounts()
        self._pending = b""
        self._position = 0  # in `_pending`, which keeps two bytes of the last record
        self._damage_at: int | None = None  # where the stretch now being skipped began

    def feed(self, chunk: bytes, *, final: bool = False) -> Framed:
        """The records that these bytes complete. A `final` chunk counts a cut last record."""
        framed = self._frame(chunk, final=final)
        if final:
            self._pending, self._position, self._damage_at = b"", 0, None
        return framed

    def _frame(self, chunk: bytes, *, final: bool) -> Framed:
        buffer = b"".join([self._pending, chunk, _FILLER])
        index = _Index(buffer)
        accepted = np.zeros(len(index.starts), bool)
        whole = []
        while self._position < index.size:
            start = self._position
            if self._damage_at is not None:
                if not self._skip_damage(buffer, index, final=final):
                    break
                continue
            end = self._measure(buffer, index, accepted, final=final)
            if end is None:
                break
            if end == start:
                self.counts.rejected += 1
                self._damage_at = start
            else:
                whole.append(memoryview(buffer)[start:end])
                self._position = end

        dropped = max(0, self._position - (_MARKER_SIZE - 1))
        self._pending = buffer[dropped : index.size]
        self._position -= dropped
        if self._damage_at is not None:
            self._damage_at -= dropped

        records = index.rows[index.offsets[accepted]].view(RECORD)[:, 0]
        sound = is_sound(records)
        if not sound.all():
            records = take(records, sound)
        self.counts.records += len(records)
        self.counts.rejected += len(sound) - len(records)
        return Framed(records, whole)

    def _measure(
        self, buffer: bytes, index: _Index, accepted: NDArray[np.bool_], *, final: bool
    ) -> int | None:
        """Where the whole records at the position end: there if damaged, None if undecided."""
        start = self._position
        first = bisect_left(index.starts, start)
        is_csi = index.starts[first : first + 1] == [start]
        if is_csi:
            last = index.run_ends[bisect_left(index.run_ends, first)]
            if last > first:
                accepted[first:last] = True
                self.counts.other += int(index.bridged[first:last].sum())
                return index.starts[last]

        undecided = start if final else None
        if start + _MARKER_SIZE > index.size or start == index.first_unfinished:
            return undecided
        end = start + 2 + int.from_bytes(buffer[start : start + 2], "big")
        if not is_csi and not _is_other(buffer, start):
            return start
        inner = index.next_start(start + 1)
        if end > index.size or (not final and start < index.first_unfinished <= end - _MARKER_SIZE):
            return undecided
        if inner is not None and inner <= end - _MARKER_SIZE:
            # A header inside means that this record was cut, unless it is a frame which
            # carries CSI as its cargo: then a record follows it.
            if is_csi:
                return start
            if end + _MARKER_SIZE > index.size:
                return undecided
            if not (_MARKER.match(buffer, end) or _is_other(buffer, end)):
                return start
        if is_csi:
            accepted[first] = True
        else:
            self.counts.other += 1
        return end

    def _skip_damage(self, buffer: bytes, index: _Index, *, final: bool) -> bool:
        """Move towards the next CSI header, and tell whether it was reached."""
        assert self._damage_at is not None
        start = self._position
        if not final and start + HEADER_SIZE > index.size:
            return False
        fresh = start == self._damage_at
        # A record that lacks a byte or two has taken them from the header that follows it.
        found = index.next_start(max(0, start - (_MARKER_SIZE - 1)) if fresh else start)
        if found == self._damage_at:
            found = index.next_start(start + 1)
        horizon = index.size if final else index.size - HEADER_SIZE + 1
        end = horizon if found is None else found
        self.counts.rejected += len(_MARKER.findall(buffer, start + fresh, end + _MARKER_SIZE - 1))
        self.counts.skipped_bytes += max(0, end - start)
        self._position = end
        if found is not None:
            self._damage_at = None
        return found is not None


def _is_other(buffer: bytes, start: int) -> bool:
    size = 2 + int.from_bytes(buffer[start : start + 2], "big")
    return buffer[start + 2] in OTHER_CODES and _MARKER_SIZE <= size <= MAX_OTHER_SIZE
