"""The MQTT side in this process, against a real broker."""

import re
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
from bridge_support import Home, Mosquitto, event, source, status
from hypothesis import example, given
from hypothesis import strategies as st
from live_support import eventually

from csid.daemon.bridge import broker as broker_module
from csid.daemon.bridge import device, home_assistant
from csid.daemon.bridge.discovery import to_id
from csid.daemon.bridge.home_assistant import HomeAssistant
from csid.daemon.config.settings import BridgeConfig
from csid.daemon.events import DaemonGone
from csid.drivers.errors import CsidError, UsageError
from support import require

NAMES = st.text("aA0_-/+# é居\0")
MOVING = source(episodes={"motion": "a-motion-0"})


@pytest.fixture(autouse=True)
def prompt(monkeypatch):
    monkeypatch.setattr(device, "_SETTLE_S", 1e-6)
    monkeypatch.delenv("CSID_MQTT_PASSWORD", raising=False)


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def home(broker):
    with Home(broker) as home:
        yield home


@contextmanager
def bridging(url, **settings):
    """A function that hands messages to a connected bridge, and waits for a condition."""
    with HomeAssistant(BridgeConfig(mqtt=url, name="pi", **settings)) as bridge:

        def tell(*messages, until=lambda: True):
            for message in messages:
                bridge.take(message)
                bridge.update()
            eventually(lambda: bridge.update() or until())

        tell(until=lambda: bridge.broker.connected)
        tell.broker = bridge.broker
        yield tell


def test_each_source_becomes_a_device_whose_ids_survive_a_restart(broker, home):
    names = ["room", "Room", "居間", "台所", "a/+/#", "a b\0"]
    for _ in range(2):
        with bridging(broker.url) as tell:
            sources = {name: source(off=["gait"] if name == "台所" else []) for name in names}
            tell(status(sources), until=lambda: home.state("motion", "居間") == "OFF")
        eventually(lambda: home.state("motion", "居間") == "unavailable")

    configs = {topic for topic, _ in home.heard if topic.endswith("/config")}
    entities = [it for device in home.devices.values() for it in device["components"].values()]
    assert len(configs) == len(home.devices) == len(names)
    assert all(re.fullmatch(r"homeassistant/device/[\w-]+/config", it, re.ASCII) for it in configs)
    assert len({it["unique_id"] for it in entities}) == len(entities)
    assert home.entity("motion")["unique_id"] == "csid--pi--room--motion"
    assert home.entity("gesture")["event_types"] == ["wave", "手招き"]
    assert home.entity("activity")
    assert not home.entity("activity", "台所")


@given(NAMES, NAMES)
@example("a" * 50, "a" * 51)
@example("a--b", "a_b")
def test_any_name_gives_an_id_of_its_own(one, other):
    assert re.fullmatch(r"[a-z0-9]+([_-][a-z0-9]+)*", to_id(one))
    assert (to_id(one) == to_id(other)) == (one == other)


@pytest.mark.parametrize(
    "loss",
    [
        [
            event("motion.end", "motion", reason="signal_lost"),
            status({"room": source("no_signal")}),
        ],
        [event("motion.end", "motion", reason="of a later version")],
        [status({"room": source("too_slow")})],
        [status({"renamed": source()})],
        [DaemonGone(reason="silent")],
    ],
    ids=["signal", "unknown end", "model", "source", "daemon"],
)
def test_motion_that_cannot_be_seen_is_unavailable_and_never_off(broker, home, loss):
    with bridging(broker.url) as tell:
        tell(status(), until=lambda: home.state("motion") == "OFF")
        tell(event("motion.start", "motion"), *loss, status({"room": MOVING}))
        tell(event("motion.end", "motion", reason="still"))
        tell(until=lambda: len(home.history("motion")) == 6)

        assert home.history("motion") == ["unavailable", "OFF", "ON", "unavailable", "ON", "OFF"]


def test_a_model_that_has_only_just_come_on_does_not_say_off(monkeypatch):
    monkeypatch.undo()
    (room := device.Device()).note_status(source(), now_s=100)

    assert [room.states(now_s)["motion"] for now_s in (100.3, 101)] == [None, "OFF"]


def test_the_state_comes_back_after_a_broker_restart_and_missed_gestures_do_not(broker):
    with ExitStack() as stack:
        tell = stack.enter_context(bridging(broker.url))
        tell(status())
        broker.__exit__()
        tell(until=lambda: not tell.broker.connected)
        tell(event("gesture", "wave"), event("motion.start", "motion"))
        home = stack.enter_context(Home(broker.__enter__()))
        tell(until=lambda: home.state("motion") == "ON")
        tell(event("gesture", "手招き"), until=lambda: home.gestures)

        assert home.gestures == ["手招き"]


