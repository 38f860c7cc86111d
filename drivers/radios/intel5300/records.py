"""The layout of an Intel 5300 CSI record, and the checks on its content.

Records are held as a structured array of `RECORD`, whose rows are the bytes of a `.dat` record
followed by filler. They slice, concatenate and filter like any other array.
"""

from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...packets import Layout, layout_of
from ..base import SUBCARRIER_SPACING_HZ

NAME: Final = "Intel 5300"
CSI_CODE: Final = 0xBB
FRAME_CODE: Final = 0xC1
OTHER_CODES: Final = (FRAME_CODE, 0xC0, 0xC3, 0xC5, 0xD0, 0xD1, 0x1C)
HT40_FLAG: Final = 0x800
RSSI_OFFSET_DB: Final = 44  # dBm = RSSI - this - AGC
SIMULATED_MARK: Final = 0x5349  # in `reserved`, which other readers ignore
N_SUBCARRIERS: Final = 30
N_ANTENNAS: Final = 3
SUBCARRIERS_HT20: Final = np.array([*range(-28, 0, 2), *range(-1, 28, 2), 28])
SUBCARRIERS_HT40: Final = np.arange(-58, 59, 4)
HEADER_SIZE: Final = 23
SKIPPED_BITS: Final = 3  # before each subcarrier's values

_MAX_PAYLOAD: Final = 552
RECORD: Final = np.dtype(
    [
        ("length", ">u2"),  # of everything after this field
        ("code", "u1"),
        ("timestamp_us", "<u4"),
        ("count", "<u2"),
        ("reserved", "<u2"),  # 0 from the card
        ("n_rx", "u1"),
        ("n_tx", "u1"),
        ("rssi_db", "u1", N_ANTENNAS),  # antennas A, B, C; 0 is unused
        ("noise_dbm", "i1"),
        ("agc_db", "u1"),
        ("antenna_sel", "u1"),
        ("payload_length", "<u2"),
        ("rate", "<u2"),
        ("payload", "u1", _MAX_PAYLOAD),
    ]
)

Records: TypeAlias = NDArray[np.void]


def payload_size(n_paths: int) -> int:
    """Bytes of payload in a record with `n_paths` = Nrx * Ntx."""
    return 60 * n_paths + 12


def _antenna_sets() -> NDArray[np.uint8]:
    """[n_rx, antenna_sel] -> a bit for each live antenna, or 0 for an impossible order."""
    table = np.zeros((N_ANTENNAS + 1, 256), np.uint8)
    for n_rx in range(1, N_ANTENNAS + 1):
        for selection in range(256):
            antennas = {selection >> 2 * chain & 3 for chain in range(n_rx)}
            if len(antennas) == n_rx and max(antennas) < N_ANTENNAS:
                table[n_rx, selection] = sum(1 << antenna for antenna in antennas)
    return table


def _value_masks() -> NDArray[np.uint8]:
    """[n_paths, payload byte] -> the bits that hold CSI values."""
    bits = np.zeros((N_ANTENNAS**2 + 1, 8 * _MAX_PAYLOAD), bool)
    for n_paths, row in enumerate(bits):
        width = SKIPPED_BITS + 16 * n_paths
        row[: N_SUBCARRIERS * width].reshape(N_SUBCARRIERS, width)[:, SKIPPED_BITS:] = True
    return np.packbits(bits, axis=1, bitorder="little")


_ANTENNA_SETS: Final = _antenna_sets()
_VALUE_MASKS: Final = _value_masks()


def live_antennas(records: Records) -> NDArray[np.uint8]:
    """For each record, bit j is set if antenna j (A, B, C) carries CSI."""
    live: NDArray[np.uint8] = _ANTENNA_SETS[records["n_rx"], records["antenna_sel"]]
    return live


def is_sound(records: Records) -> NDArray[np.bool_]:
    """Which well-framed records can be decoded: a true antenna order, some RSSI and some CSI."""
    rssi = records["rssi_db"]
    sound: NDArray[np.bool_] = (rssi[:, 0] | rssi[:, 1] | rssi[:, 2] != 0) & (
        live_antennas(records) != 0
    )
    # Bytes 1 and 3 are values at every size, so few records need their whole payload read.
    payload = records["payload"]
    doubtful = np.flatnonzero(payload[:, 1] | payload[:, 3] == 0)
    if doubtful.size:
        n_paths = records["n_rx"][doubtful] * records["n_tx"][doubtful]
        sound[doubtful] &= (payload[doubtful] & _VALUE_MASKS[n_paths]).any(axis=1)
    return sound


def as_rows(records: Records) -> NDArray[np.uint8]:
    """The same memory as bytes, [record, byte]."""
    return np.ascontiguousarray(records).view(np.uint8).reshape(-1, RECORD.itemsize)


def take(records: Records, which: NDArray[np.intp] | NDArray[np.bool_]) -> Records:
    """Select records. Indexing a structured array copies field by field, several times slower."""
    return as_rows(records)[which].view(RECORD)[:, 0]


def to_bytes(records: Records) -> bytes:
    """The records as a `.dat` file holds them."""
    if not len(records):
        return b""
    sizes = records["length"] + 2
    rows = as_rows(records)[:, : sizes.max()]
    if sizes.min() < rows.shape[1]:
        rows = rows[np.arange(rows.shape[1]) < sizes[:, None]]
    return np.ascontiguousarray(rows).tobytes()  # `tobytes` alone would copy byte by byte


def antenna_rss_dbm(records: Records) -> NDArray[np.float32]:
    """Received signal strength, [record, antenna]; NaN for an unused antenna."""
    rssi = records["rssi_db"].astype(np.float32)
    return np.where(rssi > 0, rssi - RSSI_OFFSET_DB - records["agc_db"][:, None], np.nan)


def intel_layout(antennas: tuple[int, ...], n_streams: int, *, is_wide: bool = False) -> Layout:
    """The layout of a record."""
    subcarriers = SUBCARRIERS_HT40 if is_wide else SUBCARRIERS_HT20
    subcarrier_hz = tuple((subcarriers * SUBCARRIER_SPACING_HZ).tolist())
    return layout_of(40 if is_wide else 20, subcarrier_hz, antennas, n_streams, NAME)
