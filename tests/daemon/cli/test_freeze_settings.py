"""`--freezes` on every command that takes it."""

import json

import pytest

from csid.drivers.simulator.recording import simulate
from support import ROOT, run_csid

FIRST_RELEASE = ROOT / "tests" / "stored" / "release-0.1.0" / "gait"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trials")
    (folder / "a.dat").write_bytes(
        simulate("slow_walk:5,fog:7,slow_walk:5,turn,trembling_fog:9," * 5)[0]
    )
    (folder / "labels.csv").write_text("path,label,start_s,end_s\na.dat,fog,5,12\n")
    (folder / "trials.csv").write_text("trial,path,start_s,end_s\nfirst,a.dat,0,40\n")
    (folder / "config.yaml").write_text("freezes: Test\n")
    return folder


def lines_of(*args):
    result = run_csid(*args, "--json")
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_test_finds_more_than_the_default_and_its_events_say_so(folder):
    watched, tested = (
        [it for it in lines_of("replay", folder, *more) if it["topic"] == "fog.end"]
        for more in ([], ["--freezes", "TEST"])
    )

    assert {it["setting"] for it in watched} == {"watch"}
    assert {it["setting"] for it in tested} == {"test"}
    lengths_s = [sum(it["end_s"] - it["start_s"] for it in own) for own in (watched, tested)]
    assert lengths_s[0] < lengths_s[1]


def test_marked_trials_are_tests_unless_told_otherwise_and_reports_say_which(folder):
    def settings(*more):
        return lines_of("report", folder / "a.dat", *more)[0]["settings"]

    spans, page = ("--spans", folder / "trials.csv"), folder / "report.html"

    assert settings() == settings(*spans, "--freezes", "watch") == ["watch"]
    assert settings(*spans, "--out", page) == ["test"]
    assert "setting <b>test</b>: at 200 packets a second, in simulation" in page.read_text()


def test_model_of_the_first_release_has_one_setting_that_was_not_measured(folder):
    old, page = ("--model", FIRST_RELEASE, "--freezes", "test"), folder / "old.html"

    assert lines_of("report", folder / "a.dat", *old, "--out", page)[0]["settings"] == []
    assert "false rate for freezes: not measured" in page.read_text()


def test_eval_and_the_config_take_the_setting(folder, tmp_path):
    options = "--source", folder / "a.dat", "--publish", f"ipc://{tmp_path}/bus"

    ran = run_csid("run", "--config", folder / "config.yaml", *options, "--journal", tmp_path)

    assert ran.returncode == 0, ran.stderr
    assert lines_of("report", tmp_path)[0]["settings"] == ["test"]
    assert lines_of("eval", "gait", folder, "--freezes", "test")[0]["setting"] == "test"
