"""Receives many datagrams in one system call. Python has no recvmmsg, so libc's is used."""

import ctypes
import errno
import mmap
import os
import socket
from typing import Final

import numpy as np
from numpy.typing import NDArray

SLOT_SIZE: Final = 8256  # holds the largest 802.11n frame with its headers
N_SLOTS: Final = 640  # half a second at 1 kHz, and some to spare
_MSGHDR: Final = np.dtype(
    [
        ("name", np.uintp),
        ("name_length", np.uint32),
        ("vectors", np.uintp),
        ("n_vectors", np.uintp),
        ("control", np.uintp),
        ("control_length", np.uintp),
        ("flags", np.intc),
    ],
    align=True,
)
_MMSGHDR: Final = np.dtype([("header", _MSGHDR), ("size", np.uint32)], align=True)
_recvmmsg: Final = ctypes.CDLL(None, use_errno=True).recvmmsg
_recvmmsg.argtypes = [ctypes.c_int, ctypes.c_void_p, ctypes.c_uint, ctypes.c_int, ctypes.c_void_p]


class DatagramReader:
    """Reads a socket's queue into slots that are used again by the next call."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        # Mapped, so that only the pages that datagrams reach are ever paid for.
        memory = mmap.mmap(-1, N_SLOTS * SLOT_SIZE)
        self._slots = np.frombuffer(memory, np.uint8).reshape(N_SLOTS, SLOT_SIZE)
        self._vectors = np.full((N_SLOTS, 2), SLOT_SIZE, np.uintp)  # address, size
        self._vectors[:, 0] = _row_addresses(self._slots)
        self._messages = np.zeros(N_SLOTS, _MMSGHDR)
        self._messages["header"]["vectors"] = _row_addresses(self._vectors)
        self._messages["header"]["n_vectors"] = 1
        self._address, self._sizes = self._messages.ctypes.data, self._messages["size"]

    def receive(self) -> tuple[NDArray[np.uint8], NDArray[np.uint32]]:
        """The waiting datagrams, [datagram, byte], and their sizes; perhaps none."""
        count = _recvmmsg(self._socket.fileno(), self._address, N_SLOTS, socket.MSG_DONTWAIT, None)
        if count < 0 and (number := ctypes.get_errno()) not in (errno.EAGAIN, errno.EINTR):
            raise OSError(number, os.strerror(number))
        return self._slots[: max(count, 0)], self._sizes[: max(count, 0)]


def _row_addresses(array: NDArray[np.unsignedinteger]) -> NDArray[np.uintp]:
    return array.ctypes.data + np.arange(len(array), dtype=np.uintp) * array.strides[0]
