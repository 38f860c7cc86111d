"""Decodes checked records: as the card's counts, or scaled as its MATLAB tools do."""

import ctypes
import os
from functools import cache
from itertools import product
from typing import BinaryIO, Final

import csiread
import numpy as np
from numpy.typing import NDArray

from ...packets import Csi
from ..base import Decoded
from .records import (
    HEADER_SIZE,
    HT40_FLAG,
    N_ANTENNAS,
    N_SUBCARRIERS,
    RECORD,
    SKIPPED_BITS,
    Records,
    antenna_rss_dbm,
    as_rows,
    intel_layout,
    live_antennas,
    to_bytes,
)

_LIBC: Final = ctypes.CDLL(None, use_errno=True)
_MFD_CLOEXEC: Final = 1

# [is wide, a bit for each live antenna, streams]
_LAYOUTS: Final = np.array(
    [
        intel_layout(tuple(a for a in range(N_ANTENNAS) if live >> a & 1), n_tx, is_wide=is_wide)
        for is_wide, live, n_tx in product((False, True), range(8), range(4))
    ]
).reshape(2, 8, 4)


def decode_records(records: Records, *, scaled: bool = False) -> Decoded:
    """Records in the form that every radio gives."""
    is_wide = (records["rate"] & HT40_FLAG) // HT40_FLAG
    return Decoded(
        records["timestamp_us"],
        records["count"],
        decode(records, scaled=True).astype(np.complex64) if scaled else unpack(records),
        _LAYOUTS[is_wide, live_antennas(records), records["n_tx"]],
        antenna_rss_dbm(records),
        np.zeros(len(records), np.uint64),
    )


def unpack(records: Records) -> Csi:
    """The card's 8-bit counts, [packet, subcarrier, antenna A/B/C, stream]; 0 where it has none.

    In memory the packets come last, which is how the front end reads them.
    """
    if not len(records):
        return np.zeros((0, N_SUBCARRIERS, N_ANTENNAS, 1), np.complex64)
    n_streams = int(records["n_tx"].max())
    pairs = np.zeros((n_streams, N_ANTENNAS, N_SUBCARRIERS, len(records)), "<u2")
    # Row i holds the four bytes from byte i of each record.
    shape, strides = (RECORD.itemsize - 3, len(records)), (1, RECORD.itemsize)
    words = np.ndarray(shape, "<u4", as_rows(records), strides=strides)
    sizes, order = records["n_rx"] << 2 | records["n_tx"], records["antenna_sel"].copy()
    # All records are read in each size that occurs: masking is quicker than picking them out.
    for size in np.bincount(sizes).nonzero()[0].tolist():
        n_rx, n_tx = divmod(size, 4)
        first_bytes, shifts = _places(n_rx, n_tx)
        values = words[first_bytes]
        values >>= shifts
        for chain, own in enumerate(values.astype("<u2")):
            antennas = np.where(sizes == size, order >> 2 * chain & 3, N_ANTENNAS)
            for antenna in np.bincount(antennas)[:N_ANTENNAS].nonzero()[0].tolist():
                pairs[:n_tx, antenna] |= own * (antennas == antenna).astype("<u2")
    return pairs.view(np.int8).astype(np.float32).view(np.complex64).T


@cache
def _places(n_rx: int, n_tx: int) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """Where each value's 16 bits lie in a record, [chain, stream, subcarrier]."""
    paths = np.arange(n_rx * n_tx).reshape(n_rx, n_tx, 1)
    width = SKIPPED_BITS + 16 * n_rx * n_tx
    bits = 8 * HEADER_SIZE + SKIPPED_BITS + width * np.arange(N_SUBCARRIERS) + 16 * paths
    first_bytes = bits // 8 - 1  # one early, so that the last word ends within the record
    return first_bytes, (bits - 8 * first_bytes).astype(np.uint32)[..., None]


def decode(records: Records, *, scaled: bool = False) -> NDArray[np.complex128]:
    """The same by csiread or, if `scaled`, such that |H|^2 is the linear SNR.

    csiread trusts its input and reuses its arrays: bad lengths crash it, and old values leak into
    later packets. So it gets only records that passed the framer, and a new reader each time.
    """
    if not len(records):
        return np.zeros((0, N_SUBCARRIERS, N_ANTENNAS, 1), np.complex128)
    # csiread decodes in bulk only from a path, so the block gets one in memory.
    with _memory_file() as block:
        block.write(to_bytes(records))
        block.flush()
        reader = csiread.Intel(
            f"/proc/self/fd/{block.fileno()}",
            nrxnum=N_ANTENNAS,
            ntxnum=int(records["n_tx"].max()),
            if_report=False,
            bufsize=len(records),
        )
        reader.read()
    csi: NDArray[np.complex128] = reader.get_scaled_csi(inplace=True) if scaled else reader.csi
    return csi


def _memory_file() -> BinaryIO:
    # conda-forge's Python has no os.memfd_create.
    descriptor = _LIBC.memfd_create(b"csi", _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return os.fdopen(descriptor, "wb")
