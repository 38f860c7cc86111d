"""No command destroys a file, leaves half of one, or opens one to other users."""

import io
import os
import stat
import subprocess

import pytest
from click.testing import CliRunner
from live_support import namespace, private_env
from PIL import Image

from csid.daemon.cli import csid
from csid.drivers.errors import UsageError
from support import CSID, run_csid, still_bytes

WRITERS = [
    "inspect ../room/still/a.dat --plot made.png",
    "inspect ../room/still/a.dat --plot made.pdf",
    "inspect ../room/still/a.dat --plot made.svg",
    "eval gait ../room --plot made.jpg",
    "report ../room --out made.html --csv made.csv",
    "simulate --out made/a.dat --scene still:2",
]


def photo(kind):
    Image.new("RGB", (9, 9)).save(packed := io.BytesIO(), kind)
    return packed.getvalue()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "room/still").mkdir(parents=True)
    (tmp_path / "room/still/a.dat").write_bytes(still_bytes(2))
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    return tmp_path / "out"


def invoke(command):
    return CliRunner().invoke(csid, command.split(), catch_exceptions=False)


def modes(folder):
    return {stat.S_IMODE(path.stat().st_mode) for path in folder.rglob("*")}


@pytest.mark.parametrize("command", WRITERS)
def test_a_command_replaces_its_own_output_and_closes_it_to_other_users(folder, command):
    assert invoke(command).exit_code == 0
    first = modes(folder)
    for path in folder.rglob("*.*"):
        path.chmod(0o666)

    assert invoke(command).exit_code == 0
    assert first - {0o750} == modes(folder) - {0o750} == {0o640}


def test_recordings_are_closed_to_other_users(folder, tmp_path):
    command = ("record", "made/today", "--source", "../room/still/a.dat")
    run_csid(*command, umask=0o022, env=private_env(tmp_path))

    assert modes(folder) == {0o750, 0o640}


@pytest.mark.parametrize(
    ("command", "content"),
    [
        ("report ../room --csv labels.csv", b"path,label\na.dat,walk\n"),
        ("report ../room --csv trials.csv", b"trial,start_s,end_s\nturn,1,2\n"),
        ("report ../room --out B.DAT", still_bytes(1)),
        ("report ../room --out notes.html", b"<!doctype html><title>Notes</title>"),
        ("inspect ../room/still/a.dat --plot a.png", still_bytes(1)),
        ("inspect ../room/still/a.dat --plot photo.png", photo("png")),
        ("eval gait ../room --plot photo.jpg", photo("jpeg")),
        ("simulate --out notes.txt", b"precious"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_not_replaced(folder, command, content):
    (path := folder / command.split()[-1]).write_bytes(content)

    with pytest.raises(UsageError, match=f"would overwrite {path.name}"):
        invoke(command)

    assert {it: it.read_bytes() for it in folder.iterdir()} == {path: content}


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_another_name(folder, link):
    link(folder / "../room/still/a.dat", "page.html")

    with pytest.raises(UsageError, match="is an input"):
        invoke("report ../room --out page.html")


@pytest.mark.usefixtures("folder")
def test_standard_output_can_be_named_as_a_file():
    assert "origin,source,episode" in run_csid("report", "../room", "--csv", "/dev/stdout").stdout


@pytest.mark.parametrize("command", [*WRITERS[3:], "keys made"])
def test_a_full_disk_leaves_nothing_half_written(folder, command):
    script = f"mount -t tmpfs -o size=4k none {folder}; cd {folder}; {CSID} {command}; find -type f"

    result = subprocess.run(
        [*namespace("--mount"), "sh", "-c", script], capture_output=True, text=True, check=False
    )

    assert "No space left" in result.stderr
    assert "Traceback" not in result.stderr
    assert "./" not in result.stdout
