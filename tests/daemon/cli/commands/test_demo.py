import json
from collections import Counter

from click.testing import CliRunner

from csid.daemon.cli.commands.demo import SCENE, command
from csid.drivers.simulator.recording import simulate
from support import run_csid

STEPS = [
    ("horizontal_wave", "gesture", "horizontal_wave"),
    ("fast_walk", "activity", "fast_walk"),
    ("trembling_fog", "fog.start", "fog"),
    ("sit_down", "activity", "sit_stand"),
]


def test_demo_finds_each_step_of_its_scene_for_most_people():
    spans, found = simulate(SCENE)[1], Counter()
    for seed in range(10):
        result = CliRunner().invoke(command, ["--speed", "1000", "--json", "--seed", str(seed)])
        events = [json.loads(line) for line in result.stdout.splitlines()]
        assert "SIMULATED" in result.stderr
        assert {event["origin"] for event in events} == {"simulated"}
        for action, *kind in STEPS:
            span = next(span for span in spans if span.label == action)
            onsets_s = [it["start_s"] for it in events if [it["topic"], it["label"]] == kind]
            found[action] += any(span.start_s - 2 < it < span.end_s for it in onsets_s)

    assert min(found.values()) >= 7, found


def test_demo_shows_each_step_before_the_event_that_it_causes():
    result = run_csid("demo", "--speed", 1000)

    lines = [line.partition("|") for line in result.stdout.splitlines()]
    step = next(n for n, line in enumerate(lines) if "horizontal_wave" in line[0])
    event = next(n for n, line in enumerate(lines) if "motion.start" in line[2])
    assert result.returncode == 0
    assert step < event <= step + 2
