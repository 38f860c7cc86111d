"""What the first release stored still opens, and means the same. It wrote every file here."""

import json
import os
from datetime import datetime

import pytest

from csid.daemon import replay
from csid.daemon.config.settings import Config
from support import ROOT, run_csid

STORED = ROOT / "tests/stored/release-0.1.0"


def lines(name):
    return [json.loads(line) for line in (STORED / name).read_text().splitlines()]


def test_its_config_models_recording_and_sidecar_give_the_events_that_they_gave():
    config = Config.load(STORED / "config.yaml")
    same = ("topic", "seq", "time", "start_s", "end_s", "decided_s", "label", "model", "reason")

    events = replay(STORED / "simulated.dat.xz", models=config.models)

    found = [json.loads(event.to_json()) for event in events if "motion" not in event.topic]
    assert [source.name for source in config.sources] == ["netlink", "hall"]
    for event, expected in zip(found, lines("events.jsonl"), strict=True):
        assert [*map(event.get, same)] == [*map(expected.get, same)]
        assert event["confidence"] == pytest.approx(expected["confidence"], abs=0.02)


def test_its_journal_gives_the_figures_that_it_gave():
    result = run_csid("report", STORED / "journal", "--json", env=os.environ | {"TZ": "UTC"})

    rows = map(json.loads, result.stdout.splitlines())
    for row, expected in zip(rows, lines("report.jsonl"), strict=True):
        # Since then, the rest of the day after a clean stop counts as not running.
        rest = datetime.fromisoformat(row["end"]) - datetime.fromisoformat(expected.pop("end"))
        for key in ("missing_s", "not_running_s"):
            assert row[key] == pytest.approx(expected.pop(key) + rest.total_seconds(), abs=0.002)
        assert {key: row[key] for key in expected} == expected
