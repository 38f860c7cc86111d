"""Finds the firmware's datagrams in a capture, and its way back after damage.

Captures may be pcap of either byte order and precision, or pcapng. Records are handed on in one
form, that of tcpdump on a Pi, which is also assumed of records that come without a file header.
"""

import re
import struct
from collections.abc import Iterator
from typing import Final, NamedTuple

from ..base import RecordCounts
from .payloads import MAGIC

PORT: Final = 5500
_MAX_FRAME: Final = 1 << 18
_ETHERNET: Final = 1
FILE_HEADER: Final = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, _MAX_FRAME, _ETHERNET)
_LINK_SIZES: Final = {_ETHERNET: 14, 113: 16, 276: 20, 101: 0, 228: 0}  # `-i any` twice; bare IP
_PCAP_MAGICS: Final = {  # byte order, ticks a second
    b"\xd4\xc3\xb2\xa1": ("<", 10**6),
    b"\x4d\x3c\xb2\xa1": ("<", 10**9),
    b"\xa1\xb2\xc3\xd4": (">", 10**6),
    b"\xa1\xb2\x3c\x4d": (">", 10**9),
}
_SECTION: Final = b"\n\r\r\n"  # pcapng's first block
_INTERFACE_BLOCK, _PACKET_BLOCK, _RESOLUTION_OPTION = 1, 6, 9
FILE_START: Final = b"|".join(map(re.escape, [*_PCAP_MAGICS, _SECTION]))
_IP_SIZE, _UDP_SIZE, _UDP = 20, 8, 17
_PORT_AT: Final = _IP_SIZE + 2
_SIGNATURE: Final = re.compile(re.escape(PORT.to_bytes(2, "big")) + b"...." + MAGIC, re.DOTALL)
_LOOK_BACK: Final = 128  # more than lies between a record's start and its signature's end
_MIN_RECORD: Final = 24  # enough to tell the size of any record or header
_PLAIN_RECORD: Final = struct.Struct("<IIII")
_ETHERNET_HEADER: Final = b"\xff" * 6 + b"NEXMON\x08\x00"
_IP_AND_UDP: Final = struct.Struct(">BxHHxxBBH4s4sHHHxx")
_IP_SUM: Final = 0x4500 + 1 + 0x0111 + 2 * 0x0A0A  # of the header's words, but for its length


class Datagram(NamedTuple):
    """A UDP payload that begins with the firmware's magic."""

    time_us: int
    payload: bytes
    record: bytes  # as it would follow `FILE_HEADER`


class _Link(NamedTuple):
    header_size: int
    ticks_per_s: int


class _Record(NamedTuple):
    size: int  # 0 if it cannot be one
    ip_at: int = 0  # from the record's start; 0 if it holds no frame
    frame_end: int = 0
    time_us: int = 0


_PLAIN_LINK: Final = _Link(_LINK_SIZES[_ETHERNET], 10**6)


def to_record(time_us: int, payload: bytes) -> bytes:
    """A payload as tcpdump on the Pi would have captured it."""
    udp_size = _UDP_SIZE + len(payload)
    ip_size = _IP_SIZE + udp_size
    checksum = 0xFFFF - (_IP_SUM + ip_size) % 0xFFFF
    headers = _ETHERNET_HEADER + _IP_AND_UDP.pack(
        0x45, ip_size, 1, 1, _UDP, checksum, b"\x0a" * 4, b"\xff" * 4, PORT, PORT, udp_size
    )
    size, (seconds, rest_us) = len(headers) + len(payload), divmod(time_us, 10**6)
    return _PLAIN_RECORD.pack(seconds % 2**32, rest_us, size, size) + headers + payload


class _Pcap:
    """The records of a classic file."""

    def __init__(self, order: str = "<", link: _Link = _PLAIN_LINK) -> None:
        self._header, self._link = struct.Struct(order + "IIII"), link
        self.ip_at = self._header.size + link.header_size
        self.is_plain = (order, link) == ("<", _PLAIN_LINK)

    def measure(self, buffer: bytes, at: int) -> _Record:
        seconds, ticks, captured, original = self._header.unpack_from(buffer, at)
        if not (0 < captured <= original <= _MAX_FRAME and ticks < self._link.ticks_per_s):
            return _Record(0)
        size = self._header.size + captured
        time_us = seconds * 10**6 + ticks * 10**6 // self._link.ticks_per_s
        return _Record(size, self.ip_at, size, time_us)


