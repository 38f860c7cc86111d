import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from gesture_support import control

from csid.daemon.cli import teaching
from csid.daemon.cli.commands.train_gesture import command
from csid.drivers.recordings import load_packets
from csid.drivers.simulator import recording
from csid.drivers.simulator.script import parse_script, perform
from csid.models.store.folders import default_model, load_model, read_card
from csid.models.training.gesture.probe import ProbeRecipe
from support import ROOT, run_csid, still_bytes

ROOM = 0
FIRST_RELEASE = ROOT / "tests/stored/release-0.1.0/gesture"
MOVES = {"挥手": "high_wave", "kick": "forward_kick", "$clap$": "clap"}


def record(folder, trials, moves=MOVES, n_rx=3):
    for label, move in moves.items():
        (folder / label).mkdir(parents=True)
        for trial in trials:
            motion = perform(parse_script(f"still:2,{move},still:2"), np.random.default_rng(trial))
            clip = b"".join(
                recording.simulate_bytes(motion, recording.Link(30, n_rx=n_rx), seed=ROOM)
            )
            (folder / label / f"{trial:02}.dat").write_bytes(clip)
    return folder


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    record(folder / "early", range(8))
    record(folder / "late", range(8, 12))
    (folder / "early" / "kick" / "forgot.dat").write_bytes(still_bytes(4))
    result = run_csid(
        "train", "gesture", folder / "early", "--out", folder / "mine", "--steps", 150
    )
    assert result.returncode == 0, result.stderr
    return folder, result


def test_training_reports_a_held_out_score_and_the_clip_it_left_out(taught):
    _, result = taught

    assert "the last trials of each label" in result.stdout
    assert re.search(r"recall +[\d.]+% \(\d of 6; \d+-\d+%\)", result.stdout)
    assert "single sitting flatter" in result.stdout
    assert "too alike" not in result.stdout
    assert "forgot.dat: no motion was found" in result.stderr


def test_it_finds_later_examples(taught):
    folder, _ = taught

    result = run_csid(
        "eval", folder / "mine", folder / "late", "--json", "--plot", folder / "matrix.png"
    )

    scores = json.loads(result.stdout)
    assert (scores["files"], scores["in_training_set"]) == (12, [])
    assert "csid:" not in result.stderr
    assert scores["exactly_right"] >= 0.75
    assert (folder / "matrix.png").read_bytes().startswith(b"\x89PNG")


def test_eval_says_when_files_were_trained_on(taught):
    folder, _ = taught

    result = run_csid("eval", folder / "mine", folder / "early")

    assert "24 of 25 files were in this model's training set" in result.stderr


def test_the_static_channel_of_an_example_gives_no_event(taught):
    folder, _ = taught
    clips = map(load_packets, sorted((folder / "early").rglob("0*.dat")))

    assert control(load_model(folder / "mine"), clips) == (24, [])


def test_one_antenna_is_taught_from_a_first_release_model_and_twins_are_named(tmp_path):
    moves = {"kick": "forward_kick", "clap": "clap"}
    early = record(tmp_path / "early", range(6), moves, n_rx=1)
    record(early, range(6, 12), {"applause": "clap"}, n_rx=1)
    late, out = (
        record(tmp_path / "late", range(20, 26), {"kick": "forward_kick"}, 1),
        tmp_path / "m",
    )

    result = run_csid(
        "train", "gesture", early, "--out", out, "--steps", 100, "--start-from", FIRST_RELEASE
    )

    assert re.findall(r"(\w+ and \w+) are too alike", result.stdout) == ["applause and clap"]
    assert read_card(out).min_antennas == 1
    assert json.loads(run_csid("eval", out, late, "--json").stdout)["recall"] >= 0.8


def test_corrections_alone_keep_the_gestures_and_stop_the_look_alike(taught, tmp_path):
    folder, _ = taught
    wrong = record(tmp_path / "wrong", range(20, 25), {"other": "side_kick"})
    later = record(tmp_path / "later", range(25, 33), {"other": "side_kick"})
    models = folder / "mine", tmp_path / "corrected"

    result = run_csid("train", "gesture", wrong, "--start-from", models[0], "--out", models[1])

    before, after = (
        json.loads(run_csid("eval", model, later, folder / "late", "--json").stdout)
        for model in models
    )
    assert "clips right now     5 of 5" in result.stdout
    assert read_card(models[1]).labels == read_card(models[0]).labels
    assert after["other_clips_firing"] < before["other_clips_firing"] / 2
    assert after["recall"] >= before["recall"] - 0.1


@pytest.mark.parametrize(
    "start", [[], ["--start-from", "gesture"], ["--start-from", FIRST_RELEASE]]
)
def test_the_bundled_model_takes_a_correction_under_the_right_label(tmp_path, start):
    wrong = record(tmp_path / "wrong", [0], {"Draw_X": "two_hand_wave"})

    run_csid("train", "gesture", wrong, "--out", tmp_path / "m", *start)

    scores = json.loads(run_csid("eval", tmp_path / "m", wrong, "--json").stdout)
    assert read_card(tmp_path / "m").labels == default_model("gesture").card.labels
    assert scores["exactly_right"] == 1


def test_what_cannot_be_started_from_is_named(tmp_path):
    wrong = record(tmp_path / "wrong", [0], {"other": "clap"})
    card = shutil.copytree(FIRST_RELEASE, tmp_path / "old") / "model.json"
    card.write_text(card.read_text().replace("draw_x", "mine"))

    gait, old = (
        run_csid("train", "gesture", wrong, "--out", tmp_path / "m", "--start-from", start)
        for start in ("gait", card.parent)
    )

    assert "it is no gesture model" in gait.stderr
    assert "give the folder of its examples" in old.stderr
    assert not (tmp_path / "m").exists()


def test_too_few_examples_are_named_before_training(tmp_path):
    result = run_csid("train", "gesture", record(tmp_path / "few", [0]), "--out", tmp_path / "m")

    assert result.returncode == 1
    assert "too few examples" in result.stderr
    assert "'kick' has 1" in result.stderr
    assert not (tmp_path / "m").exists()


def test_an_unreadable_file_is_named_before_training(tmp_path):
    (record(tmp_path / "clips", range(4)) / "kick" / "01.dat").write_text("not CSI")

    result = run_csid("train", "gesture", tmp_path / "clips", "--out", tmp_path / "m")

    assert result.returncode == 1
    assert "01.dat is not an Intel 5300" in result.stderr


def test_cross_validation_scores_each_clip_with_a_model_that_has_not_seen_its_person(
    tmp_path, monkeypatch
):
    rows = ["path,label,person"]
    for person, trials in {"ana": range(4), "bo": range(4, 8)}.items():
        record(tmp_path / person, trials, {"kick": "forward_kick"})
        rows += [f"{person}/kick/{trial:02}.dat,kick,{person}" for trial in trials]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    probe = ProbeRecipe(n_kernels=8, n_streams=64, ridge=1, weight=20)
    tiny = replace(teaching.TEACHING, steps=2, n_scenes=1, probe=probe)
    monkeypatch.setattr(teaching, "TEACHING", tiny)
    torch.set_num_threads(1)

    result = CliRunner().invoke(
        command, [str(tmp_path), "--cross-validate", "person", "--json"], catch_exceptions=False
    )

    groups = [json.loads(line) for line in result.stdout.splitlines()]
    assert [
        (it["group"], it["estimates"]["recall"]["of"], it["in_training_set"]) for it in groups
    ] == [
        ("person ana", 4, []),
        ("person bo", 4, []),
        ("all", 8, []),
    ]
