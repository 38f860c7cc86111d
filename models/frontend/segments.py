"""Cuts a stream into segments of unbroken signal."""

from collections.abc import Iterable, Iterator
from typing import Final, Protocol, TypeVar

import numpy as np

from ...drivers.blocks import Block
from ...drivers.packets import Packets

MAX_GAP_S: Final = 0.75  # a longer silence starts the analysis afresh
_MAX_BLOCK_S: Final = 8.0  # keeps the working arrays in the processor's cache

_Frames = TypeVar("_Frames", bound=Block, covariant=True)


class _FrontEnd(Protocol[_Frames]):
    def restart(self) -> None: ...
    def push(self, packets: Packets) -> _Frames | None: ...


def split_at_gaps(packets: Packets, last_s: float) -> Iterator[tuple[bool, Packets]]:
    """Short unbroken blocks, each with whether a gap lies before it.

    `last_s` is the time of the packet before these.
    """
    if not len(packets):
        return
    time_s = packets.time_s
    before_s = np.concatenate([[last_s], time_s[:-1]])
    cuts = after_gap = packets.breaks | (time_s - before_s > MAX_GAP_S)
    if time_s[-1] - time_s[0] > _MAX_BLOCK_S:
        cuts = after_gap | (time_s // _MAX_BLOCK_S != before_s // _MAX_BLOCK_S)
    for start, block in packets.split(cuts):
        yield bool(after_gap[start]), block


def frames_by_segment(front_end: _FrontEnd[_Frames], blocks: Iterable[Packets]) -> list[_Frames]:
    """All that a new front end makes of a stream, joined within each segment."""
    segments: list[list[_Frames]] = [[]]
    last_s = 0.0
    for packets in blocks:
        for after_gap, block in split_at_gaps(packets, last_s):
            if after_gap:
                front_end.restart()
                segments.append([])
            last_s = float(block.time_s[-1])
            if frames := front_end.push(block):
                segments[-1].append(frames)
    return [parts[0].join(parts) for parts in segments if parts]
