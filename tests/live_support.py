"""Real daemons, senders and subscribers for tests."""

import json
import os
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import cache

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from csid.daemon import subscribe
from csid.drivers.simulator.recording import Link, simulate
from csid.models.gait.activities import ACTIVITIES
from csid.models.gait.v1.detector import INPUT
from csid.models.gait.v1.features import N_INPUTS
from support import CSID, require

PATIENCE_S = 40
RECORD_SIZE = 215  # of 3x1 records
SECOND = 100 * RECORD_SIZE  # bytes of a simulated scene


@cache
def scene(script="still:2,fast_walk:60"):
    return simulate(script, Link(rate_hz=100), seed=1)[0]


def stand_in_gait(folder, answer=None, *, batch="n", fails_in_batches_over=10_000):
    """A gait model that takes any motion for a freeze, so a test can have one at will."""
    if answer is None:
        answer = np.where(np.array(ACTIVITIES) == "fog", 0.994, 0.001)
    constants = {
        "weights": np.zeros((N_INPUTS, len(answer)), np.float32),
        "answer": np.array(answer, np.float32),
        "zeros": np.zeros(fails_in_batches_over + 1, np.float32),
    }
    graph = helper.make_graph(
        [
            helper.make_node("Gemm", [INPUT, "weights", "answer"], ["answers"]),
            helper.make_node("Shape", [INPUT], ["batch"], end=1),
            helper.make_node("Gather", ["zeros", "batch"], ["zero"]),
            helper.make_node("Add", ["answers", "zero"], ["probabilities"]),
        ],
        "constant",
        [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, [batch, N_INPUTS])],
        [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, [batch, len(answer)])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    card = {
        "name": "stand-in",
        "task": "gait",
        "labels": ACTIVITIES,
        "thresholds": {"fog_start_from_rest": 2.5},
        "trained_on": ["nothing"],
    }
    folder.mkdir(exist_ok=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    (folder / "model.json").write_text(json.dumps(card))
    return folder


def private_env(folder):
    """An environment whose default endpoint and journal lie in `folder`."""
    return os.environ | {"XDG_RUNTIME_DIR": str(folder), "XDG_STATE_HOME": str(folder)}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.02)
    return result


def hear(subscription, wanted):
    """All messages up to and including the first that is `wanted`: a topic or a predicate."""
    heard, deadline = [], time.monotonic() + PATIENCE_S
    while message := subscription.receive(deadline - time.monotonic()):
        heard.append(message)
        if message.topic == wanted or (callable(wanted) and wanted(message)):
            return heard
        if time.monotonic() > deadline:
            break
    raise AssertionError(f"it never came; the last messages were {heard[-3:]}")


def events_among(messages):
    return [message for message in messages if hasattr(message, "label")]


def essence(events):
    """What must be the same however the bytes came."""
    return [(e.topic, e.label, e.start_s, e.end_s, e.decided_s, e.confidence) for e in events]


@contextmanager
def running(*command, **options):
    """A process that is gone when the block ends."""
    with subprocess.Popen([*map(str, command)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Daemon:
    """`csid run` on its default endpoint and journal, which are private to `folder`."""

    def __init__(self, folder, *args, source=None, wrapper=(), env=None, **options):
        self.port = free_port()
        self.endpoint = f"ipc://{folder}/csid/events"
        self.journal = folder / "csid/journal"
        self.log = folder / "log"
        source = source or f"room=tcp://127.0.0.1:{self.port}"
        if not (model := folder / "stand-in").exists():
            stand_in_gait(model)
        self._command = [*wrapper, CSID, "run", "--source", source, "--model", model, *args]
        self._options = {"env": private_env(folder) | (env or {}), **options}

    def __enter__(self):
        with self.log.open("ab") as log:
            self._running = running(*self._command, stderr=log, **self._options)
            self.process = self._running.__enter__()
        self.bus, self.heard = subscribe(endpoint=self.endpoint), []
        try:
            self.hear("status")
        except AssertionError as error:
            self.__exit__(None, None, None)
            raise AssertionError(self.log.read_text()) from error
        return self

    def __exit__(self, *details):
        self.bus.close()
        self._running.__exit__(*details)

    @property
    def events(self):
        return events_among(self.heard)

    def hear(self, wanted):
        self.heard += hear(self.bus, wanted)
        return self.heard[-1]

    def until(self, condition, name=None):
        """The status of a source, by default the first, once it meets a condition."""

        def source_of(status):
            return status.sources[name or next(iter(status.sources))]

        return source_of(self.hear(lambda it: it.topic == "status" and condition(source_of(it))))

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port))

    def stop(self):
        self.process.terminate()
        self.hear(lambda it: it.topic == "status" and it.stopping)
        return self.process.wait(PATIENCE_S)

    def journal_lines(self):
        days = sorted(self.journal.glob("*.jsonl"))
        return [json.loads(line) for day in days for line in day.read_text().splitlines()]


@contextmanager
def pacing(write, data=None, head_start_s=5):
    """Write the first seconds of a scene at once, and the rest in real time."""
    data, done = data or scene(), threading.Event()

    def send():
        sent, began = 0, time.monotonic()
        with suppress(OSError):
            while sent < len(data) and not done.wait(0.02):
                due = round((time.monotonic() - began + head_start_s) * SECOND)
                write(data[sent:due])
                sent = due

    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield
    finally:
        done.set()
        sender.join()


@contextmanager
def sending(port, data=None, head_start_s=5):
    """The same, over TCP."""
    with (
        socket.create_connection(("127.0.0.1", port)) as link,
        pacing(link.sendall, data, head_start_s),
    ):
        yield


def split_records(data):
    at = 0
    while (end := at + 2 + int.from_bytes(data[at : at + 2])) <= len(data):
        yield data[at:end]
        at = end


def datagram(record, group=26):
    """A `.dat` record as the driver sends it, with padding and uninitialised fields."""
    body = record[2:]
    netlink = struct.pack("=IHHII", 36 + len(body), 3, 0, 0, 0)
    connector = struct.pack("=IIIIHH", group, 1, 0, 0xDEADBEEF, len(body), 0xAAAA)
    return netlink + connector + body + b"\xff" * (-len(body) % 4)


def namespace(*kinds):
    """The words that run a command in new namespaces, such as "--net"."""
    works = subprocess.run(["unshare", *kinds, "true"], capture_output=True, check=False)
    require(works.returncode == 0, "needs root, for a private namespace")
    return ["unshare", *kinds]


_DRIVER = """
import contextlib, socket, sys
link = socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, 11)
for line in sys.stdin:
    with contextlib.suppress(ConnectionRefusedError):  # the kernel's copy; the group has its own
        link.sendto(bytes.fromhex(line), (0, 1 << int(sys.argv[1]) - 1))
"""


def send_as_driver(process, data, group=26):
    """Send records over netlink, inside the private network namespace of a process."""
    theirs = f"/proc/{process.pid}/ns/net"
    assert not os.path.samefile(theirs, "/proc/self/ns/net")  # noqa: PTH121
    lines = "".join(datagram(record, group).hex() + "\n" for record in split_records(data))
    command = ["nsenter", f"--net={theirs}", sys.executable, "-c", _DRIVER, str(group)]
    subprocess.run(command, input=lines, text=True, check=True)
