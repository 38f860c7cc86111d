"""From a serial log to decoded records."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ...packets import Csi
from ..base import NOTHING_DECODED, Decoded, Parsed, RecordCounts
from .fields import Field, Firmware, fields_of
from .lines import MARKER, CsiLine, Form, LineCutter, read_line
from .numbers import NumberLists, read_numbers

_RESET: Final = b"rst:0x"  # every chip's boot text has it
_RESET_STEP_US: Final = 1_000_000
_TOOL_LENGTH: Final = 128  # what ESP32-CSI-Tool prints as a rule, whatever length it states
_MAX_LOSS: Final = 1000  # a longer leap of a line's number is not a count of lost lines


class LogParser:
    """Reads CSI lines, and passes over all other text."""

    def __init__(self) -> None:
        self.counts = RecordCounts()
        self._cutter = LineCutter()
        self._last: CsiLine | None = None
        self._was_reset = False
        self._offset_us = self._counter = 0

    def parse(self, chunk: bytes, *, final: bool) -> Parsed:
        """The records that these bytes complete."""
        texts = self._cutter.cut(chunk, final=final)
        read = {at: line for at, it in enumerate(texts) if _is_csi(it) and (line := read_line(it))}
        csi, layouts = _decode(list(read.values()))
        is_good = layouts.astype(bool)
        good = {at: read[at] for at, ok in zip(read, is_good.tolist(), strict=True) if ok}
        whole, senders, rows = [], [], []
        for at, text in enumerate(texts):
            if line := good.get(at):
                if self._was_reset:
                    # Of other text a recording keeps only this: a log may show the WiFi password.
                    whole.append(_RESET + b"\n")
                    senders.append(0)
                rows.append((*self._continue(line), line.rss_dbm, line.sender))
                whole.append(text + b"\n")
                senders.append(line.sender)
                continue
            if _is_csi(text):
                self.counts.rejected += 1
                self.counts.skipped_bytes += len(text)
            else:
                self.counts.other += 1
            self._was_reset |= _RESET in text and self._last is not None
        if not rows:
            return Parsed(NOTHING_DECODED, whole, senders)
        self.counts.records += len(rows)
        time_us, counter, rss_dbm, sender = np.array(rows).T
        decoded = Decoded(
            time_us.astype(np.uint32),
            counter.astype(np.uint16),
            csi[is_good],
            layouts[is_good],
            np.where(rss_dbm < 0, rss_dbm, np.nan).astype(np.float32)[:, None],
            sender.astype(np.uint64),
        )
        return Parsed(decoded, whole, senders)

    def _continue(self, line: CsiLine) -> tuple[int, int]:
        """A good line's timestamp and counter."""
        last, self._last = self._last or line, line
        if self._was_reset:
            # A clock that restarts from a negative value would seem to leap ahead.
            self._offset_us += last.time_us - line.time_us - _RESET_STEP_US
        step = line.number - last.number
        counts_on = line.sender == last.sender and 0 < step <= _MAX_LOSS and not self._was_reset
        self._counter += step if counts_on else 1
        self._was_reset = False
        return (line.time_us + self._offset_us) % 2**32, self._counter


def _is_csi(text: bytes) -> bool:
    # ESP32-CSI-Tool's title row has the marker too, as the name of its last column.
    return text.startswith(MARKER) and text.rstrip(b'"') != MARKER


def _decode(lines: Sequence[CsiLine]) -> tuple[Csi, NDArray[np.object_]]:
    """The CSI and the layout of each line. A damaged one has the layout None."""
    layouts = np.full(len(lines), None)
    if not lines:
        return NOTHING_DECODED.csi, layouts
    by_form = defaultdict[Form, list[int]](list)
    for row, line in enumerate(lines):
        by_form[line.form].append(row)
    lists = read_numbers([line.values for line in lines])
    parts = [it for form, rows in by_form.items() for it in _by_field(lists, form, np.array(rows))]
    width = max((len(field.pairs) for field, _ in parts), default=0)
    csi = np.zeros((len(lines), width, 1, 1), np.complex64)
    for field, rows in parts:
        at = lists.starts[rows, None] + 2 * field.pairs
        values = np.empty(at.shape, np.complex64)
        values.imag, values.real = lists.numbers[at], lists.numbers[at + 1]
        csi[rows, : len(field.pairs), 0, 0] = values
        layouts[rows[values.any(axis=1)]] = field.layout
    return csi, layouts


def _by_field(
    lists: NumberLists, form: Form, rows: NDArray[np.intp]
) -> Iterator[tuple[Field, NDArray[np.intp]]]:
    """Those of some lines of one form that have all their values, by the order of those."""
    if not (fields := fields_of(*form)):
        return
    is_whole = lists.lengths[rows] == form.length
    if form.firmware is Firmware.CSI_TOOL:
        is_whole |= lists.lengths[rows] == _TOOL_LENGTH
    rows = rows[is_whole]
    for rival in fields[1:]:
        at = lists.starts[rows, None] + 2 * np.array(rival.nulls)
        is_proven = ~(lists.numbers[at] | lists.numbers[at + 1]).any(axis=1)
        if is_proven.any():
            yield rival, rows[is_proven]
            rows = rows[~is_proven]
    if len(rows):
        yield fields[0], rows
