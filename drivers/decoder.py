"""Decodes checked records with csiread.

csiread trusts its input and reuses its arrays: bad lengths crash it, and old values leak into
later packets. So it gets only records that passed the framer, and a new reader for each block.
"""

import ctypes
import os
from typing import BinaryIO, Final

import csiread
import numpy as np
from numpy.typing import NDArray

from .records import N_ANTENNAS, N_SUBCARRIERS, Records, to_bytes

_LIBC: Final = ctypes.CDLL(None, use_errno=True)
_MFD_CLOEXEC: Final = 1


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
