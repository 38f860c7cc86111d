import json

import pytest

from support import run_csid


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    for seed in (8, 9):
        scene = "still:3,two_hand_wave,still:3,slow_walk:5,fog:5,slow_walk:3,stop,still:3"
        run_csid("simulate", "--out", folder / f"{seed}.dat", "--scene", scene, "--seed", seed)
    return folder


@pytest.mark.parametrize(("task", "figure"), [("gesture", "recall"), ("gait", "sensitivity")])
def test_either_task_is_scored_by_group_and_says_what_is_simulated(scenes, task, figure):
    result = run_csid("eval", task, scenes, "--by", "person", "--json")

    *people, everyone = map(json.loads, result.stdout.splitlines())
    assert sum(group["files"] for group in people) == everyone["simulated_files"] == 2
    assert everyone[figure] > 0.3
    assert sum(rate["hours"] for rate in everyone["false_events"].values()) > 0
