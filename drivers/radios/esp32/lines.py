"""Cuts a serial log into lines, and reads the columns of a CSI line."""

from binascii import a2b_base64
from functools import lru_cache
from typing import Final, NamedTuple

from ...senders import parse_mac
from .fields import Firmware

MARKER: Final = b"CSI_DATA"
MAX_LINE_BYTES: Final = 8192  # 612 values of five digits and a sign take 5 KiB
_TO_COMMAS: Final = bytes.maketrans(b";\t", b",,")  # as a spreadsheet may save it
_INT8_TEXT: Final = [b"%d" % (octet - 256 * (octet > 127)) for octet in range(256)]


class _Columns(NamedTuple):
    """Where a firmware prints what. The signal strength follows the sender."""

    firmware: Firmware
    sender: int
    time: int
    secondary_channel: int | None
    length: int


_COLUMNS: Final = {  # by their number
    25: _Columns(Firmware.ESP_CSI, 2, 18, 17, 22),
    15: _Columns(Firmware.ESP_CSI_WIFI6, 2, 9, None, 12),
    28: _Columns(Firmware.CONSOLE_TEST, 5, 21, 20, 25),
    30: _Columns(Firmware.CONSOLE_TEST, 5, 21, 20, 27),
    26: _Columns(Firmware.CSI_TOOL, 2, 18, 17, 24),
}


class Form(NamedTuple):
    """What decides how a line's values are read."""

    firmware: Firmware
    length: int  # as stated
    has_secondary_channel: bool
    first_word_invalid: bool


class CsiLine(NamedTuple):
    """One CSI line, whose values are yet to be read and checked."""

    form: Form
    number: int  # the firmware's count of lines or packets; 0 if it has none
    sender: int
    rss_dbm: int
    time_us: int
    values: bytes  # whole numbers, between commas or spaces


class LineCutter:
    """A line ends at a line end, or where a CSI line begins: a reset leaves lines unfinished."""

    def __init__(self) -> None:
        self._pending = b""

    def cut(self, chunk: bytes, *, final: bool) -> list[bytes]:
        """The lines that these bytes complete, none empty. One over the limit is cut short."""
        text = self._pending + chunk.replace(b"\0", b"")  # PowerShell redirects as UTF-16
        *lines, rest = text.replace(MARKER, b"\n" + MARKER).replace(b"\r", b"\n").split(b"\n")
        if final:
            lines, rest = [*lines, rest], b""
        elif len(rest) > 2 * MAX_LINE_BYTES:
            rest = rest[:MAX_LINE_BYTES] + b" " + rest[-len(MARKER) :]
        self._pending = rest
        return [line[:MAX_LINE_BYTES] for line in lines if line]


def read_line(line: bytes) -> CsiLine | None:
    """The columns of a line that begins with the marker; None if it is damaged."""
    head, bracket, rest = line.partition(b"[")
    cells = head.translate(_TO_COMMAS, b'"').split(b",")
    if (columns := _COLUMNS.get(len(cells))) is None:
        return None
    firmware, sender, time, secondary_channel, length = columns
    is_tool = firmware is Firmware.CSI_TOOL
    try:
        return CsiLine(
            _form(
                firmware,
                cells[length],
                b"0" if secondary_channel is None else cells[secondary_channel],
                b"0" if is_tool else cells[length + 1],
            ),
            0 if is_tool else int(cells[1]),
            _address(cells[sender]),
            max(-128, min(int(cells[sender + 1]), 0)),
            int(cells[time]),
            rest[: rest.index(b"]")] if bracket else _from_base64(cells[-1]),
        )
    except ValueError:
        return None


@lru_cache(maxsize=256)
def _form(firmware: Firmware, length: bytes, secondary_channel: bytes, invalid: bytes) -> Form:
    return Form(firmware, int(length), int(secondary_channel) != 0, int(invalid) != 0)


@lru_cache(maxsize=256)
def _address(cell: bytes) -> int:
    return parse_mac(cell.decode())


def _from_base64(cell: bytes) -> bytes:
    return b",".join([_INT8_TEXT[octet] for octet in a2b_base64(cell.strip(), strict_mode=True)])
