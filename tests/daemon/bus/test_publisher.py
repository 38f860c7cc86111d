import asyncio
import subprocess
import sys
import threading
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
import zmq
from live_support import PATIENCE_S, eventually, hear

from csid.daemon import subscribe
from csid.daemon.bulk import RawMessage
from csid.daemon.bus import publisher as module
from csid.daemon.bus.publisher import Bus
from csid.daemon.events import Status
from csid.drivers.errors import UsageError


def status(seq, **fields):
    return Status(run="r", seq=seq, time=datetime.now(UTC), sources={}, models={}, **fields)


@pytest.fixture
def endpoint(tmp_path):
    return f"ipc://{tmp_path}/bus"


def test_a_lossless_bus_delivers_everything_to_a_subscriber_that_is_behind(endpoint):
    sent = threading.Event()

    def publish():
        with Bus([endpoint], lossless=True) as bus:
            bus.await_subscriber()
            for seq in range(200):
                bus.publish(status(seq))
            sent.set()

    publisher = threading.Thread(target=publish)
    publisher.start()
    with zmq.Context() as context, context.socket(zmq.SUB) as slow:
        slow.rcvhwm, slow.rcvtimeo = 2, PATIENCE_S * 1000
        slow.subscribe("")
        slow.connect(endpoint)
        sent.wait()
        publisher.join(0.5)  # time enough to hang up, if it is going to
        numbers = [Status.model_validate_json(slow.recv_multipart()[1]).seq for _ in range(200)]
    publisher.join()

    assert numbers == list(range(200))


def test_the_wait_for_a_subscriber_lasts_while_it_adds_topics(endpoint, monkeypatch):
    topics, now_s = ["status", "fog", "activity", "gesture"], 0.0

    def add_a_topic(_timeout_s):
        nonlocal now_s
        now_s += 0.9 * module.SETTLE_S
        if topics:
            link.subscribe(topics.pop())
            Bus.wait(bus, PATIENCE_S)

    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: now_s))
    with Bus([endpoint]) as bus, zmq.Context() as context, context.socket(zmq.SUB) as link:
        link.connect(endpoint)
        monkeypatch.setattr(bus, "wait", add_a_topic)

        bus.await_subscriber()

    assert topics == []


def test_bulk_data_is_wanted_only_while_someone_subscribes(endpoint):
    def serve():
        bus.publish(status(0, bulk=bus.bulk_endpoints))
        bus.wait(0.01)
        watcher.receive(0.01)
        return bus.wants("picture")

    with Bus([endpoint]) as bus:
        assert not bus.wants("picture")
        with subscribe("picture", endpoint=endpoint) as watcher:
            eventually(serve)
            assert not bus.wants("raw")

        eventually(lambda: not (bus.wait(0.01) or bus.wants("picture")))


def test_the_last_raw_records_are_delivered_when_the_bus_closes(endpoint):
    data = bytes(1 << 20)
    with zmq.Context() as context, context.socket(zmq.SUB) as recorder:
        recorder.subscribe("raw")
        with Bus([endpoint]) as bus:
            recorder.connect(bus.bulk_endpoints[0])
            eventually(lambda: bus.wait(0.01) or bus.wants("raw"))
            bus.publish_bulk(RawMessage(run="r", seq=0, source="room", time=None, data=data))

        assert recorder.poll(PATIENCE_S * 1000)
        assert recorder.recv_multipart()[2] == data


def test_a_subscriber_counts_what_it_missed_and_hears_the_goodbye(endpoint):
    with Bus([endpoint]) as bus, subscribe("gesture", endpoint=endpoint) as subscription:
        bus.await_subscriber()
        bus.publish(status(0))
        bus.publish(status(4, stopping=True))

        assert [it.reason for it in hear(subscription, "daemon.gone")] == ["stopped"]
        assert subscription.missed == 3


def test_a_subscription_works_with_asyncio(endpoint):
    async def converse():
        asyncio.get_running_loop().call_later(0.05, bus.publish, status(7, stopping=True))
        return [(await anext(subscription)).topic for _ in range(2)]

    with Bus([endpoint]) as bus, subscribe(endpoint=endpoint) as subscription:
        bus.await_subscriber()

        assert asyncio.run(converse()) == ["status", "daemon.gone"]


@pytest.mark.parametrize(
    ("endpoint", "cause"),
    [
        ("tcp://0.0.0.0:5556", "curve"),
        ("tcp://*:5556", "curve"),
        ("ipc://@abstract", "every user"),
        ("ipc:///" + "x" * 200, "too long"),
        ("127.0.0.1:5556", "not an endpoint"),
    ],
)
def test_an_unsafe_or_malformed_endpoint_is_refused(endpoint, cause):
    with pytest.raises(UsageError, match=cause):
        Bus([endpoint])


def test_publishing_never_replaces_a_file(tmp_path):
    (notes := tmp_path / "notes").write_text("precious")

    with pytest.raises(UsageError, match="not a socket"):
        Bus([f"ipc://{notes}"])

    assert notes.read_text() == "precious"


def test_an_unknown_topic_is_refused():
    with pytest.raises(UsageError, match="gestures"):
        subscribe("gestures")


def test_subscribing_loads_no_model():
    code = "import sys; from csid.daemon import subscribe; print('numpy' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
