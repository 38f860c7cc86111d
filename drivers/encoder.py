"""Writes records as the card does, for the simulator and for tests."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .records import (
    CSI_CODE,
    FRAME_CODE,
    HEADER_SIZE,
    N_SUBCARRIERS,
    RECORD,
    SKIPPED_BITS,
    Records,
    payload_size,
)


def encode(
    csi: NDArray[np.complexfloating],
    timestamp_us: ArrayLike,
    *,
    antenna_order: ArrayLike = (0, 1, 2),
    n_rx: int | None = None,
    count: ArrayLike | None = None,
    rssi_db: ArrayLike = (40, 40, 40),
    agc_db: ArrayLike = 30,
    noise_dbm: ArrayLike = -92,
    rate: ArrayLike = 0x101,
) -> Records:
    """Build records from `csi`, [packet, subcarrier, antenna, stream], rounded to 8 bits.

    Receive chain j carries antenna `antenna_order[j]`, and the first `n_rx` chains are written
    (by default as many as `csi` has antennas). Header values are given once or per packet.
    `records.to_bytes` turns the result into `.dat` bytes.
    """
    n_packets, _, n_antennas, n_tx = csi.shape
    n_rx = n_rx or n_antennas
    order = np.broadcast_to(antenna_order, (n_packets, 3))
    chains = np.take_along_axis(csi, order[:, None, :n_rx, None], axis=2)
    values = np.stack([chains.real, chains.imag], axis=-1).round().clip(-128, 127).astype(np.int8)
    values = values.reshape(n_packets, N_SUBCARRIERS, 2 * n_rx * n_tx)
    bits = np.unpackbits(values.view(np.uint8), axis=2, bitorder="little")
    bits = np.pad(bits, ((0, 0), (0, 0), (SKIPPED_BITS, 0)))
    bits = bits.reshape(n_packets, N_SUBCARRIERS * bits.shape[2])

    size = payload_size(n_rx * n_tx)
    records = np.zeros(n_packets, RECORD)
    records["length"] = HEADER_SIZE - 2 + size
    records["code"] = CSI_CODE
    records["timestamp_us"] = np.asarray(timestamp_us, np.int64) % 2**32
    records["count"] = (np.arange(1, n_packets + 1) if count is None else np.asarray(count)) % 2**16
    records["n_rx"], records["n_tx"] = n_rx, n_tx
    records["rssi_db"] = rssi_db
    records["noise_dbm"], records["agc_db"] = noise_dbm, agc_db
    records["antenna_sel"] = order @ (1, 4, 16)
    records["payload_length"] = size
    records["rate"] = rate
    records["payload"][:, :size] = np.packbits(bits, axis=1, bitorder="little")
    return records


def encode_other(body: bytes, code: int = FRAME_CODE) -> bytes:
    """The `.dat` bytes of a record that holds no CSI; by default a received 802.11 frame."""
    return (len(body) + 1).to_bytes(2, "big") + bytes([code]) + body
