"""Subscribers over TCP."""

import select
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime

import pytest
from live_support import PATIENCE_S, Daemon, eventually, free_port, running, sending

from csid.daemon import subscribe
from csid.daemon.bus.publisher import Bus
from csid.daemon.events import Status
from support import CSID, ROOT


@contextmanager
def relay(to_port):
    """Gives its port, and a function after which the open connections are silent for ever."""
    peers, done = {}, threading.Event()

    def serve():
        while not done.is_set():
            for ready in select.select([listener, *peers], [], [], 0.05)[0]:
                if ready is listener:
                    near = stack.enter_context(listener.accept()[0])
                    far = stack.enter_context(socket.create_connection(("127.0.0.1", to_port)))
                    peers.update({near: far, far: near})
                elif peer := peers.get(ready):
                    with suppress(OSError):
                        peer.sendall(ready.recv(1 << 16))

    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:
        (thread := threading.Thread(target=serve)).start()
        try:
            yield listener.getsockname()[1], lambda: eventually(lambda: peers).clear()
        finally:
            done.set()
            thread.join()


def test_subscribers_hear_again_after_a_connection_died_without_a_word(tmp_path):
    port = free_port()
    publish = ("--publish", "default", "--publish", f"tcp://127.0.0.1:{port}")
    commands = [
        (CSID, "listen", "--connect"),
        (sys.executable, ROOT / "docs/examples/plain_pyzmq.py"),
    ]
    with Daemon(tmp_path, *publish) as daemon, ExitStack() as stack:
        outputs = [tmp_path / f"{number}.out" for number in range(len(commands))]
        for command, output in zip(commands, outputs, strict=True):
            relay_port, cut_power = stack.enter_context(relay(port))
            options = {
                "stdout": stack.enter_context(output.open("wb")),
                "stderr": subprocess.STDOUT,
            }
            stack.enter_context(running(*command, f"tcp://127.0.0.1:{relay_port}", **options))
            while "still" not in output.read_text():
                with sending(daemon.port):
                    daemon.hear("fog.start")
            cut_power()
        heard = [output.read_text().count("fog.start") for output in outputs]

        for _ in range(PATIENCE_S):
            with sending(daemon.port):
                daemon.hear("fog.start")
                time.sleep(0.5)
            if all(
                it.read_text().count("fog.start") > n + 1
                for it, n in zip(outputs, heard, strict=True)
            ):
                return
    pytest.fail("they stayed deaf")


def test_a_slow_subscriber_of_a_lossless_replay_stays_connected():
    endpoint, n_messages = f"tcp://127.0.0.1:{free_port()}", 30_000

    def publish():
        with Bus([endpoint], lossless=True) as bus:
            bus.await_subscriber()
            for seq in range(n_messages):
                bus.publish(Status(run="r", seq=seq, time=datetime.now(UTC), sources={}, models={}))

    with subscribe(endpoint=endpoint) as slow:
        (publisher := threading.Thread(target=publish)).start()
        time.sleep(5.5)  # longer than the heartbeat's time-out
        numbers = [getattr(next(slow), "seq", None) for _ in range(n_messages)]
    publisher.join()

    assert numbers == list(range(n_messages))
