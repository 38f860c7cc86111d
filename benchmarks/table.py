"""What the benchmarks share: the table's rows, and ways to watch a process."""

import ctypes
import socket
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Final, NamedTuple

CSID: Final = str(Path(sys.executable).with_name("csid"))


class Row(NamedTuple):
    """One line of the table."""

    measure: str
    result: str


def show(rows: Iterable[Row]) -> None:
    """Print rows as Markdown, each as soon as it is there."""
    print("| Measure | Result |\n|---|---|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def memory_mb(pid: int) -> float:
    """A process's resident memory now; 0 once it has ended."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6


def tcp_link(port: int, stack: ExitStack) -> Callable[[bytes], None]:
    """A function that sends to a local port at once."""
    link = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return link.sendall


def free_ports(n_ports: int) -> list[int]:
    """Local ports that nothing listens on."""
    with ExitStack() as stack:  # all are held at once, or one might be given twice
        probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(n_ports)]
        return [stack.enter_context(probe).getsockname()[1] for probe in probes]


def process_cpu_s(pid: int) -> float:
    """User and system time of all a process's threads, ended ones included."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)
