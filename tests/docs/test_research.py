"""Runs what docs/research.md shows."""

import json
import re
import runpy
import sys
import warnings

import pytest
import torch
from click.testing import CliRunner
from live_support import Daemon, scene, sending

from csid.daemon.cli import csid
from support import ROOT

EXAMPLE = ROOT / "docs/examples/own_model.py"


def csid_says(*args):
    result = CliRunner().invoke(csid, [*map(str, args)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_python_calls_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "walk.dat").write_bytes(scene("still:3,fast_walk:4,still:4"))
    blocks = re.findall(
        r"```python\n(from csid.*?)```", (EXAMPLE.parents[1] / "research.md").read_text(), re.DOTALL
    )

    exec("".join(blocks), {})

    assert "motion.start" in capsys.readouterr().out


def test_a_pytorch_model_goes_from_export_to_scores_and_live_events(tmp_path, monkeypatch):
    for folder, seed in [("training", 2), ("training", 3), ("training", 4), ("later", 5)]:
        out = tmp_path / folder / f"{seed}.dat"
        out.parent.mkdir(exist_ok=True)
        csid_says("simulate", "--out", out, "--scene", "still:6,fast_walk:8", "--seed", seed)
    rename, model = ("--map", "fast_walk=Gehen"), tmp_path / "mine"
    csid_says("export", tmp_path / "training", "--out", tmp_path / "arrays", *rename)
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "arrays"), str(model)])
    torch.set_num_threads(1)

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        runpy.run_path(str(EXAMPLE))

    scores = json.loads(csid_says("eval", model, tmp_path / "later", *rename, "--json"))
    assert scores["classes"]["Gehen"]["recall"]["count"] == 1
    with Daemon(tmp_path, "--model", model) as daemon:
        with sending(daemon.port, scene("still:4,fast_walk:8"), head_start_s=12):
            start = daemon.hear("custom.start")
        end = daemon.hear("custom.end")
    assert (start.label, start.model, end.episode) == ("Gehen", "mine", start.episode)
    assert start.start_s == pytest.approx(4, abs=1.5)
