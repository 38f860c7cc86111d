"""Measures a real `csid run`, fed simulated 3x1 packets at 1 kHz by another process.

`rows()` and `soak()` give rows for the benchmark table. Netlink is measured in a private network
namespace, which needs root. Alone: python benchmarks/live.py [--seconds N] [--soak]
"""

import argparse
import ctypes
import math
import multiprocessing
import os
import signal
import socket
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray
from table import CSID, Row, free_ports, memory_mb, process_cpu_s, show, tcp_link

from csid.daemon import subscribe
from csid.daemon.bulk import PictureMessage
from csid.daemon.bus.client import Subscription
from csid.daemon.events import Event, Status
from csid.drivers.radios.intel5300.framer import Framer
from csid.drivers.radios.intel5300.records import to_bytes
from csid.drivers.simulator.recording import Link, simulate
from csid.drivers.sources.netlink import DEFAULT_GROUP, NETLINK_CONNECTOR

RATE_HZ: Final = 1000
MOTION: Final = "fast_walk:6,slow_walk:6,fast_walk:8"
STILL: Final = "still:20"
_WARM_UP_S: Final = 7


class Measured(NamedTuple):
    """One run, after its warm-up."""

    cpu_share: float
    memory_mb: list[float]  # each second
    delays_s: list[float]
    missing: int  # packets that were sent and not counted, or counted as dropped


def rows(seconds: float = 30) -> Iterator[Row]:
    """The live figures. It takes about nine times `seconds`."""
    for kind in ("tcp", "netlink"):
        if kind == "netlink" and os.geteuid():
            yield Row("Live over netlink", "not measured: needs root")
            continue
        for what, script in [
            ("at 1 kHz, in motion", MOTION),
            ("at 1 kHz, still", STILL),
            ("with no packets", None),
        ]:
            share = measure(kind, script, seconds).cpu_share
            yield Row(f"Live {what}, {kind}", f"{share:.2%} of a core")
    yield latency(seconds)
    yield many_sources(seconds)
    yield start_up()


def latency(seconds: float) -> Row:
    """From sending the deciding packet to holding the parsed message.

    Events are too rare for a percentile, so every decision is timed by the picture that leaves
    with it. Making the picture counts against the figure.
    """
    delays_ms = 1e3 * np.array(measure("tcp", MOTION, seconds, pictures=True).delays_s)
    median, p99 = np.percentile(delays_ms, [50, 99])
    result = f"median {median:.0f} ms, p99 {p99:.0f} ms of {len(delays_ms)}"
    return Row("From the deciding packet to the subscriber", result)


def many_sources(seconds: float, n_sources: int = 16) -> Row:
    """Many senders at once, with the daemon held to one core."""
    run = measure("tcp", MOTION, seconds, n_sources=n_sources)
    result = f"{run.missing} dropped, {run.cpu_share:.0%} of a core, {max(run.memory_mb):.0f} MB"
    return Row(f"{n_sources} live sources at 1 kHz on one core", result)


def start_up(repeats: int = 5) -> Row:
    """From starting the process to its first status."""
    times_s = []
    for _ in range(repeats):
        began_s = time.monotonic()
        with _daemon([f"tcp://127.0.0.1:{free_ports(1)[0]}"]) as (_, _, ready_s):
            times_s.append(ready_s - began_s)
    return Row("Daemon ready", f"{np.median(times_s):.2f} s")


def soak(seconds: float = 600) -> Row:
    """A long run: nothing may be dropped, and memory must stay flat."""
    kind = "tcp" if os.geteuid() else "netlink"
    run = measure(kind, MOTION, seconds)
    result = f"{run.missing} dropped, {run.memory_mb[0]:.1f} MB to {run.memory_mb[-1]:.1f} MB"
    return Row(f"{seconds / 60:g} min at 1 kHz, {kind}", result)


