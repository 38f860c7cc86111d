import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from live_support import (
    PATIENCE_S,
    SECOND,
    essence,
    events_among,
    hear,
    private_env,
    running,
    scene,
    stand_in_gait,
)

from csid.daemon import replay, subscribe
from csid.drivers.errors import CsidError
from support import CSID, run_csid

SUBSCRIBER = """
import sys, zmq
link = zmq.Context().socket(zmq.SUB)
link.connect(sys.argv[1])
for topic in ("gesture", "activity", "fog", "motion"): link.subscribe(topic)
while link.poll(40_000): print(link.recv_multipart()[1].decode(), flush=True)
"""


@pytest.fixture
def model(tmp_path):
    return stand_in_gait(tmp_path / "model")


@pytest.fixture
def walks(tmp_path):
    (folder := tmp_path / "walks").mkdir()
    for number, length_s in enumerate([60, 5, 6, 20, 5]):
        (folder / f"{number}.dat").write_bytes(scene()[: length_s * SECOND])
    return folder


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_plain_subscriber_gets_exactly_what_json_prints(tmp_path, data):
    endpoint = f"ipc://{tmp_path}/bus"
    with running(
        sys.executable, "-c", SUBSCRIBER, endpoint, stdout=subprocess.PIPE, text=True
    ) as it:
        result = run_csid("replay", data / "wiar/two_hand_wave", "--publish", endpoint, "--json")
        printed = result.stdout.splitlines(keepends=True)

        assert [it.stdout.readline() for _ in printed] == printed
    gestures = [event for event in lines(result.stdout) if event["topic"] == "gesture"]
    assert [event["seq"] for event in gestures] == list(range(len(gestures))) != []


def test_several_cores_give_the_same_output_and_a_bad_file_costs_only_itself(walks, model):
    (walks / "2.dat").write_bytes(b"")
    results = [run_csid("replay", walks, "--json", "--model", model, "--jobs", n) for n in (1, 2)]

    alone, shared = (it.stdout.replace(lines(it.stdout)[0]["run"], "") for it in results)
    assert alone == shared
    assert {event["source"] for event in lines(alone)} == {f"{walks}/{n}.dat" for n in (0, 1, 3, 4)}
    assert [it.returncode for it in results] == [1, 1]
    assert all("2.dat is empty" in it.stderr for it in results)


def test_python_gets_typed_events_and_each_freeze_its_end(walks, model):
    events = list(replay(walks / "1.dat", models=[model]))

    start, end = (event for event in events if event.topic.startswith("fog"))
    assert (end.episode, end.reason) == (start.episode, "stream_ended")
    assert (start.origin, start.time, start.source) == ("replay", None, str(walks / "1.dat"))
    assert essence(replay(walks / "1.dat", models=model, speed=50)) == essence(events)
    with pytest.raises(CsidError, match="does not exist"):
        replay(walks / "missing.dat")


def test_a_paced_replay_serves_pictures_and_ends_its_freeze_when_stopped(tmp_path, walks, model):
    endpoint = f"ipc://{tmp_path}/bus"
    command = [
        CSID,
        "replay",
        walks / "0.dat",
        "--speed",
        3,
        "--publish",
        endpoint,
        "--model",
        model,
    ]
    with running(*command) as process, subscribe("fog", "picture", endpoint=endpoint) as bus:
        hear(bus, "fog.start")
        picture = hear(bus, "picture")[-1]
        process.send_signal(signal.SIGTERM)
        ends = events_among(hear(bus, lambda it: getattr(it, "reason", None) == "stopped"))
        process.wait(PATIENCE_S)

    assert len(picture.amplitude_db) == len(picture.time_s) > 0
    assert [end.reason for end in ends] == ["shutdown"]


def test_a_replay_is_refused_the_live_endpoint(tmp_path, walks):
    endpoint = f"ipc://{tmp_path}/csid/../csid/events"

    result = run_csid("replay", walks, "--publish", endpoint, env=private_env(tmp_path))

    assert result.returncode == 2
    assert "kept for live events" in result.stderr


def test_any_file_name_gives_json_and_stays_text_on_a_terminal(tmp_path, walks, model):
    path = (walks / "1.dat").rename(tmp_path / os.fsdecode(b"\xff[bold]\x1b]0;.dat"))
    screen, terminal = pty.openpty()
    shown = b""
    env = os.environ | {"TERM": "xterm"}
    with running(CSID, "replay", path, "--model", model, stdout=terminal, stderr=terminal, env=env):
        os.close(terminal)
        with suppress(OSError):  # how a terminal tells that its last user has left
            while True:
                shown += os.read(screen, 4096)
    os.close(screen)

    assert all(word in shown for word in (b"replaying", b"fog.start", rb"\xff[bold]\x1b]0;.dat"))
    assert json.loads(next(replay(path, models=model)).to_json())["source"].endswith(".dat")
