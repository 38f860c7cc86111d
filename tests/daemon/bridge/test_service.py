"""`csid bridge` as a process, with a real daemon and a real broker."""

import json
import subprocess
from urllib.request import urlopen

import pytest
from bridge_support import Home, Mosquitto
from click.testing import CliRunner
from live_support import Daemon, eventually, free_port, private_env, running, scene, sending

from csid.daemon.cli.commands.bridge import command
from csid.drivers.errors import UsageError
from support import CSID, run_csid

PASSWORD = "gänzlich geheim"


@pytest.fixture
def broker(tmp_path):
    broker = Mosquitto(tmp_path, f"password_file {tmp_path}/users")
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "users", "me", PASSWORD], check=True)
    with broker:
        yield broker


def test_a_freeze_reaches_only_the_bridge_that_was_asked_and_a_killed_one_leaves_its_will(
    tmp_path, broker
):
    port, config = free_port(), tmp_path / "config.yaml"
    (tmp_path / "password").write_text(f"{PASSWORD}\r\n", "utf-8-sig")
    config.write_text(
        f"bridge: {{mqtt: 'mqtt://me@127.0.0.1:{broker.guarded}', password_file: password,"
        f" metrics: {port}}}\ndetect: {{gesture: off}}\nlog: {{level: debug}}"
    )
    options = {"env": private_env(tmp_path), "stderr": subprocess.PIPE}
    (tmp_path / "clinic").mkdir()
    with (
        Mosquitto(tmp_path / "clinic") as other,
        Home(broker) as home,
        Home(other) as clinic,
        running(CSID, "bridge", "--config", config, **options) as bridge,
        running(CSID, "bridge", "--mqtt", other.url, "--share-freezes", **options) as sharing,
        Daemon(tmp_path, "--config", config) as daemon,
    ):
        eventually(lambda: home.devices and clinic.devices)
        with sending(daemon.port, scene()):
            eventually(lambda: clinic.state("fog") == "ON" and clinic.state("activity") == "fog")
            eventually(lambda: home.state("motion") == "ON" and home.state("activity") == "other")
            with urlopen(f"http://127.0.0.1:{port}/metrics") as answer:
                metrics = answer.read().decode()
            bridge.kill()
            eventually(lambda: home.state("motion") == "unavailable")
            daemon.stop()
        eventually(lambda: clinic.state("state") == "unavailable")
        sharing.terminate()

        assert sharing.wait() == 0
        assert clinic.history("fog")[-2:] == ["ON", "unavailable"]
        assert "fog" not in json.dumps(home.heard) + metrics
        assert not home.entity("gesture")
        assert 'csid_model_enabled{model="csid-gestures",source="room",task="gesture"} 0' in metrics
        assert 'source="room",topic="motion.start"} 1.0' in metrics
        assert "geheim" not in bridge.stderr.read().decode()


def test_a_wrong_password_gets_one_line_that_does_not_hold_it(tmp_path, broker):
    env = private_env(tmp_path) | {"CSID_MQTT_PASSWORD": "falsch"}

    result = run_csid("bridge", "--mqtt", f"mqtt://me@127.0.0.1:{broker.guarded}", env=env)

    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "refused the login" in result.stderr
    assert "falsch" not in result.stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "give --mqtt or --metrics"),
        (["--mqtt", "mqtt://me:geheim@127.0.0.1"], "must not hold a password"),
        (["--mqtt", "me:ge/heim#@127.0.0.1"], "must not hold a password"),
        (["--mqtt", "127.0.0.1:1883"], "mqtt://USER@HOST:PORT"),
        (["--mqtt", "mqtt://127.0.0.1:99999"], "mqtt://USER@HOST:PORT"),
        (["--metrics", "everywhere"], "write PORT or HOST:PORT"),
    ],
)
def test_a_bad_address_is_refused(args, message):
    with pytest.raises(UsageError, match=message) as refusal:
        CliRunner().invoke(command, args, catch_exceptions=False)

    assert "heim" not in str(refusal.value)
