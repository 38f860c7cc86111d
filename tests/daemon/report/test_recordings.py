from datetime import timedelta

import pytest
from journal_support import at
from live_support import SECOND, scene, stand_in_gait

from csid.daemon import replay
from csid.daemon.recording.sidecar import Anchor, Sidecar
from support import run_csid, still_bytes


@pytest.fixture
def model(tmp_path):
    return "--model", stand_in_gait(tmp_path / "model")


@pytest.fixture
def walk(tmp_path):
    (tmp_path / "walk.dat").write_bytes(scene("still:3,fast_walk:4,still:6"))
    return tmp_path / "walk.dat"


def test_a_recording_has_the_freezes_that_replay_finds(walk, model, report):
    (end,) = [event for event in replay(walk, models=model[1]) if event.topic == "fog.end"]

    (row,) = report(walk, *model)

    assert (row["origin"], row["episodes"], row["missing_s"]) == ("simulated", 1, 0)
    assert row["frozen_s"] == pytest.approx(end.end_s - end.start_s)


def test_a_gap_and_a_slow_link_are_missing_time_and_not_stillness(tmp_path, model, report):
    (tmp_path / "room.dat").write_bytes(
        still_bytes(10) + still_bytes(10, start_us=40e6) + still_bytes(20, 5, start_us=50e6)
    )

    (row,) = report(tmp_path / "room.dat", *model)

    assert row["no_signal_s"] == pytest.approx(30, abs=0.02)
    assert row["model_off_s"] == pytest.approx(20, abs=2.5)
    assert row["activity_s"] == {"still": pytest.approx(20, abs=2.5)}
    assert row["percent_frozen"] is None


def test_dated_recordings_of_one_source_are_one_timeline(tmp_path, model, report):
    for name, minutes in (("a.dat", 0), ("b.dat", 1)):
        (tmp_path / name).write_bytes(still_bytes(10))
        anchor = Anchor(stream_s=0, time=at("14 12:00:00") + timedelta(minutes=minutes))
        Sidecar(source="lab", anchors=[anchor]).save_beside(tmp_path / name)
    (tmp_path / "trials.csv").write_text("path,start,end\nb.dat,2,6\n,12:00:05,12:00:15\n")

    (row,) = report(tmp_path, *model)
    trials = report(tmp_path, *model, "--spans", tmp_path / "trials.csv", of="trial")

    assert (row["source"], row["start"]) == ("lab", "2027-01-14T12:00:00+01:00")
    assert row["not_running_s"] == pytest.approx(50, abs=0.02)
    assert [(trial["start"][11:19], round(trial["missing_s"])) for trial in trials] == [
        ("12:01:02", 0),
        ("12:00:05", 5),
    ]


@pytest.mark.parametrize("dated", [False, True])
def test_files_that_follow_each_other_are_one_stream(walk, tmp_path, model, report, dated):
    (folder := tmp_path / "rotated").mkdir()
    for number, (start_s, end_s) in enumerate([(0, 3), (3, 5), (5, 14)], 1):
        path = folder / (f"{number}.dat" if dated else f"20270114T110000Z-{number:04}.dat")
        path.write_bytes(walk.read_bytes()[start_s * SECOND : end_s * SECOND])
        anchor = Anchor(stream_s=0, time=at("14 12:00:00") + timedelta(seconds=start_s))
        Sidecar(source="lab", anchors=[anchor] * dated).save_beside(path)
    (tmp_path / "trials.csv").write_text(f"path,start_s,end_s\n{path.name},0.5,1.5\n")
    same = ("episodes", "frozen_s", "watched_s", "missing_s", "activity_s")

    (row,), (whole,) = report(folder, *model), report(walk, *model)
    (trial,) = report(folder, *model, "--spans", tmp_path / "trials.csv", of="trial")

    assert [*map(row.get, same)] == [*map(whole.get, same)]
    assert (row["episodes"], trial["percent_frozen"]) == (1, 100)
    assert trial["start"] == (
        "2027-01-14T12:00:05.500000+01:00" if dated else pytest.approx(5.5, abs=0.01)
    )


def test_on_another_radio_motion_is_reported_and_freezes_are_not_watched(data, report):
    (row,) = report(min((data / "esp32/moving").iterdir()))

    assert (row["episodes"], row["percent_frozen"], row["accuracy"]) == (None, None, [])
    assert [it["cause"] for it in row["gaps"]] == ["not measured on this radio"]
    assert row["moving_s"] > 0.8 * row["motion_watched_s"] > 5


def test_a_first_release_model_is_not_measured(walk, tmp_path, model, report):
    (row,) = report(walk, *model, "--out", tmp_path / "page.html")

    assert row["accuracy"] == [{"model": "stand-in", "measured": None}]
    assert "stand-in are <b>not measured" in (tmp_path / "page.html").read_text()


def test_trials_are_marked_in_seconds_or_as_whole_recordings(walk, tmp_path, model, report):
    table = "path,trial,start_s,end_s\nwalk.dat,rest,0.5,2\nwalk.dat,mid,5,6\nwalk.dat,all,,\n"
    (tmp_path / "trials.csv").write_text(table)

    rest, middle, whole = report(walk, *model, "--spans", tmp_path / "trials.csv", of="trial")

    assert (rest["percent_frozen"], middle["percent_frozen"]) == (0, 100)
    assert whole["percent_frozen"] == pytest.approx(100 * whole["frozen_s"] / whole["end"], 1e-3)


def test_a_bad_recording_is_named_and_the_others_are_reported(walk, tmp_path, model):
    (tmp_path / "empty.dat").touch()

    result = run_csid("report", tmp_path, *model, "--out", tmp_path / "page.html")

    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    page = (tmp_path / "page.html").read_text()
    assert "empty.dat is empty" in page
    assert str(walk) in page
