"""Inputs past a limit are refused, in little memory."""

import lzma
import resource

import pytest

from csid.drivers.errors import CsidError
from csid.drivers.recordings import load_packets
from support import run_csid, still_bytes


def run_in_2_gb(*args):
    return run_csid(
        *args, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30,) * 2)
    )


def sparse(path):
    with path.open("wb") as file:
        file.truncate(3 << 30)
    return path


@pytest.mark.parametrize("filler", [b"0", b"\n", b",", b"1,2\n"])
def test_a_compression_bomb_is_no_motion_file(tmp_path, filler):
    (bomb := tmp_path / "a.csv.xz").write_bytes(lzma.compress(filler * (4 << 20), preset=0) * 1000)

    result = run_in_2_gb("simulate", "--out", tmp_path / "a.dat", "--motion", bomb)

    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "over the limit" in result.stderr


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("2027-01-01.jsonl", "report 2027-01-01.jsonl --json"),
        ("a.dat.json", "replay a.dat"),
        ("labels.csv", "eval gait ."),
        ("labels.csv", "simulate --out b.dat"),
    ],
)
def test_a_huge_file_is_refused(tmp_path, monkeypatch, name, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.dat").write_bytes(still_bytes(1))
    sparse(tmp_path / name)

    result = run_in_2_gb(*command.split())

    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "over the limit" in result.stderr


def test_a_journal_of_empty_lines_is_refused(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b"\n" * (20 << 20))

    assert "is no journal" in run_csid("report", tmp_path, "--json").stderr


def test_a_recording_is_loaded_only_up_to_a_limit(tmp_path):
    (tmp_path / "a.dat").write_bytes(still_bytes(2))

    with pytest.raises(CsidError, match="limit of 0 MiB"):
        load_packets(tmp_path / "a.dat", max_bytes=100_000)