class _Pcapng:
    """The blocks of one little-endian section."""

    is_plain = False
    _PACKET: Final = struct.Struct("<6I4x")

    def __init__(self) -> None:
        self._links: list[_Link] = []

    @property
    def ip_at(self) -> int:
        return self._PACKET.size + (self._links or [_PLAIN_LINK])[0].header_size

    def measure(self, buffer: bytes, at: int) -> _Record:
        kind, size, interface, high, low, captured = struct.unpack_from("<6I", buffer, at)
        if size % 4 or not 12 <= size <= _MAX_FRAME:
            return _Record(0)
        if kind != _PACKET_BLOCK or interface >= len(self._links):
            return _Record(size)
        link, start = self._links[interface], self._PACKET.size
        time_us = (high << 32 | low) * 10**6 // link.ticks_per_s
        return _Record(size, start + link.header_size, min(start + captured, size), time_us)

    def note(self, block: bytes) -> None:
        """Learn from a whole block that holds no frame."""
        if int.from_bytes(block[:4], "little") != _INTERFACE_BLOCK:
            return
        at, ticks_per_s = 16, 10**6
        while at + 8 <= len(block):
            code, length, value = struct.unpack_from("<HHB", block, at)
            if code == _RESOLUTION_OPTION:
                ticks_per_s = 2 ** (value & 127) if value & 128 else 10**value
            at += 4 + length + -length % 4
        link_size = _LINK_SIZES.get(int.from_bytes(block[8:10], "little"), 0)
        self._links.append(_Link(link_size, ticks_per_s))


class CaptureReader:
    """Incremental reader for one stream. Captures may follow each other in it."""

    def __init__(self, counts: RecordCounts) -> None:
        self._counts = counts
        self._begin()

    def _begin(self) -> None:
        self._format: _Pcap | _Pcapng = _Pcap()
        self._pending, self._is_lost = b"", False

    def feed(self, chunk: bytes, *, final: bool) -> Iterator[Datagram]:
        """The datagrams that these bytes complete."""
        buffer, at = self._pending + chunk, 0
        while at < len(buffer):
            if self._is_lost:
                at = self._skip_damage(buffer, at, final=final)
                if self._is_lost:
                    break
            record = self._measure(buffer, at)
            is_cut = record is None or at + record.size > len(buffer)
            if is_cut and not final:
                break
            if record is None or is_cut or not self._is_whole(buffer, at, record):
                self._counts.rejected += 1
                self._counts.skipped_bytes += 1
                at, self._is_lost = at + 1, True
                continue
            if datagram := self._take(buffer[at : at + record.size], record):
                yield datagram
            at += record.size
        self._pending = buffer[at:]
        if final:
            self._begin()

    def _measure(self, buffer: bytes, at: int) -> _Record | None:
        """What starts at a place; None if too little of it has come to tell."""
        if at + _MIN_RECORD > len(buffer):
            return None
        magic = buffer[at : at + 4]
        if magic in _PCAP_MAGICS:
            return _Record(len(FILE_HEADER))
        return (_Pcapng() if magic == _SECTION else self._format).measure(buffer, at)

    @staticmethod
    def _is_whole(buffer: bytes, at: int, record: _Record) -> bool:
        """A record that was cut has the start of the next one inside."""
        after_own = at + record.ip_at + _PORT_AT + 1
        return record.size > 0 and not _SIGNATURE.search(buffer, after_own, at + record.size)

    def _take(self, data: bytes, record: _Record) -> Datagram | None:
        if not record.ip_at:
            self._note_header(data)
            return None
        udp_at = record.ip_at + _IP_SIZE
        payload = data[udp_at + _UDP_SIZE : record.frame_end]
        if not payload.startswith(MAGIC) or data[record.ip_at : udp_at : 9][:2] != b"\x45\x11":
            self._counts.other += 1
            return None
        payload = payload[: int.from_bytes(data[udp_at + 4 : udp_at + 6], "big") - _UDP_SIZE]
        payload = payload[: _MAX_FRAME // 8]
        plain = data if self._format.is_plain else to_record(record.time_us, payload)
        return Datagram(record.time_us, payload, plain)

    def _note_header(self, data: bytes) -> None:
        if data[:4] in _PCAP_MAGICS:
            order, ticks_per_s = _PCAP_MAGICS[data[:4]]
            link_type = struct.unpack_from(order + "I", data, 20)[0] & 0xFFFF
            self._format = _Pcap(order, _Link(_LINK_SIZES.get(link_type, 0), ticks_per_s))
        elif data.startswith(_SECTION):
            self._format = _Pcapng()
        elif isinstance(self._format, _Pcapng):
            self._format.note(data)

    def _skip_damage(self, buffer: bytes, at: int, *, final: bool) -> int:
        """Move towards the next record that has the firmware's signature."""
        lead = self._format.ip_at + _PORT_AT
        if found := _SIGNATURE.search(buffer, at + lead):
            end, self._is_lost = found.start() - lead, False
        else:
            end = len(buffer) if final else max(at, len(buffer) - _LOOK_BACK)
        self._counts.skipped_bytes += end - at
        return end
