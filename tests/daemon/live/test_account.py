"""What a real daemon journals and records is what happened, and when."""

import json
import os
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime

import numpy as np
import pytest
from live_support import Daemon, eventually, sending
from rough_session import MOVES_S, PERIOD_S

from csid.daemon.report.inputs import find_inputs, read_tracks
from csid.daemon.report.intervals import Intervals
from support import ROOT, require, run_csid

LINGERS_S = 1.75  # the stand-in model's freeze, after the movement


@pytest.fixture(autouse=True)
def faketime():
    require(shutil.which("faketime"), "needs faketime")


@pytest.mark.parametrize("seed", range(int(os.environ.get("CSID_SEEDS", "1"))))
def test_the_journal_the_files_and_the_truth_agree_through_everyday_faults(tmp_path, seed):
    command = ["faketime", "-m", "-f", "@2021-03-01 12:00:00 x10", sys.executable]
    told = subprocess.check_output(
        [*command, ROOT / "tests/rough_session.py", tmp_path, str(seed)],
        env=os.environ | {"FAKETIME_DONT_RESET": "1"},  # all its processes share one clock
    )
    began_s, delivered = json.loads(told).values()
    watched = Intervals(np.round(delivered, 3))
    periods_s = np.arange(0, watched.edges.max(), PERIOD_S)
    frozen = watched & Intervals(np.add.outer(periods_s, MOVES_S) + np.array([0, LINGERS_S]))

    found = []
    for folder in ("csid/journal", "files"):
        inputs = find_inputs([tmp_path / folder])
        (track,), problems, _ = read_tracks(inputs, [tmp_path / "stand-in"])
        episodes = np.array([it[:2] for it in track.episodes]) - began_s
        found.append(episodes[:, 1] - episodes[:, 0])

        assert (track.dated, problems) == (True, [])
        # A loaded machine delays packets, and ten times so on this clock.
        assert track.watched.total_s == pytest.approx(watched.total_s, abs=0.9)
        assert (Intervals(track.watched.edges - began_s) - watched).total_s < 2
        assert episodes == pytest.approx(frozen.edges, abs=1)
    assert len(inputs.recordings) > 8
    assert found[0] == pytest.approx(found[1], abs=0.02)


def test_a_freeze_across_midnight_is_one_episode_whose_time_is_split(tmp_path):
    (shift := tmp_path / "shift").write_text("+0")
    env = {
        "LD_PRELOAD": "/usr/$LIB/faketime/libfaketimeMT.so.1",
        "FAKETIME_TIMESTAMP_FILE": str(shift),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }
    midnight_s = datetime(2090, 3, 2, tzinfo=UTC).timestamp()
    with Daemon(tmp_path, env=env) as daemon:
        (tmp_path / "next").write_text(f"+{midnight_s - 1.5 - time.time():.3f}")
        (tmp_path / "next").replace(shift)
        with sending(daemon.port, head_start_s=7):
            daemon.hear("fog.start")
            eventually((daemon.journal / "2090-03-02.jsonl").exists)
            daemon.hear(lambda it: it.topic == "status" and it.time.timestamp() > midnight_s + 1)
            daemon.stop()
    (end,) = [it for it in daemon.events if it.topic == "fog.end"]

    stopped_s = datetime.fromisoformat(daemon.journal_lines()[-1]["time"]).timestamp()

    def days(path):
        text = run_csid("report", path, "--json", env=os.environ | {"TZ": "UTC"}).stdout
        return [it for it in map(json.loads, text.splitlines()) if it["of"] == "day"]

    *_, before, after = days(daemon.journal)
    *_, alone = days(daemon.journal / "2090-03-02.jsonl")

    assert (before["episodes"], after["episodes"]) == (1, 0)
    # By the stop, since the start came in a backlog, and a busy machine may date that late.
    assert after["frozen_s"] == pytest.approx(stopped_s - midnight_s, abs=0.7)
    assert before["frozen_s"] + after["frozen_s"] == pytest.approx(end.end_s - end.start_s, 0.01)
    assert after["watched_s"] == pytest.approx(after["frozen_s"], abs=0.1)
    assert alone["watched_s"] == after["watched_s"] > 0.5
