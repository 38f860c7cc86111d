"""An ESP32 on a serial port, which may be unplugged and plugged in again."""

import errno
import os
import re
import select
import termios
import time
from pathlib import Path
from typing import Final, NamedTuple

import serial
import structlog

from ..errors import CsidError
from .base import READ_LIMIT, Boundary, Piece
from .pumped import WAIT_S, PumpedSource

DEFAULT_BAUD: Final = 921_600
_MAX_BAUD: Final = 12_000_000
_ADDRESS: Final = re.compile(r"serial://(/[^?\0]+)(?:\?baud=([0-9]{3,8}))?")
_PLAIN_PATH: Final = re.compile(r"/dev/(tty[A-Z]|serial)[^?\0]+")
_REMEDIES: Final = {
    errno.EACCES: "join its group, as in `sudo usermod -aG dialout $USER`, and log in again",
    errno.EPERM: "if this is the service, run `sudo csid install` again, which lets it",
    errno.EAGAIN: "close the program that has it open, such as `idf.py monitor` or another csid",
}

log = structlog.get_logger()


class SerialPort(NamedTuple):
    """Where a board is."""

    device: Path
    baud: int = DEFAULT_BAUD


def serial_port(address: str) -> SerialPort | None:
    """The port that an address names, if it is a serial one. Raises ValueError for a bad one."""
    if _PLAIN_PATH.fullmatch(address):
        return SerialPort(Path(address))
    if not address.startswith("serial://"):
        return None
    parts = _ADDRESS.fullmatch(address)
    if not (parts and 0 < (baud := int(parts[2] or DEFAULT_BAUD)) <= _MAX_BAUD):
        raise ValueError(
            f"{address!r} needs a device and a speed, as in serial:///dev/ttyUSB0?baud=921600"
        )
    return SerialPort(Path(parts[1]), baud)


class SerialSource(PumpedSource):
    """Waits for a port that is not there, at the start as later."""

    def __init__(self, port: SerialPort) -> None:
        self._port = port
        self._serial = self._open() if port.device.exists() else None
        self._complaint = ""
        if self._serial is None:
            self._complain(
                "there is no such port: plug the board in, or check the address; "
                "the service sees a new port only after `sudo csid install`"
            )
        super().__init__()

    def fetch(self) -> Piece:
        """What the board has printed, or that it has gone."""
        if self._serial is None:
            self._reopen()
            return b""
        try:
            if not select.select([self._serial], [], [], WAIT_S)[0]:
                return b""
            if data := os.read(self._serial.fileno(), READ_LIMIT):
                return data
        except BlockingIOError:
            return b""
        except OSError:
            pass
        self.release()  # at once, or the board would come back under another name
        self._complain("the serial port has gone: plug the board in again")
        return Boundary.DISCONNECTED

    def release(self) -> None:
        """Close the port."""
        if self._serial:
            self._serial.close()
        self._serial = None

    def _open(self) -> serial.Serial:
        device, baud = self._port
        try:
            return serial.Serial(str(device), baud, exclusive=True)
        except (OSError, ValueError, termios.error) as error:
            number = getattr(error, "errno", None)
            why = os.strerror(number) if number else f"it is not one that runs at {baud} baud"
            remedy = _REMEDIES.get(number or 0, "check the address")
            raise CsidError(f"cannot open the serial port {device}: {why}; {remedy}") from error

    def _reopen(self) -> None:
        time.sleep(WAIT_S)
        if self._port.device.exists():
            try:
                self._serial, self._complaint = self._open(), ""
                log.info("the serial port is open", device=str(self._port.device))
            except CsidError as error:
                self._complain(str(error))

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            log.warning(complaint, device=str(self._port.device))
        self._complaint = complaint
