"""Decodes checked records with csiread.

csiread trusts its input and reuses its arrays: bad lengths crash it, and old values leak into
later packets. So it gets only records that passed the framer, and a new reader for each block.
"""

import ctypes
import os
from itertools import product
from typing import BinaryIO, Final

import csiread
import numpy as np
from numpy.typing import NDArray

from ..base import Decoded
from .records import (
    HT40_FLAG,
    N_ANTENNAS,
    N_SUBCARRIERS,
    Records,
    antenna_rss_dbm,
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


def decode_records(records: Records) -> Decoded:
    """Records in the form that every radio gives."""
    is_wide = (records["rate"] & HT40_FLAG) // HT40_FLAG
    return Decoded(
        records["timestamp_us"],
        records["count"],
        decode(records).astype(np.complex64),
        _LAYOUTS[is_wide, live_antennas(records), records["n_tx"]],
        antenna_rss_dbm(records),
        np.zeros(len(records), np.uint64),
    )


def decode(records: Records, *, scaled: bool = False) -> NDArray[np.complex128]:
    """CSI as [packet, subcarrier, antenna A/B/C, stream]; what a record lacks is zero.

    Values are the card's 8-bit counts or, if `scaled`, such that |H|^2 is the linear SNR.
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
