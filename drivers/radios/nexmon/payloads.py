"""The firmware's UDP payload: one core's CSI for one spatial stream of one frame."""

from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ...blocks import Block

MAGIC: Final = b"\x11\x11"
MAX_CORES: Final = 4  # and streams
_HEADER: Final = np.dtype(
    {
        "names": ["rss_dbm", "sender", "sequence", "cell", "chanspec", "chip"],
        "formats": ["i1", ">u8", "<u2", "2u1", "<u2", "<u2"],
        "offsets": [2, 2, 10, 12, 14, 16],  # the sender is the last six of its eight bytes
    }
)
MAX_SIZE: Final = _HEADER.itemsize + 4 * 256
N_BINS: Final = np.array([0, 0, 64, 128, 256, 0, 0, 0])  # by bits 11 to 13 of the chanspec
# A number format is named by the bits of its exponent, which is shared by two parts with a sign.
_INT16, _FLOAT_9, _FLOAT_12, _UNKNOWN = 0, 5, 6, -1
_PART_BITS: Final = {_FLOAT_9: 9, _FLOAT_12: 12}
_FORMATS: Final = np.full(2**16, _UNKNOWN, np.int8)  # by chip id
_FORMATS[[0x0065, 0x0001, 0xDEAD, 0x006A]] = _INT16, _INT16, _FLOAT_9, _FLOAT_12
_TOP_BIT: Final = 10  # to which the MATLAB tools scale the largest of a payload's floats


@dataclass(frozen=True, slots=True)
class Payloads(Block):
    """Sound payloads."""

    time_us: NDArray[np.int64]
    sender: NDArray[np.uint64]
    sequence: NDArray[np.uint16]
    chanspec: NDArray[np.uint16]
    number_format: NDArray[np.int8]
    cell: NDArray[np.uint8]  # core * MAX_CORES + stream
    rss_dbm: NDArray[np.float32]
    words: NDArray[np.uint32]  # [payload, bin], from the centre up and then from below
    record: NDArray[np.object_]  # the bytes that follow `FILE_HEADER` in a recording


def read_payloads(
    rows: NDArray[np.uint8],
    sizes: NDArray[np.int64],
    time_us: NDArray[np.int64],
    records: list[bytes],
) -> Payloads:
    """The sound ones among payloads, [payload, MAX_SIZE], that begin with the magic."""
    headers = rows[:, : _HEADER.itemsize].copy().view(_HEADER)[:, 0]
    n_bins = N_BINS[headers["chanspec"] >> 11 & 7]
    words = rows[:, _HEADER.itemsize :].copy().view("<u4")
    words *= np.arange(words.shape[1]) < n_bins[:, None]
    cell = headers["cell"][:, 0] | headers["cell"][:, 1]  # firmwares differ in which they use
    core, stream = cell & 7, cell >> 3 & 7
    largest, known = words.max(axis=1), _FORMATS[headers["chip"]]
    # Of a chip that is not known: floats leave the highest bits of each value empty.
    guessed = np.where(largest >> 30, _INT16, np.where(largest >> 23, _FLOAT_12, _FLOAT_9))
    n_spare = sizes - _HEADER.itemsize - 4 * n_bins
    is_sound = ((n_spare == 0) | (n_spare == 4)) & (largest > 0) & (core | stream < MAX_CORES)
    rss_dbm = headers["rss_dbm"].astype(np.float32)  # old firmware has more of the magic there
    payloads = Payloads(
        time_us,
        headers["sender"] & np.uint64(2**48 - 1),
        headers["sequence"],
        headers["chanspec"],
        np.where(known == _UNKNOWN, guessed, known).astype(np.int8),
        core * MAX_CORES + stream,
        np.where(rss_dbm < 0, rss_dbm, np.nan),
        words,
        np.array(records, object),
    )
    return payloads if is_sound.all() else payloads[is_sound]


def unpack(
    words: NDArray[np.uint32], number_format: int, *, each_alone: bool
) -> NDArray[np.complex64]:
    """The values of [frame, payload, bin].

    Floats become whole numbers as in the MATLAB tools. Those scale each payload alone, which
    makes cores leap against each other, so as a rule a frame's payloads are scaled together.
    """
    if number_format == _INT16:
        return words.view("<i2").astype(np.float32).view(np.complex64)
    bits, exponent_bits, part_bits = words.view("<i4"), number_format, _PART_BITS[number_format]
    exponents = bits << (32 - exponent_bits) >> (32 - exponent_bits)
    scales = ((exponents + 127) << 23).view(np.float32)  # 2 ** exponents, and far quicker
    sizes = np.arange(2 ** (part_bits - 1), dtype=np.float32)
    signed = np.concatenate([sizes, -sizes])
    parts = np.empty((*bits.shape, 2), np.float32)
    for place, shift in enumerate((exponent_bits + part_bits, exponent_bits)):
        parts[..., place] = signed.take(bits >> shift & len(signed) - 1) * scales
    _, n_bits = np.frexp(np.abs(parts).max(axis=(2, 3) if each_alone else (1, 2, 3), keepdims=True))
    parts *= np.ldexp(np.float32(1), _TOP_BIT + 1 - n_bits)
    return np.trunc(parts, out=parts).view(np.complex64).reshape(bits.shape)
