"""Finds the firmware's datagrams in a capture, and its way back after damage.

Each datagram has a signature: its port, and six bytes on the firmware's magic. A record that has
a signature anywhere but in its own place was cut, and holds the start of the next one.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Final

import numpy as np

from ..base import RecordCounts
from .payloads import MAGIC, MAX_SIZE, Payloads, read_payloads
from .pcap import IP_SIZE, N_WORDS, PORT, UDP, UDP_SIZE, Form, to_record

_PORT_AT: Final = IP_SIZE + 2
_SIGNATURE_SIZE: Final = 8
_LOOK_BACK: Final = 128  # more than lies between a record's start and its signature's end
_FILLER: Final = bytes(MAX_SIZE)


class _Buffer:
    """Bytes, and where the signatures stand in them."""

    def __init__(self, *parts: bytes) -> None:
        self.data = b"".join([*parts, _FILLER])
        self.size = len(self.data) - len(_FILLER)
        # Row i is what starts at byte i.
        self.rows = np.ndarray((self.size + 1, MAX_SIZE), np.uint8, self.data, strides=(1, 1))
        found = np.flatnonzero(self.rows[:, 1] == PORT & 0xFF)
        marks = self.rows[found[:, None], [0, 6, 7]]
        self.signatures = found[(marks == [PORT >> 8, *MAGIC]).all(axis=1)]
        self._listed: list[int] = self.signatures.tolist()

    def next_signature(self, at: int) -> int | None:
        found = bisect_left(self._listed, at)
        return self._listed[found] if found < len(self._listed) else None


class _Index:
    """The whole records with a signature that a buffer holds in one form, and their runs."""

    def __init__(self, buffer: _Buffer, form: Form) -> None:
        self._buffer, self._form = buffer, form
        signatures = buffer.signatures[buffer.signatures >= form.ip_at + _PORT_AT]
        starts = signatures - (form.ip_at + _PORT_AT)
        words = buffer.rows[starts, : 4 * N_WORDS].view(form.order + "u4").astype(np.int64)
        sizes, frame_ends, time_us = form.measure(*words.T)
        ip = buffer.rows[starts + form.ip_at, : IP_SIZE + UDP_SIZE].astype(np.int64)
        payload_sizes = np.minimum(ip[:, 24] << 8 | ip[:, 25], frame_ends - form.ip_at - IP_SIZE)
        payload_sizes -= UDP_SIZE
        limits = np.append(signatures[1:] + _SIGNATURE_SIZE - 1, buffer.size)
        whole = (sizes > 0) & (starts + sizes <= limits) & (payload_sizes >= len(MAGIC))
        whole &= (ip[:, 0] == 0x45) & (ip[:, 9] == UDP)
        self._time_us, self._payload_sizes = time_us[whole], payload_sizes[whole]
        starts, ends = starts[whole], (starts + sizes)[whole]
        self._starts: list[int] = starts.tolist()
        self.ends: list[int] = ends.tolist()
        self._run_ends = [*(np.flatnonzero(ends[:-1] != starts[1:]) + 1).tolist(), len(starts)]
        self.taken: list[int] = []

    def take_run(self, at: int) -> int:
        """Take the records that follow each other from a place on, and tell where they end."""
        first = bisect_left(self._starts, at)
        if self._starts[first : first + 1] != [at]:
            return at
        self.taken += range(first, self._run_ends[bisect_left(self._run_ends, first + 1)])
        return self.ends[self.taken[-1]]

    def hand_over(self) -> Payloads:
        """The sound payloads among those taken."""
        taken, self.taken, data = self.taken, [], self._buffer.data
        at = np.array([self._starts[it] for it in taken]) + self._form.ip_at + IP_SIZE + UDP_SIZE
        time_us, sizes = self._time_us[taken], self._payload_sizes[taken]
        if self._form == Form():
            records = [data[self._starts[it] : self.ends[it]] for it in taken]
        else:
            places = zip(
                time_us.tolist(), at.tolist(), sizes.clip(max=2 * MAX_SIZE).tolist(), strict=True
            )
            records = [to_record(us, data[start : start + size]) for us, start, size in places]
        return read_payloads(self._buffer.rows[at], sizes, time_us, records)


class Framer:
    """Incremental framer for one stream. Captures may follow each other in it."""

    def __init__(self, counts: RecordCounts) -> None:
        self._counts = counts
        self._form, self._pending, self._is_lost = Form(), b"", False

    def feed(self, chunk: bytes, *, final: bool) -> Iterator[Payloads]:
        """The sound payloads that these bytes complete."""
        buffer, at, indices = _Buffer(self._pending, chunk), 0, dict[Form, _Index]()
        while True:
            form = self._form
            index = indices[form] = indices.get(form) or _Index(buffer, form)
            while self._form == form and (end := self._step(buffer, index, at, final=final)) >= 0:
                at = end
            if n_taken := len(index.taken):
                payloads = index.hand_over()
                self._counts.records += len(payloads)
                self._counts.rejected += n_taken - len(payloads)
                yield payloads
            if self._form == form:
                break
        self._pending = buffer.data[at : buffer.size]
        if final:
            self._form, self._pending, self._is_lost = Form(), b"", False

    def _step(self, buffer: _Buffer, index: _Index, at: int, *, final: bool) -> int:
        """Deal with what is at a place, and tell where that ends; -1 if more must come first."""
        if at == buffer.size:
            return -1
        if self._is_lost:
            return self._skip_damage(buffer, at, final=final)
        if (end := index.take_run(at)) > at:
            return end
        size, is_frame = self._form.size_at(buffer.data, at)
        is_cut = at + max(size, 4 * N_WORDS) > buffer.size
        if is_cut and not final:
            return -1
        inner = buffer.next_signature(at)
        if is_cut or not size or (inner is not None and inner + _SIGNATURE_SIZE <= at + size):
            self._counts.rejected += 1
            self._counts.skipped_bytes += 1
            self._is_lost = True
            return at + 1
        if is_frame:
            self._counts.other += 1
        else:
            self._form = self._form.after(buffer.data[at : at + size])
        return at + size

    def _skip_damage(self, buffer: _Buffer, at: int, *, final: bool) -> int:
        """Move towards the next record with a signature."""
        lead = self._form.ip_at + _PORT_AT
        if (found := buffer.next_signature(at + lead)) is not None:
            end, self._is_lost = found - lead, False
        elif (end := buffer.size if final else buffer.size - _LOOK_BACK) <= at:
            return -1
        self._counts.skipped_bytes += end - at
        return end