def test_a_gesture_is_dropped_if_it_is_old_or_the_broker_stalls(broker, home, monkeypatch):
    with bridging(broker.url) as tell:
        tell(status(), event("gesture", "wave", age_s=6))
        with monkeypatch.context() as patch:
            patch.setattr(broker_module, "_ANSWER_S", 0.05)
            broker.process.send_signal(signal.SIGSTOP)
            tell(event("gesture", "wave"))
            broker.process.send_signal(signal.SIGCONT)
        tell(event("gesture", "手招き"), until=lambda: home.gestures)

        with Home(broker) as latecomer:
            eventually(lambda: latecomer.state("motion") == "OFF")
            assert (home.gestures, latecomer.gestures) == (["手招き"], [])


def test_all_is_sent_again_when_home_assistant_starts(broker, home):
    with bridging(broker.url) as tell:
        tell(status(), until=lambda: home.state("motion") == "OFF")
        home.heard.clear()
        home.client.publish("homeassistant/status", "online")

        tell(until=lambda: home.state("motion") == "OFF")


def test_a_state_is_repeated_before_it_expires(broker, home, monkeypatch):
    monkeypatch.setattr(home_assistant, "_REPEAT_S", 0.01)
    with bridging(broker.url) as tell:
        tell(status(), until=lambda: home.heard.count(("csid/pi/room/motion", "OFF")) > 2)


def test_what_a_crashed_bridge_left_is_taken_back(broker, home):
    left = {"old/motion/availability": "online", "old/activity": "fog", "room/fog": "ON"}
    for topic, payload in left.items():
        home.client.publish(f"csid/pi/{topic}", payload, retain=True)
    eventually(lambda: len(home.heard) == len(left))

    with bridging(broker.url) as tell:
        tell(status(), until=lambda: home.state("motion") == "OFF")

    assert [dict(home.heard)[f"csid/pi/{topic}"] for topic in left][:2] == ["offline", ""]
    assert ("csid/pi/room/fog", "") in home.heard


@pytest.mark.parametrize("origin", ["replay", "simulated"])
@pytest.mark.parametrize("allowed", [False, True])
def test_what_is_not_live_switches_nothing_unless_allowed(broker, home, origin, allowed):
    with bridging(broker.url, allow_replays=allowed) as tell:
        tell(status({"room": source(), "old": source(origin=origin)}))
        tell(event("gesture", "wave", origin=origin, source="old", age_s=1e6))
        tell(event("gesture", "wave", origin=origin))  # as from a recording piped in
        tell(event("gesture", "手招き"), until=lambda: "手招き" in home.gestures)

    assert home.gestures == ["wave"] * 2 * allowed + ["手招き"]
    assert ("csid old" in home.devices) == allowed


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # paho leaves a refused socket open
def test_tls_checks_the_issuer_and_the_name(tmp_path):
    require(shutil.which("openssl"), "needs openssl")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key"
    subject = "-out cert -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), *subject.split()], cwd=tmp_path, capture_output=True, check=True)
    guard = f"certfile {tmp_path}/cert", f"keyfile {tmp_path}/key", "allow_anonymous true"

    with Mosquitto(tmp_path, *guard) as broker, Home(broker) as home:
        for host, ca_file in [("127.0.0.1", None), ("localhost", tmp_path / "cert")]:
            refused = bridging(f"mqtts://{host}:{broker.guarded}", ca_file=ca_file)
            with pytest.raises(CsidError, match="cannot be trusted"), refused:
                pass
        assert not home.heard
        with bridging(f"mqtts://127.0.0.1:{broker.guarded}", ca_file=tmp_path / "cert") as tell:
            tell(status(), until=lambda: home.devices)


@pytest.mark.parametrize(
    ("url", "key", "content", "message"),
    [
        ("mqtt://127.0.0.1", "password_file", b"secret", "needs a user"),
        ("mqtt://me@127.0.0.1", "password_file", b"\n", "is empty"),
        ("mqtt://me@127.0.0.1", "password_file", b"\xff", "not UTF-8"),
        ("mqtt://127.0.0.1", "ca_file", b"", "mqtts://"),
        ("mqtts://127.0.0.1", "ca_file", b"text", "no PEM certificate"),
    ],
)
def test_a_bad_file_is_refused_before_connecting(tmp_path, url, key, content, message):
    (path := tmp_path / "file").write_bytes(content)

    with pytest.raises(UsageError, match=message):
        HomeAssistant(BridgeConfig(mqtt=url, **{key: path}))
