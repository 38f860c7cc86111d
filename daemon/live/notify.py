"""Tells systemd how the service is doing; see sd_notify(3)."""

import math
import os
import socket
import time
from contextlib import suppress


class Notifier:
    """Does nothing unless systemd started this process and asked to be told."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        watchdog_us = int(os.environ.get("WATCHDOG_USEC", "0"))
        ours = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self._interval_s = watchdog_us / 3e6
        self.due_s = 0.0 if address and watchdog_us and ours else math.inf

    def send(self, *lines: str) -> None:
        """Send assignments such as "READY=1"."""
        if self._address:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection, suppress(OSError):
                connection.sendto("\n".join(lines).encode(), socket.MSG_DONTWAIT, self._address)

    def feed_watchdog(self) -> None:
        """Show that the caller's loop is turning, if that is due."""
        if (now_s := time.monotonic()) >= self.due_s:
            self.send("WATCHDOG=1")
            self.due_s = now_s + self._interval_s
