"""The forms of a capture: pcap of either byte order and precision, and pcapng.

csid writes one form, that of tcpdump on a Pi, and assumes it of records without a file header.
"""

import re
import struct
from typing import Final, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

PORT: Final = 5500
IP_SIZE, UDP_SIZE, UDP = 20, 8, 17
N_WORDS: Final = 6  # of 32 bits, which tell the size of any record or header
_MAX_FRAME: Final = 1 << 18
_ETHERNET: Final = 1
FILE_HEADER: Final = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, _MAX_FRAME, _ETHERNET)
_LINK_SIZES: Final = {_ETHERNET: 14, 113: 16, 276: 20}  # `-i any` gives the last two; else bare IP
_PCAP_MAGICS: Final = {  # byte order, ticks a second
    b"\xd4\xc3\xb2\xa1": ("<", 10**6),
    b"\x4d\x3c\xb2\xa1": ("<", 10**9),
    b"\xa1\xb2\xc3\xd4": (">", 10**6),
    b"\xa1\xb2\x3c\x4d": (">", 10**9),
}
_SECTION: Final = b"\n\r\r\n"  # pcapng's first block
_INTERFACE: Final = b"\1\0\0\0"
_PACKET_BLOCK, _RESOLUTION_OPTION = 6, 9
FILE_START: Final = b"|".join(map(re.escape, [*_PCAP_MAGICS, _SECTION]))
_ETHERNET_HEADER: Final = b"\xff" * 6 + b"NEXMON\x08\x00"
_IP_AND_UDP: Final = struct.Struct(">BxHHxxBBH4s4sHHHxx")
_IP_SUM: Final = 0x4500 + 1 + 0x0111 + 2 * 0x0A0A  # of the header's words, but for its length

_Whole = TypeVar("_Whole", int, NDArray[np.int64])


class Form(NamedTuple):
    """How the records of a capture are laid out."""

    order: str = "<"
    ticks_per_s: int = 10**6
    link_size: int = _LINK_SIZES[_ETHERNET]
    is_pcapng: bool = False  # its interfaces are all taken to be like the latest

    @property
    def ip_at(self) -> int:
        """Where in a record the IP header is."""
        return (28 if self.is_pcapng else 16) + self.link_size

    def measure(self, *words: _Whole) -> tuple[_Whole, _Whole, _Whole]:
        """From the first words of one record or many: its size, its frame's end and its time in us.

        The size is 0 if they cannot be a record's, and the end is 0 if it has no frame.
        """
        if self.is_pcapng:
            kind, size, _, high, low, captured = words
            is_sound = (size % 4 == 0) & (size >= 12) & (size <= _MAX_FRAME)
            end = (28 + captured) * ((kind == _PACKET_BLOCK) & (28 + captured < size))
            seconds, ticks = divmod(high << 32 | low, self.ticks_per_s)
        else:
            seconds, ticks, captured, original, _, _ = words
            size = end = 16 + captured
            is_sound = (captured > 0) & (captured <= original) & (original <= _MAX_FRAME)
            is_sound &= ticks < self.ticks_per_s
        return size * is_sound, end, seconds * 10**6 + ticks * 10**6 // self.ticks_per_s

    def size_at(self, buffer: bytes, at: int) -> tuple[int, bool]:
        """The size of what begins at a place, and whether it is a frame rather than a header."""
        if (magic := buffer[at : at + 4]) in _PCAP_MAGICS:
            return len(FILE_HEADER), False
        form = Form(is_pcapng=True) if magic == _SECTION else self
        size, end, _ = form.measure(*struct.unpack_from(f"{form.order}{N_WORDS}I", buffer, at))
        return size, end > 0

    def after(self, header: bytes) -> Self:
        """The form of what follows a whole header."""
        if header[:4] in _PCAP_MAGICS:
            order, ticks_per_s = _PCAP_MAGICS[header[:4]]
            (link_type,) = struct.unpack_from(order + "I", header, 20)
            return type(self)(order, ticks_per_s, _LINK_SIZES.get(link_type & 0xFFFF, 0))
        if header.startswith(_INTERFACE):
            link_size = _LINK_SIZES.get(int.from_bytes(header[8:10], "little"), 0)
            return self._replace(ticks_per_s=_resolution(header), link_size=link_size)
        return type(self)(is_pcapng=True) if header.startswith(_SECTION) else self


def _resolution(interface: bytes) -> int:
    at = 16
    while at + 8 <= len(interface):
        code, length, value = struct.unpack_from("<HHB", interface, at)
        if code == _RESOLUTION_OPTION:
            return int(min(2 ** (value & 127) if value & 128 else 10**value, 10**12))
        at += 4 + length + -length % 4
    return 10**6


def to_record(time_us: int, payload: bytes) -> bytes:
    """A payload as tcpdump on the Pi would have captured it."""
    udp_size = UDP_SIZE + len(payload)
    ip_size = IP_SIZE + udp_size
    checksum = 0xFFFF - (_IP_SUM + ip_size) % 0xFFFF
    headers = _ETHERNET_HEADER + _IP_AND_UDP.pack(
        0x45, ip_size, 1, 1, UDP, checksum, b"\x0a" * 4, b"\xff" * 4, PORT, PORT, udp_size
    )
    size, (seconds, rest_us) = len(headers) + len(payload), divmod(time_us, 10**6)
    return struct.pack("<4I", seconds % 2**32, rest_us, size, size) + headers + payload