def measure(
    kind: str, script: str | None, seconds: float, *, n_sources: int = 1, pictures: bool = False
) -> Measured:
    """Run the daemon with its default models and journal, and one subscriber."""
    ports = free_ports(n_sources) if kind == "tcp" else []
    sources = [f"tcp://127.0.0.1:{port}" for port in ports] or ["netlink"]
    n_packets = round((seconds + _WARM_UP_S) * RATE_HZ) if script else 0
    scene = _scene(script or STILL)
    with (
        _daemon(sources) as (pid, endpoint, _),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        subscribe("", *["picture"] * pictures, endpoint=endpoint) as bus,
    ):
        pool.submit(int).result()
        sending = pool.submit(_send, scene, n_packets, ports, pid)
        _listen(bus, _WARM_UP_S)
        heard, memory = [], []
        cpu_s, began_s = process_cpu_s(pid), time.monotonic()
        for _ in range(round(seconds)):
            heard += _listen(bus, 1)
            memory.append(memory_mb(pid))
        cpu_share = (process_cpu_s(pid) - cpu_s) / (time.monotonic() - began_s)
        sent_s = sending.result()
        _listen(bus, 1)
        last = next(message for message in bus if isinstance(message, Status))
    missing = sum(max(n_packets - it.packets, it.dropped) for it in last.sources.values())
    delays_s = [at_s - sent_s[round(decided_s * RATE_HZ)] for at_s, decided_s in heard]
    return Measured(cpu_share, memory, delays_s, missing)


def _listen(bus: Subscription, duration_s: float) -> list[tuple[float, float]]:
    """When each decision arrived, and the stream time of the packet that decided it."""
    heard, end_s = [], time.monotonic() + duration_s
    while message := bus.receive(end_s - time.monotonic()):
        if isinstance(message, PictureMessage):
            heard.append((time.monotonic(), math.ceil(message.time_s[-1] * RATE_HZ) / RATE_HZ))
        elif isinstance(message, Event):
            heard.append((time.monotonic(), message.decided_s))
    return heard


@cache
def _scene(script: str) -> bytes:
    return simulate(script, Link(rate_hz=RATE_HZ), seed=1)[0]


@contextmanager
def _daemon(sources: Sequence[str]) -> Iterator[tuple[int, str, float]]:
    """Its process id, its endpoint, and when it said that it was ready."""
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd,
    ):
        systemd.bind(f"{folder}/notify")
        systemd.settimeout(60)
        command = ["unshare", "--net"] * ("netlink" in sources)
        command += [CSID, "run", "--publish", f"ipc://{folder}/bus", "--journal", folder]
        command += [f"--source={source}" for source in sources]
        if len(sources) > 1:
            command = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *command]
        env = os.environ | {"NOTIFY_SOCKET": f"{folder}/notify"}
        with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
            try:
                while systemd.recv(4096) != b"READY=1":
                    pass
                yield process.pid, f"ipc://{folder}/bus", time.monotonic()
            finally:
                process.send_signal(signal.SIGTERM)


def _send(scene: bytes, n_packets: int, ports: Sequence[int], pid: int) -> NDArray[np.float64]:
    """Send a scene round and round, a record at a time, and return when each was sent."""
    records = Framer().feed(scene).records
    size, data = int(records["length"][0]) + 2, to_bytes(records)
    sent_s = np.empty(n_packets)
    with ExitStack() as stack:
        links = [tcp_link(port, stack) for port in ports] or [_netlink_link(pid, stack)]
        began_s = time.monotonic()
        for number in range(n_packets):
            start = number % len(records) * size
            stamps = struct.pack("<IH", number * 1_000_000 // RATE_HZ % 2**32, number % 2**16)
            record = data[start : start + 3] + stamps + data[start + 9 : start + size]
            time.sleep(max(0, began_s + number / RATE_HZ - time.monotonic()))
            sent_s[number] = time.monotonic()
            for send in links:
                send(record)
    return sent_s


def to_datagram(record: bytes) -> bytes:
    """A `.dat` record as the driver sends it."""
    length = len(record) - 2
    return struct.pack("=IH10xII8xH2x", 36 + length, 3, DEFAULT_GROUP, 1, length) + record[2:]


def _netlink_link(pid: int, stack: ExitStack) -> Callable[[bytes], None]:
    with Path(f"/proc/{pid}/ns/net").open() as namespace:
        if ctypes.CDLL(None).setns(namespace.fileno(), 0):
            raise OSError("cannot enter the daemon's network namespace")
    link = socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_CONNECTOR)
    stack.enter_context(link)

    def send(record: bytes) -> None:
        with suppress(ConnectionRefusedError):  # by the kernel; the group gets its copy
            link.sendto(to_datagram(record), (0, 1 << DEFAULT_GROUP - 1))

    return send


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="for each measure")
    parser.add_argument("--soak", action="store_true", help="only the 10-minute run")
    options = parser.parse_args()
    show([soak()] if options.soak else rows(options.seconds))
