"""From a capture to decoded packets, each of all the cores and streams of one frame."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ..base import NOTHING_DECODED, Decoded, Parsed, RecordCounts
from .framer import Framer
from .payloads import MAX_CORES, N_BINS, Payloads, unpack
from .tones import Extent, find_extents, layout_for, live_bins

_MAX_SPREAD_US: Final = 20_000  # of one frame's datagrams; a Pi may give all frames one number


class CaptureParser:
    """Reads pcap or pcapng."""

    def __init__(self, *, scaled: bool = False) -> None:
        self.counts = RecordCounts()
        self._framer, self._scaled = Framer(self.counts), scaled
        self._open: list[Payloads] = []  # of a frame that may have more
        self._known_cells = 0  # a bit for each

    def parse(self, chunk: bytes, *, final: bool) -> Parsed:
        """The packets that these bytes complete."""
        parts = [*self._open, *self._framer.feed(chunk, final=final)]
        if not any(parts):
            self._known_cells *= not final
            return Parsed(NOTHING_DECODED, [])
        payloads = Payloads.join(parts)
        edges = self._find_frames(payloads, final=final)
        self._open, payloads = [payloads[edges[-1] :]], payloads[: edges[-1]]
        decoded = _decode(payloads, edges, scaled=self._scaled) if payloads else NOTHING_DECODED
        return Parsed(decoded, payloads.record.tolist(), payloads.sender.tolist())

    def _find_frames(self, payloads: Payloads, *, final: bool) -> list[int]:
        """The edges of the frames that are complete.

        A frame ends when the next begins or, without that wait, when it has all known cells.
        """
        marks = payloads.sender, payloads.sequence, payloads.chanspec, payloads.number_format
        is_other = np.any([mark != np.roll(mark, 1) for mark in marks], axis=0).tolist()
        time_us, edges, cells = payloads.time_us.tolist(), [0], 0
        for at, cell in enumerate(payloads.cell.tolist()):
            if cells and (
                is_other[at]
                or cells >> cell & 1
                or abs(time_us[at] - time_us[edges[-1]]) > _MAX_SPREAD_US
            ):
                edges.append(at)
                self._known_cells, cells = self._known_cells | cells, 0
            cells |= 1 << cell
            if cells == self._known_cells or (final and at + 1 == len(time_us)):
                edges.append(at + 1)
                cells = 0
        self._known_cells *= not final
        return edges


@lru_cache(maxsize=256)
def _grid(cells: int) -> tuple[tuple[int, ...], list[int]]:
    """The cores that have the first stream, and of each the cells of the streams that all have."""
    has = (cells >> np.arange(MAX_CORES**2) & 1).reshape(MAX_CORES, MAX_CORES) > 0
    cores = np.flatnonzero(has[:, has.any(axis=0).argmax()])
    streams = np.flatnonzero(has[cores].all(axis=0))
    return tuple(cores.tolist()), np.add.outer(cores * MAX_CORES, streams).ravel().tolist()


def _groups(keys: NDArray[np.integer]) -> list[NDArray[np.intp]]:
    """The places of each key that occurs."""
    order = keys.argsort(kind="stable")
    edges = [0, *(np.flatnonzero(np.diff(keys[order])) + 1).tolist(), len(keys)]
    return [order[start:end] for start, end in pairwise(edges)]


def _decode(payloads: Payloads, edges: list[int], *, scaled: bool) -> Decoded:
    firsts = np.array(edges[:-1])
    table = np.zeros((len(firsts), MAX_CORES**2), np.intp)  # [frame, cell], the payload
    table[np.arange(len(firsts)).repeat(np.diff(edges)), payloads.cell] = np.arange(len(payloads))
    cells = np.add.reduceat(1 << payloads.cell.astype(np.int64), firsts)
    kinds = (cells << 16 | payloads.chanspec[firsts]) << 8 | payloads.number_format[firsts]
    places, parts = [], []
    for frames in _groups(kinds):
        cores, used = _grid(int(cells[frames[0]]))
        for own, part in _decode_alike(payloads, table[frames][:, used], cores, scaled=scaled):
            places.append(frames[own])
            parts.append(part)
    return Decoded.join(parts)[np.concatenate(places).argsort()] if parts[1:] else parts[0]


def _decode_alike(
    payloads: Payloads, rows: NDArray[np.intp], cores: tuple[int, ...], *, scaled: bool
) -> Iterator[tuple[NDArray[np.intp], Decoded]]:
    """Frames of one chanspec, format and set of cells, in parts of one layout.

    `rows` are their payloads, [frame, core * stream].
    """
    chanspec, number_format = int(payloads.chanspec[rows[0, 0]]), payloads.number_format[rows[0, 0]]
    n_bins, n_streams = int(N_BINS[chanspec >> 11 & 7]), rows.shape[1] // len(cores)
    words = np.ascontiguousarray(payloads.words[rows, :n_bins])
    values = unpack(words, int(number_format), each_alone=scaled)
    extents = find_extents(values, primary=chanspec >> 8 & 7)
    for own in _groups(np.ravel_multi_index(tuple(extents.T), (4, 5, 2))):
        extent, firsts = Extent(*extents[own[0]].tolist()), rows[own, ::n_streams]
        live = values.take(live_bins(extent, n_bins), axis=2)[own]
        csi = np.zeros((len(own), live.shape[2], cores[-1] + 1, n_streams), np.complex64)
        csi[:, :, cores] = live.reshape(len(own), len(cores), n_streams, -1).transpose(0, 3, 1, 2)
        rss_dbm = np.full((len(own), cores[-1] + 1), np.nan, np.float32)
        rss_dbm[:, cores] = payloads.rss_dbm[firsts]
        decoded = Decoded(
            payloads.time_us[firsts[:, 0]].astype(np.uint32),
            np.zeros(len(own), np.uint16),
            csi,
            np.full(len(own), layout_for(extent, n_bins, cores, n_streams)),
            rss_dbm,
            payloads.sender[firsts[:, 0]],
        )
        yield own, decoded
