"""Adds a toy radio and a toy detector to a copy of csid, by the steps of docs/architecture.md."""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from echo_support import room, times, tone

from support import ROOT, run_csid

PAGE = (ROOT / "docs/architecture.md").read_text()


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    """An environment in which `csid` is the copy."""
    tree = tmp_path_factory.mktemp("site") / "csid"
    for layer in ("drivers", "models", "daemon"):
        shutil.copytree(ROOT / layer, tree / layer)
    packages = re.findall(r"\]\(\.\./(tests/toys/\S+)\) as `(\S+)`", PAGE)
    entries = re.findall(r"```diff\n--- (\S+)\n(.*?)```", PAGE, re.DOTALL)
    assert len(packages) == len(entries) == 2
    for toy, place in packages:
        (tree / place).parent.mkdir()
        shutil.copy(ROOT / toy, tree / place)
    for name, diff in entries:
        old, new = (re.sub(rf"(?m)^(\{sign}.*\n|.)", "", diff) for sign in "+-")
        text = (tree / name).read_text()
        assert old in text
        (tree / name).write_text(text.replace(old, new))
    return os.environ | {"PYTHONPATH": str(tree.parent)}


@pytest.fixture
def folder(tmp_path):
    """With a toy recording: something nears from 2 s to 4 s, leaves, and nears from 6 s on."""
    time_s = times(8, 100)
    wavelengths = np.interp(time_s, [2, 4, 6, 8], [0, 20, 0, 20])
    packets = room(time_s, tone(wavelengths, 1), n_antennas=2, n_subcarriers=12)
    (folder := tmp_path / "toys").mkdir()
    with (folder / "room.toy").open("wb") as file:
        for at_s, csi in zip(time_s, packets.csi, strict=True):
            file.write(b"TOY!" + round(1e6 * at_s).to_bytes(4, "little") + csi.tobytes())
    return folder


def rows(*args, env):
    result = run_csid(*args, "--json", env=env)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_the_new_detector_and_the_old_ones_find_episodes_in_the_new_radios_files(env, folder):
    ends = [it for it in rows("replay", folder, env=env) if it["topic"].endswith(".end")]

    first, second = (it for it in ends if it["topic"] == "approach.end")
    assert (first["start_s"], first["end_s"]) == pytest.approx((2.3, 4.3), abs=0.3)
    assert (first["reason"], second["reason"]) == ("left", "stream_ended")
    assert first["episode"] != second["episode"]
    assert "motion.end" in {it["topic"] for it in ends}


def test_the_daemon_journals_them_and_the_report_takes_none_for_a_freeze(env, folder, tmp_path):
    card = shutil.copytree(ROOT / "models/bundled/gait", tmp_path / "gait") / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"radios": ["Toy"]}))
    options = ["--publish", f"ipc://{tmp_path}/bus", "--journal", tmp_path / "journal"]
    options += ["--model", card.parent]
    assert run_csid("run", "--source", folder / "room.toy", *options, env=env).returncode == 0
    journal = "".join(day.read_text() for day in (tmp_path / "journal").glob("*.jsonl"))

    source, *_ = rows("report", tmp_path / "journal", env=env)

    assert journal.count('"approach.end"') == 2
    assert source["episodes"] == journal.count('"fog.end"')


def test_the_terminal_the_summary_and_the_schema_know_them(env, folder):
    schema = subprocess.check_output([sys.executable, "-m", "csid.daemon.schema"], env=env)

    (summary,) = rows("inspect", folder, env=env)

    assert (summary["records"], summary["antennas"]) == (800, ["2x1"])
    assert "approach.start  nearer" in run_csid("replay", folder, env=env).stdout
    assert b"approach.start" in schema
