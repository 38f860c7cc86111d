"""The firmware's UDP payload: one core's CSI for one spatial stream of one frame."""

import struct
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAGIC: Final = b"\x11\x11"
HEADER_SIZE: Final = 18
MAX_CORES: Final = 4  # and streams
_HEADER: Final = struct.Struct("<2xbx6sHBBHH")
_N_BINS: Final = {2: 64, 3: 128, 4: 256}  # by the chanspec's bandwidth
_TOP_BIT: Final = 10  # to which the MATLAB tools scale the largest of a payload's floats


class NumberFormat(NamedTuple):
    """The bits of a value. Without an exponent, its parts are plain int16."""

    part_bits: int  # of the real part, and of the imaginary one; with the sign
    exponent_bits: int


_INT16, _FLOAT_9, _FLOAT_12 = NumberFormat(16, 0), NumberFormat(9, 5), NumberFormat(12, 6)
_CHIPS: Final = {0x0065: _INT16, 0x0001: _INT16, 0xDEAD: _FLOAT_9, 0x006A: _FLOAT_12}


class Payload(NamedTuple):
    """A sound payload. The first four fields are the same for all of one frame."""

    sender: int
    sequence: int
    chanspec: int
    number_format: NumberFormat
    core: int
    stream: int
    rss_dbm: float
    values: bytes  # four for each bin of the FFT, from the centre up and then from below


def read_payload(data: bytes) -> Payload | None:
    """The content of a payload that begins with the magic; None if it is damaged."""
    if len(data) < HEADER_SIZE:
        return None
    rss, sender, sequence, cell, cell_too, chanspec, chip = _HEADER.unpack_from(data)
    size = 4 * _N_BINS.get(chanspec >> 11 & 7, 0)
    cell |= cell_too  # firmwares differ in which byte they use
    core, stream, values = cell & 7, cell >> 3 & 7, data[HEADER_SIZE : HEADER_SIZE + size]
    if not size or len(data) - HEADER_SIZE - size not in (0, 4) or max(core, stream) >= MAX_CORES:
        return None
    return Payload(
        int.from_bytes(sender, "big"),
        sequence,
        chanspec,
        _CHIPS.get(chip) or _format_by_content(values),
        core,
        stream,
        rss if rss < 0 else np.nan,  # old firmware has more of the magic there
        values,
    )


def _format_by_content(values: bytes) -> NumberFormat:
    """For a chip id that is not known: floats leave the highest bits of each value empty."""
    highest = max(values[3::4])
    return _INT16 if highest >> 6 else _FLOAT_12 if highest else _FLOAT_9


def unpack(
    words: NDArray[np.uint32], number_format: NumberFormat, *, each_alone: bool
) -> NDArray[np.complex64]:
    """The values of [frame, core, stream, bin].

    Floats become whole numbers as in the MATLAB tools. Those scale each payload alone, which
    makes cores leap against each other, so as a rule a frame's payloads are scaled together.
    """
    part_bits, exponent_bits = number_format
    if not exponent_bits:
        return words.view("<i2").astype(np.float32).view(np.complex64)
    bits = words.view("<i4")
    exponents = bits << (32 - exponent_bits) >> (32 - exponent_bits)
    parts = np.stack([bits >> (exponent_bits + part_bits), bits >> exponent_bits], axis=-1)
    sign_bit = 1 << (part_bits - 1)
    sizes = np.ldexp((parts & (sign_bit - 1)).astype(np.float32), exponents[..., None])
    _, n_bits = np.frexp(sizes.max(axis=(3, 4) if each_alone else (1, 2, 3, 4), keepdims=True))
    sizes = np.floor(np.ldexp(sizes, _TOP_BIT + 1 - n_bits))
    values: NDArray[np.complex64] = np.where(parts & sign_bit, -sizes, sizes).view(np.complex64)
    return values[..., 0]
