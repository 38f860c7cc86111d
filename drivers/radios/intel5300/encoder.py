"""Writes records as the card does, for the simulator and for tests."""

from typing import Final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...packets import Packets
from .records import (
    CSI_CODE,
    FRAME_CODE,
    HEADER_SIZE,
    HT40_FLAG,
    N_ANTENNAS,
    N_SUBCARRIERS,
    RECORD,
    RSSI_OFFSET_DB,
    SKIPPED_BITS,
    Records,
    payload_size,
)

_USUAL_RSSI_DB: Final = 38
_HT_MCS_1: Final = 0x101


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
    rate: ArrayLike = _HT_MCS_1,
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


def encode_packets(packets: Packets, first_us: int = 0, first_count: int = 1) -> Records:
    """Records for packets of one layout. As the card does, it puts the strongest antenna first."""
    layout = packets.layout[0]
    rss_dbm = np.nan_to_num(packets.rss_dbm, nan=-np.inf)
    agc_db = np.clip(_USUAL_RSSI_DB - RSSI_OFFSET_DB - rss_dbm.max(axis=1), 0, 63)
    rssi_db = (rss_dbm + RSSI_OFFSET_DB + agc_db[:, None]).clip(1, 255)
    is_live = np.isin(range(N_ANTENNAS), layout.antennas)
    return encode(
        packets.csi,
        first_us + np.round(packets.time_s * 1e6),
        antenna_order=np.argsort(-rssi_db * is_live, axis=1, kind="stable"),
        n_rx=len(layout.antennas),
        count=first_count + np.arange(len(packets)),
        rssi_db=rssi_db * is_live,
        agc_db=agc_db,
        noise_dbm=-127,
        rate=_HT_MCS_1 + 8 * (layout.n_streams - 1) + HT40_FLAG * (layout.bandwidth_mhz == 40),
    )


def encode_other(body: bytes) -> bytes:
    """The `.dat` bytes of a record that holds no CSI, but a received 802.11 frame."""
    return (len(body) + 1).to_bytes(2, "big") + bytes([FRAME_CODE]) + body
