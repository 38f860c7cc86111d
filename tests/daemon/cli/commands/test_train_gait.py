import json

import pytest

from csid.daemon.cli.commands.train_gait import command
from csid.drivers.errors import CsidError
from csid.drivers.simulator.recording import Link, simulate
from csid.models.datasets.labels import fingerprint
from csid.models.store.folders import load_model
from support import run_csid, sense, still_bytes

TINY = ("--scenes", 8, "--samples", 1000)


def test_lab_trains_on_spans_of_its_own_recordings_and_replays_with_the_result(tmp_path):
    session, _ = simulate("slow_walk:6,fog:6,slow_walk:6", Link(200), seed=1)
    (tmp_path / "session.dat").write_bytes(session)
    (tmp_path / "room.dat").write_bytes(still_bytes(14, 20))
    (tmp_path / "labels.csv").write_text(
        "path,label,start_s,end_s\nsession.dat,walk,0,18\nsession.dat,Freeze,6,12\nroom.dat,empty,,\n"
    )
    model = tmp_path / "ward-7"

    trained = run_csid("train", "gait", tmp_path, "--out", model, *TINY, "--tune", "--trials", 1)

    assert trained.returncode == 0, trained.stderr
    assert "learning_rate" in trained.stderr
    card = load_model(model).card
    assert card.simulated_labels == ["fast_walk", "stop", "sit_stand", "other"]
    assert fingerprint(tmp_path / "session.dat") in card.training_files
    assert card.radios == ["Intel 5300"]
    assert card.trained_on[0] == "2 real recordings"
    replayed = run_csid("replay", tmp_path / "room.dat", "--model", model, "--json")
    (event,) = map(json.loads, replayed.stdout.splitlines())
    assert (event["model"], event["label"]) == ("ward-7", "still")


def test_freezes_that_lie_where_nothing_moves_are_refused(tmp_path):
    (tmp_path / "room.dat").write_bytes(still_bytes(6, 20))
    (tmp_path / "labels.csv").write_text("path,label,start_s,end_s\nroom.dat,akinesia,1,5\n")

    with pytest.raises(CsidError, match="no freeze is usable"):
        command.main([*map(str, (tmp_path, "--out", tmp_path / "m", *TINY))])

    assert not (tmp_path / "m").exists()


def test_a_short_training_already_tells_walking_from_gestures_in_new_rooms(tmp_path):
    trained = run_csid("train", "gait", "--out", tmp_path, "--scenes", 30, "--samples", 3000)

    assert trained.returncode == 0, trained.stderr
    model, right = load_model(tmp_path), []
    for seed in range(10):
        for scene, walks in [("still:2,slow_walk:6", True), ("still:2,high_wave,still:2", False)]:
            found = sense(simulate(scene, seed=seed)[0], [model])
            right.append(any(it.label.endswith("walk") for it in found) == walks)
    assert sum(right) >= 16
