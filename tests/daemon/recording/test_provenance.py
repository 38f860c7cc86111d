import gzip
import json

import pytest
from live_support import private_env

from csid.daemon.recording.provenance import is_simulated
from csid.daemon.report.plot import draw_recording
from support import run_csid, still_bytes


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    run_csid("simulate", "--out", folder / "made.dat", "--scene", "still:3")
    (folder / "other.dat").write_bytes(still_bytes(3))
    return folder


def test_a_simulated_file_says_so_without_its_labels(folder, tmp_path):
    (tmp_path / "copy.dat.gz").write_bytes(gzip.compress((folder / "made.dat").read_bytes()))

    assert is_simulated(tmp_path / "copy.dat.gz")
    assert not is_simulated(folder / "other.dat")


def test_labels_mark_a_file_in_any_letter_case_also_when_packed_or_linked(folder, tmp_path):
    (tmp_path / "Labels.csv").write_bytes((folder / "labels.csv").read_bytes())
    (tmp_path / "made.dat.GZ").write_bytes(gzip.compress(still_bytes(3)))
    (folder / "link").symlink_to(tmp_path / "made.dat.GZ")

    assert is_simulated(tmp_path / "made.dat.GZ")
    assert is_simulated(folder / "link")
    (folder / "link").unlink()
    (tmp_path / "Labels.csv").write_bytes(b"\xff not a table")
    assert not is_simulated(tmp_path / "made.dat.GZ")


def test_the_report_marks_the_recording_and_its_journal(folder, tmp_path):
    run_csid(
        "run", "--source", folder / "made.dat", "--journal", tmp_path, env=private_env(tmp_path)
    )

    result = run_csid("report", folder, tmp_path, "--json", "--out", tmp_path / "page.html")

    rows = map(json.loads, result.stdout.splitlines())
    assert [row["origin"] for row in rows] == ["replay", "simulated", "simulated"]
    assert ">Simulated<" in (tmp_path / "page.html").read_text()


def test_labels_a_folder_up_mark_the_terminal_and_a_saved_replay(tmp_path):
    (tmp_path / "day1").mkdir()
    (tmp_path / "day1/a.dat").write_bytes(still_bytes(3))
    (tmp_path / "labels.csv").write_text("path,label,origin\nday1\\a.dat,still,Simulated\n")

    shown = run_csid("replay", "a.dat", cwd=tmp_path / "day1").stdout
    (tmp_path / "saved.jsonl").write_text(run_csid("replay", tmp_path, "--json").stdout)
    row = json.loads(run_csid("report", tmp_path / "saved.jsonl", "--json").stdout)

    assert "a.dat (simulated)" in shown
    assert row["origin"] == "simulated"


def test_the_plot_is_marked(folder):
    assert "SIMULATED" in draw_recording(str(folder / "made.dat"), []).get_suptitle()
