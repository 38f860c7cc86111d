"""Turns SIGTERM and SIGINT into a request that a loop can finish its work on."""

import os
import signal
from contextlib import ExitStack
from typing import Self


class StopRequest:
    """While it is entered, a signal sets `made` and makes `descriptor` readable."""

    def __enter__(self) -> Self:
        self.made = False
        self.descriptor, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._undo = ExitStack()
        self._undo.callback(os.close, self.descriptor)
        self._undo.callback(os.close, writer)
        self._undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer))
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                self._undo.callback(signal.signal, number, signal.signal(number, self._make))
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def _make(self, *_: object) -> None:
        self.made = True
