import json

from csid.daemon.cli.commands.demo import SCENE
from csid.drivers.simulator.recording import simulate
from support import run_csid


def test_demo_finds_what_its_scene_holds_and_says_that_it_is_simulated():
    result = run_csid("demo", "--speed", 1000, "--json")

    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 0
    assert "SIMULATED" in result.stderr
    assert {event["origin"] for event in events} == {"simulated"}
    _, spans = simulate(SCENE)
    for action, topic, label in [
        ("two_hand_wave", "gesture", "two_hand_wave"),
        ("slow_walk", "activity", "slow_walk"),
        ("stop", "activity", "stop"),
        ("fog", "fog.start", "fog"),
        ("sit_down", "activity", "sit_stand"),
    ]:
        span = next(span for span in spans if span.label == action)
        onsets_s = [e["start_s"] for e in events if (e["topic"], e["label"]) == (topic, label)]
        assert any(span.start_s - 1 < onset_s < span.end_s for onset_s in onsets_s), action
    assert [e["topic"] for e in events if "fog." in e["topic"]] == ["fog.start", "fog.end"]


def test_demo_shows_each_step_before_the_event_that_it_causes():
    lines = run_csid("demo", "--speed", 1000).stdout.splitlines()

    step = next(n for n, line in enumerate(lines) if "fog" in line.partition("|")[0])
    event = next(n for n, line in enumerate(lines) if "fog.start" in line.partition("|")[2])
    assert step < event <= step + 3
