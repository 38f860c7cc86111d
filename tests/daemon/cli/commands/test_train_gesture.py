import json

import numpy as np
import pytest

from csid.drivers.recordings import load_packets
from csid.drivers.simulator import recording
from csid.drivers.simulator.script import parse_script, perform
from csid.models.store.folders import load_model
from support import frozen, run_csid, sense, still_bytes

ROOM = 0
MOVES = {"挥手": "high_wave", "kick": "forward_kick", "$clap$": "clap"}


def record(folder, trials):
    for label, move in MOVES.items():
        (folder / label).mkdir(parents=True)
        for trial in trials:
            motion = perform(parse_script(f"still:2,{move},still:2"), np.random.default_rng(trial))
            clip = b"".join(recording.simulate_bytes(motion, recording.Link(30), seed=ROOM))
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
    assert "recall" in result.stdout
    assert "forgot.dat: no motion was found" in result.stderr


def test_it_finds_later_examples(taught):
    folder, _ = taught

    result = run_csid(
        "eval", folder / "mine", folder / "late", "--json", "--plot", folder / "matrix.png"
    )

    scores = json.loads(result.stdout)
    assert (scores["files"], scores["in_training_set"], result.stderr.strip()) == (12, [], "")
    assert scores["exactly_right"] >= 0.75
    assert (folder / "matrix.png").read_bytes().startswith(b"\x89PNG")


def test_eval_says_when_files_were_trained_on(taught):
    folder, _ = taught

    result = run_csid("eval", folder / "mine", folder / "early")

    assert "24 of 25 files were in this model's training set" in result.stderr


def test_a_clip_frozen_to_its_mean_channel_gives_no_event(taught):
    folder, _ = taught
    model, clips = [load_model(folder / "mine")], list((folder / "early").rglob("0*.dat"))

    assert len(clips) == 24
    assert not [clip for clip in clips if sense(frozen(load_packets(clip)), model)]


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
    assert "01.dat is not an Intel 5300 CSI recording" in result.stderr
