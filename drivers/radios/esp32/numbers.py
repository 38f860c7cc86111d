"""Reads lists of whole numbers from text, many lists at once."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

_MAX_DIGITS: Final = 5
_GAP, _MINUS, _FOREIGN = 10, 11, 12  # a digit's code is its value
_MEANINGS: Final = dict(zip(b"0123456789,-", range(12), strict=True)) | {ord(" "): _GAP}
_CODES: Final = bytes(_MEANINGS.get(octet, _FOREIGN) for octet in range(256))


class NumberLists(NamedTuple):
    """The numbers of all lists, one list after the other."""

    numbers: NDArray[np.int32]
    starts: NDArray[np.intp]  # [list], in `numbers`
    lengths: NDArray[np.intp]  # [list]; -1 if it holds anything but numbers


def read_numbers(texts: Sequence[bytes]) -> NumberLists:
    """Read texts whose numbers stand between commas or spaces."""
    codes = np.frombuffer(b" ".join([b"", *texts, b""]).translate(_CODES), np.uint8)
    edges = np.cumsum([0, *(len(text) + 1 for text in texts)])  # the gaps between the texts
    is_digit = codes < _GAP
    last_digits = np.flatnonzero(is_digit[:-1] & ~is_digit[1:])
    numbers = codes[last_digits].astype(np.int32)
    before = codes[last_digits - 1]  # what precedes the digits that have been read
    longer = np.flatnonzero(before < _GAP)
    for place in range(1, _MAX_DIGITS):
        numbers[longer] += before[longer] * np.int32(10**place)
        before[longer] = earlier = codes[last_digits[longer] - (place + 1)]
        longer = longer[earlier < _GAP]
    numbers *= 1 - 2 * (before == _MINUS).view(np.int8)

    is_stray_minus = (codes[1:-1] == _MINUS) & ~((codes[:-2] == _GAP) & is_digit[2:])
    faults = np.flatnonzero(is_stray_minus | (codes[1:-1] == _FOREIGN)) + 1
    starts = last_digits.searchsorted(edges)
    lengths = np.diff(starts)
    lengths[edges.searchsorted(np.concatenate([faults, last_digits[longer]])) - 1] = -1
    return NumberLists(numbers, starts[:-1], lengths)
