"""Times events from their deciding packet to a subscriber of a real broker.

A real daemon and a real bridge get a simulated scene from several senders. It needs mosquitto.
Run it as: python benchmarks/bridge.py [--seconds N] [--sources N]
"""

import argparse
import socket
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Final

import numpy as np
from numpy.typing import NDArray
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from table import CSID, Row, free_ports, memory_mb, process_cpu_s, show, tcp_link

from csid.daemon import subscribe
from csid.daemon.events import Event, Status
from csid.drivers.radios.intel5300.framer import Framer
from csid.drivers.radios.intel5300.records import to_bytes
from csid.drivers.simulator.recording import Link, simulate
from csid.drivers.stream import PacketStream

SCENE: Final = "still:4,two_hand_wave,still:5,slow_walk:4,stop"
_SCENE_S: Final = 17
_STAGGER_S: Final = 0.61


def rows(seconds: float, n_sources: int) -> Iterator[Row]:
    """The delay, and what the bridge costs."""
    script = ",".join([SCENE] * max(1, round(seconds / _SCENE_S)))
    recording = simulate(script, Link(rate_hz=100), seed=1)[0]
    broker_port, *ports = free_ports(1 + n_sources)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def start(*command: str) -> int:
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.terminate)
            return process.pid

        endpoint, url = f"ipc://{folder}/bus", f"mqtt://127.0.0.1:{broker_port}"
        sources = [f"--source={at}=tcp://127.0.0.1:{port}" for at, port in enumerate(ports)]
        start("mosquitto", "-p", str(broker_port))  # with no config it binds loopback alone
        start(CSID, "run", "--publish", endpoint, "--journal", folder, *sources)
        bus = stack.enter_context(subscribe(endpoint=endpoint))
        next(message for message in bus if isinstance(message, Status))
        bridge = start(CSID, "bridge", "--connect", endpoint, "--mqtt", url, "--name", "b")
        heard_s = _listen(broker_port, stack)
        cpu_s, began_s = process_cpu_s(bridge), time.monotonic()
        times_s, sent_s = _send(recording, ports, stack)
        share = (process_cpu_s(bridge) - cpu_s) / (time.monotonic() - began_s)
        delays_ms = []
        while message := bus.receive(0):
            if isinstance(message, Event) and message.decided_s < times_s[-1] - 1:
                at_s = sent_s[int(message.source), times_s.searchsorted(message.decided_s - 5e-4)]
                later_s = heard_s[f"csid/b/{message.source}/{message.topic.partition('.')[0]}"]
                delays_ms.append(1e3 * (min(it for it in later_s if it > at_s) - at_s))
        median, p95, most = np.percentile(delays_ms, [50, 95, 100])
        yield Row(
            "From the deciding packet to a subscriber of the broker",
            f"median {median:.0f} ms, p95 {p95:.0f} ms, at most {most:.0f} ms, of {len(delays_ms)}",
        )
        yield Row(
            f"The bridge, with {n_sources} sources",
            f"{share:.1%} of a core, {memory_mb(bridge):.0f} MB",
        )


def _listen(port: int, stack: ExitStack) -> dict[str, list[float]]:
    """When messages come, by topic. It returns once the bridge has sent its first."""
    heard_s: dict[str, list[float]] = defaultdict(list)

    def note(client: Client, _: None, message: MQTTMessage) -> None:
        heard_s[message.topic].append(time.monotonic())
        # Or mosquitto holds its next message for this subscriber's delayed acknowledgement.
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    client = Client(CallbackAPIVersion.VERSION2)
    client.on_message = note
    client.connect("127.0.0.1", port)
    client.subscribe("csid/#")
    client.loop_start()
    stack.callback(client.disconnect)
    while not heard_s:
        time.sleep(0.1)
    return heard_s


def _send(
    recording: bytes, ports: Sequence[int], stack: ExitStack
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The packets' stream times, and when each was sent, as [source, packet]."""
    records = Framer().feed(recording, final=True).records
    times_s = np.concatenate([block.time_s for block in PacketStream().read([recording])])
    links = [tcp_link(port, stack) for port in ports]
    due_s = time.monotonic() + times_s + _STAGGER_S * np.arange(len(ports))[:, None] % 1
    sent_s = np.empty_like(due_s)
    for source, packet in zip(*np.unravel_index(due_s.argsort(None), due_s.shape), strict=True):
        data = to_bytes(records[packet : packet + 1])
        time.sleep(max(0, due_s[source, packet] - time.monotonic()))
        sent_s[source, packet] = time.monotonic()
        links[source](data)
    return times_s, sent_s


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--sources", type=int, default=4)
    options = parser.parse_args()
    show(rows(options.seconds, options.sources))
