"""Cuts a stream into segments of unbroken signal."""

from collections.abc import Iterator
from typing import Final

import numpy as np

from ...drivers.packets import Packets

MAX_GAP_S: Final = 0.75  # a longer silence starts the analysis afresh
_MAX_BLOCK_S: Final = 8.0  # keeps the working arrays in the processor's cache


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
