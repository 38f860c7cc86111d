import gzip
import os
import subprocess

import numpy as np
import pytest
from click.testing import CliRunner
from live_support import scene
from scipy.io import loadmat

from csid.daemon import preprocess, read_csi, replay
from csid.daemon.cli.commands.export import command
from csid.drivers.errors import CsidError
from support import CSID, still_bytes


def export(*args):
    return CliRunner().invoke(command, [*map(str, args)], catch_exceptions=False)


@pytest.fixture
def walk(tmp_path):
    (path := tmp_path / "visit/ana/walk.dat").parent.mkdir(parents=True)
    path.write_bytes(scene("still:3,fast_walk:4,still:4"))
    table = "path,label,person,start_s,end_s\nana/walk.dat,冻结,ana,4,5\nana/walk.dat,go,ana,3,7\n"
    (tmp_path / "visit/labels.csv").write_text(table, encoding="utf-8")
    return path


def test_both_formats_hold_what_the_python_calls_give(walk, tmp_path):
    for name in ("a.npz", "a.mat", "a.npz"):  # an export replaces an export
        assert export(walk, "--out", tmp_path / name).exit_code == 0

    arrays, matlab = read_csi(walk), loadmat(tmp_path / "a.mat", squeeze_me=True)
    with np.load(tmp_path / "a.npz") as file:
        saved = dict(file)
    np.testing.assert_array_equal(saved["csi"], arrays.csi)
    for name, values in vars(preprocess(arrays)).items():
        np.testing.assert_allclose(saved[name], values, atol=0.1, err_msg=name)
    assert [*zip(saved["event_topic"], saved["event_start_s"], strict=True)] == [
        (it.topic, it.start_s) for it in replay(walk)
    ]
    at = saved["frame_s"].searchsorted([2, 3.5, 4.5, 6, 9])
    assert saved["frame_label"][at].tolist() == ["", "go", "冻结", "go", ""]
    assert (saved["person"], saved["label_end_s"].tolist()) == ("ana", [7, 5])
    for name in ("csi", "clean_csi", "time_s", "doppler_db", "label", "event_end_s", "radio"):
        np.testing.assert_array_equal(matlab[name], saved[name].squeeze(), err_msg=name)
    assert not (tmp_path / "a.mat").stat().st_mode & 0o007


def test_a_folder_gives_a_file_for_each_recording_and_a_bad_one_costs_only_itself(tmp_path):
    files = {"wave/a.dat": still_bytes(1), "wave/a.dat.gz": gzip.compress(still_bytes(0.1))}
    for name, content in (files | {"push/bad.dat": b"no", "push/b.dat": still_bytes(3, 4)}).items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(content)

    result = export(tmp_path / "in", "--out", tmp_path / "out", "--format", "mat")

    written = [os.path.relpath(it, tmp_path / "out") for it in result.stdout.splitlines()]
    assert written == ["push/b.mat", "wave/a.dat.mat", "wave/a.dat.gz.mat"]
    assert (result.exit_code, "bad.dat is not" in result.stderr) == (1, True)
    slow = loadmat(tmp_path / "out/push/b.mat", squeeze_me=True)
    assert (slow["label"], np.isnan(slow["label_start_s"])) == ("push", True)
    assert "too slow" in str(slow["unwatched"])


@pytest.mark.parametrize(("name", "message"), [("a.csv", "end its name"), ("own.npz", "overwrite")])
def test_other_files_are_neither_written_nor_replaced(walk, tmp_path, name, message):
    np.savez(tmp_path / "own.npz", results=[1])

    with pytest.raises(CsidError, match=message):
        export(walk, "--out", tmp_path / name)


def test_an_export_is_finished_though_nobody_reads_its_output(tmp_path):
    (tmp_path / "in").mkdir()
    for name in "ab":
        (tmp_path / f"in/{name}.dat").write_bytes(still_bytes(2))
    command = [CSID, "export", tmp_path / "in", "--out", tmp_path / "out"]

    with subprocess.Popen(command, stdout=subprocess.PIPE) as export:
        export.stdout.close()

    assert len([*(tmp_path / "out").iterdir()]) == 2
