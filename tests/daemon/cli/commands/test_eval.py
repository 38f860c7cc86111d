import csv
import json
import re
from itertools import zip_longest

import pytest
from live_support import stand_in_gait
from radio_support import OTHER_MAC, esp32_lines

from csid.daemon import replay
from support import run_csid, still_bytes


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    for seed in (8, 9):
        scene = "still:3,two_hand_wave,still:3,slow_walk:5,fog:5,slow_walk:3,stop,still:3"
        run_csid("simulate", "--out", folder / f"{seed}.dat", "--scene", scene, "--seed", seed)
    return folder


@pytest.mark.parametrize(
    ("task", "figure"), [("gesture", "recall"), ("gait", "sensitivity"), ("motion", "recall")]
)
def test_each_task_is_scored_by_group_and_says_what_is_simulated(scenes, task, figure):
    result = run_csid("eval", task, scenes, "--by", "person", "--json")

    *people, everyone = map(json.loads, result.stdout.splitlines())
    assert sum(group["files"] for group in people) == everyone["simulated_files"] == 2
    assert figure in everyone
    assert sum(rate["hours"] for rate in everyone["false_events"].values()) > 0


def test_a_model_that_takes_all_motion_for_a_freeze_finds_the_freezes(scenes, tmp_path):
    result = run_csid("eval", stand_in_gait(tmp_path / "model"), scenes, "--json")

    assert json.loads(result.stdout.splitlines()[-1])["sensitivity"] > 0.3


def test_time_that_was_not_watched_is_said_and_is_not_counted_as_still(tmp_path):
    (tmp_path / "still").mkdir()
    (tmp_path / "still/good.dat").write_bytes(still_bytes(10))
    (tmp_path / "still/slow.dat").write_bytes(still_bytes(20.25, rate_hz=4))

    row = json.loads(run_csid("eval", "motion", tmp_path, "--json").stdout)

    assert row["unwatched_s"] == {"too slow": pytest.approx(20, abs=0.1)}
    assert 3600 * row["false_events"]["quiet"]["hours"] == pytest.approx(10, abs=0.5)
    assert "20.0 s of 30.0: too slow" in run_csid("eval", "motion", tmp_path).stdout


def test_damaged_time_is_said_as_replay_says_it(tmp_path):
    data = bytearray(still_bytes(10))
    data[215 * 10 + 2 :: 215 * 5] = bytes(198)
    (tmp_path / "still").mkdir()
    (tmp_path / "still/a.dat").write_bytes(data)

    said = [run_csid(*args, tmp_path) for args in (["eval", "motion"], ["replay"])]

    sentence = re.search("could not watch for about .* of the file", said[1].stderr)[0]
    assert f"{sentence}s: damaged" in said[0].stdout


def test_each_verdict_is_a_row_and_the_classes_add_up_to_them(scenes, tmp_path):
    table = tmp_path / "verdicts.csv"

    result = run_csid("eval", "motion", scenes, "--json", "--csv", table, "--map", "stop=+1")

    with table.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    scores = json.loads(result.stdout.splitlines()[-1])
    assert len(rows) == len((scenes / "labels.csv").read_text().splitlines()) - 1
    assert "'+1" in {row["label"] for row in rows}
    for name in ("motion", "still"):
        right = [row["right"] == "true" for row in rows if row["expected"] == name]
        recall = scores["classes"][name]["recall"]
        assert (recall["count"], recall["of"]) == (sum(right), len(right))
        assert recall["interval"][0] < recall["value"] <= recall["interval"][1]
    assert scores["static_channel_control"]["random"]["of"] == len(rows)


def test_eval_and_replay_follow_the_sender_that_is_named(tmp_path):
    (tmp_path / "walk").mkdir()
    lines = esp32_lines(12), esp32_lines(8, moving_s=3, mac=OTHER_MAC, start_us=5000)
    mixed = (line for pair in zip_longest(*lines, fillvalue=b"") for line in pair)
    (tmp_path / "walk/a.csv").write_bytes(b"".join(mixed))
    config = tmp_path / "config.yaml"
    config.write_text(f"sources:\n- {{name: hall, address: '-', sender: '{OTHER_MAC}'}}\n")

    busiest, named = (
        json.loads(run_csid("eval", "motion", tmp_path, "--json", *more).stdout)
        for more in ([], ["--config", config, "--source", "hall"])
    )

    assert (busiest["recall"], named["recall"]) == (0, 1)
    assert "motion.start" in [it.topic for it in replay(tmp_path / "walk", sender=OTHER_MAC)]


def test_a_recording_in_place_of_a_table_is_called_one(scenes):
    assert "8.dat is a recording" in run_csid("eval", "gait", scenes / "8.dat").stderr
