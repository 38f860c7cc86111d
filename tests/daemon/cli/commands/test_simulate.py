import csv
import signal
from functools import partial

import pytest
from click.testing import CliRunner
from live_support import eventually, running

from csid.daemon.cli.commands.simulate import command
from csid.daemon.recording.examples import Examples, Prompt
from csid.drivers.errors import CsidError, UsageError
from csid.drivers.recordings import load_packets
from support import CSID, run_csid, still_bytes


def simulate(*args):
    CliRunner().invoke(command, list(map(str, args)), catch_exceptions=False)


def labels_in(folder):
    return list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))


def test_default_scene_is_a_recording_with_every_activity_labelled(tmp_path):
    result = run_csid("simulate", "--out", tmp_path / "new" / "a.dat", "--rate", 20)

    labels, packets = labels_in(tmp_path / "new"), load_packets(tmp_path / "new" / "a.dat")
    assert (result.returncode, result.stdout) == (0, "")
    assert {row["label"] for row in labels} >= {"slow_walk", "fast_walk", "stop", "sit_down", "fog"}
    assert {(row["path"], row["origin"]) for row in labels} == {("a.dat", "simulated")}
    assert packets.time_s[-1] == pytest.approx(float(labels[-1]["end_s"]), abs=0.2)


def test_labels_of_a_folder_add_up_and_a_repeat_replaces_its_own(tmp_path):
    for name, scene in [("a.dat", "clap"), ("b.dat", "still:1"), ("a.dat", "fog:1")]:
        simulate("--out", tmp_path / name, "--scene", scene)

    rows = [(row["path"], row["label"]) for row in labels_in(tmp_path)]
    assert rows == [("b.dat", "still"), ("a.dat", "fog")]


def test_motion_file_sets_the_times_and_the_person(tmp_path, data):
    motion = data / "fog-motion" / "oday_p06_40.csv.xz"
    background = data / "hu-quiet" / "sitting" / "p2_bedroom_001.dat"

    simulate("--out", tmp_path / "a.dat", "--motion", motion, "--background", background)

    (freeze,) = [row for row in labels_in(tmp_path) if row["label"] == "fog"]
    assert freeze["person"] == "oday_p06"
    assert float(freeze["start_s"]) == pytest.approx(33.8, abs=0.1)
    assert load_packets(tmp_path / "a.dat").time_s[-1] == pytest.approx(59.7, abs=0.2)


@pytest.mark.parametrize("name", ["a.dat", "labels.csv"])
def test_what_the_simulator_did_not_write_is_never_overwritten(tmp_path, name):
    content = still_bytes(1) if name == "a.dat" else b"path,label\nmine.dat,walk\n"
    (tmp_path / name).write_bytes(content)

    with pytest.raises(CsidError, match=name):
        simulate("--out", tmp_path / "a.dat")

    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: content}


@pytest.mark.parametrize("origin", ["real", "simulated"])
def test_a_real_recording_stays_whatever_its_row_says(tmp_path, origin):
    simulate("--out", tmp_path / "a.dat", "--scene", "still:1")
    (tmp_path / "a.dat").write_bytes(still_bytes(3))
    table = tmp_path / "labels.csv"
    table.write_text(table.read_text().replace(",simulated\n", f",{origin}\n"))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    with pytest.raises(UsageError, match=r"a\.dat"):
        simulate("--out", tmp_path / "a.dat")

    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_background_is_not_replaced_even_if_it_is_simulated(tmp_path):
    simulate("--out", tmp_path / "a.dat", "--scene", "still:3")

    with pytest.raises(UsageError, match="is an input"):
        simulate("--out", tmp_path / "a.dat", "--background", tmp_path / "a.dat")


def test_simulations_and_recorded_examples_share_a_table(tmp_path):
    Examples(tmp_path, "p1", "room").save(Prompt("wave", 1), b"first")
    simulate("--out", tmp_path / "a.dat", "--scene", "clap")
    Examples(tmp_path, "p1", "room").save(Prompt("wave", 2), b"second")

    assert [(row["label"], row["origin"]) for row in labels_in(tmp_path)] == [
        ("wave", ""),
        ("clap", "simulated"),
        ("wave", ""),
    ]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_simulation_leaves_the_old_one(tmp_path, number):
    simulate("--out", tmp_path / "a.dat", "--scene", "still:1")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    command = [CSID, "simulate", "--out", tmp_path / "a.dat", "--duration", 300, "--rate", 2000]
    unignored = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # as a background job has it
    with running(*command, preexec_fn=unignored) as process:
        eventually(lambda: any(draft.stat().st_size for draft in tmp_path.glob(".*")))
        process.send_signal(number)
        assert process.wait() == 130

    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--scene", "dance"], "no action 'dance'"),
        (["--scene", "clap", "--duration", 5], "exclude each other"),
        (["--background", __file__, "--rate", 50], "exclude each other"),
        (["--rate", "nan"], "must be numbers"),
    ],
)
def test_bad_usage_is_named(tmp_path, args, cause):
    with pytest.raises(UsageError, match=cause):
        simulate("--out", tmp_path / "a.dat", *args)
