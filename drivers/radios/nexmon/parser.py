"""From a capture to decoded packets, each of all the cores and streams of one frame."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Final, TypeAlias

import numpy as np

from ..base import NOTHING_DECODED, Decoded, Parsed, RecordCounts
from .payloads import NumberFormat, Payload, read_payload, unpack
from .pcap import CaptureReader, Datagram
from .tones import Extent, find_extents, layout_for, live_bins

_MAX_SPREAD_US: Final = 20_000  # of one frame's datagrams; a Pi may give all frames one number

_Cell: TypeAlias = tuple[int, int]  # core, stream


@dataclass(slots=True)
class _Frame:
    """The payloads of one received frame."""

    time_us: int
    first: Payload
    payloads: dict[_Cell, Payload] = field(default_factory=dict)
    records: list[bytes] = field(default_factory=list)

    def takes(self, time_us: int, payload: Payload) -> bool:
        return (
            payload[:4] == self.first[:4]
            and (payload.core, payload.stream) not in self.payloads
            and abs(time_us - self.time_us) <= _MAX_SPREAD_US
        )


class CaptureParser:
    """Reads pcap or pcapng."""

    def __init__(self, *, scaled: bool = False) -> None:
        self.counts = RecordCounts()
        self._reader, self._scaled = CaptureReader(self.counts), scaled
        self._open: _Frame | None = None
        self._known_cells: set[_Cell] = set()

    def parse(self, chunk: bytes, *, final: bool) -> Parsed:
        """The packets that these bytes complete."""
        frames = [it for got in self._reader.feed(chunk, final=final) for it in self._add(got)]
        if final:
            frames += self._close()
            self._known_cells.clear()
        decoded = _decode(frames, scaled=self._scaled)
        is_empty = np.count_nonzero(decoded.csi, axis=(1, 2, 3)) == 0
        if is_empty.any():
            n_empty = sum(len(frames[at].records) for at in np.flatnonzero(is_empty).tolist())
            self.counts.rejected += n_empty
            self.counts.records -= n_empty
            decoded = decoded[~is_empty]
        whole = [b"".join(frame.records) for frame in frames]
        return Parsed(decoded, whole, [frame.first.sender for frame in frames])

    def _add(self, datagram: Datagram) -> Iterator[_Frame]:
        """A frame ends when the next begins or, without that wait, when it has all known cells."""
        if (payload := read_payload(datagram.payload)) is None:
            self.counts.rejected += 1
            return
        self.counts.records += 1
        if self._open and not self._open.takes(datagram.time_us, payload):
            yield from self._close()
        frame = self._open = self._open or _Frame(datagram.time_us, payload)
        frame.payloads[payload.core, payload.stream] = payload
        frame.records.append(datagram.record)
        if frame.payloads.keys() == self._known_cells:
            yield from self._close()

    def _close(self) -> list[_Frame]:
        frame, self._open = self._open, None
        if frame is None:
            return []
        self._known_cells.update(frame.payloads)
        return [frame]


@lru_cache(maxsize=256)
def _grid(cells: tuple[_Cell, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The cores that have the first stream, and the streams that all of those have."""
    streams = sorted({stream for _, stream in cells})
    cores = sorted(core for core, stream in cells if stream == streams[0])
    return tuple(cores), tuple(it for it in streams if all((core, it) in cells for core in cores))


def _decode(frames: Sequence[_Frame], *, scaled: bool) -> Decoded:
    if not frames:
        return NOTHING_DECODED
    alike = defaultdict[tuple[int, NumberFormat, tuple[_Cell, ...]], list[int]](list)
    for row, frame in enumerate(frames):
        alike[frame.first.chanspec, frame.first.number_format, tuple(frame.payloads)].append(row)
    parts = [it for rows in alike.values() for it in _decode_alike(frames, rows, scaled=scaled)]
    decoded = Decoded.join([part for _, part in parts])
    return decoded[np.argsort([row for rows, _ in parts for row in rows])] if parts[1:] else decoded


def _decode_alike(
    frames: Sequence[_Frame], rows: list[int], *, scaled: bool
) -> Iterator[tuple[list[int], Decoded]]:
    """Some frames of one chanspec, format and set of cells, in parts of one layout."""
    own = [frames[row] for row in rows]
    first, (cores, streams) = own[0].first, _grid(tuple(own[0].payloads))
    data = [it.payloads[core, stream].values for it in own for core in cores for stream in streams]
    words = np.frombuffer(b"".join(data), "<u4").reshape(len(own), len(cores), len(streams), -1)
    values, n_bins = unpack(words, first.number_format, each_alone=scaled), words.shape[-1]
    extents = find_extents(values.reshape(len(own), -1, n_bins), primary=first.chanspec >> 8 & 7)
    by_extent = defaultdict[tuple[int, ...], list[int]](list)
    for at, fields in enumerate(extents.tolist()):
        by_extent[tuple(fields)].append(at)
    for fields, places in by_extent.items():
        extent, part = Extent(*fields), [own[at] for at in places]
        bins = live_bins(extent, n_bins)
        csi = np.zeros((len(part), len(bins), cores[-1] + 1, len(streams)), np.complex64)
        csi[:, :, cores] = values.take(bins, axis=3)[places].transpose(0, 3, 1, 2)
        rss_dbm = np.full((len(part), cores[-1] + 1), np.nan, np.float32)
        rss_dbm[:, cores] = [[it.payloads[at, streams[0]].rss_dbm for at in cores] for it in part]
        decoded = Decoded(
            np.array([it.time_us % 2**32 for it in part], np.uint32),
            np.zeros(len(part), np.uint16),
            csi,
            np.full(len(part), layout_for(extent, n_bins, cores, len(streams))),
            rss_dbm,
            np.array([it.first.sender for it in part], np.uint64),
        )
        yield [rows[at] for at in places], decoded
