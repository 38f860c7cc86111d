import json
import subprocess
import sys

import pytest
from live_support import Daemon, private_env, running, sending

from csid.daemon.cli import COMMANDS
from support import CSID, run_csid, still_bytes


def test_help_lists_every_command_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", CSID, "--help"]

    result = subprocess.run(command, capture_output=True, text=True, check=True)

    assert all(f"  {name} " in result.stdout for name in COMMANDS)
    assert not [name for name in ("numpy", "pydantic", "zmq", "rich") if name in result.stderr]


@pytest.mark.parametrize(
    ("args", "status"),
    [(["nonsense"], 2), (["replay"], 2), (["listen", "gestures"], 2), (["inspect", "missing"], 1)],
)
def test_a_mistake_gets_one_line(args, status):
    result = run_csid(*args)

    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)


def test_onnxruntime_is_kept_from_its_telemetry(tmp_path):
    (path := tmp_path / "still.dat").write_bytes(still_bytes(1))

    result = run_csid("replay", path, env={"HOME": str(tmp_path)})

    assert result.returncode == 0
    assert list(tmp_path.iterdir()) == [path]  # it would have stored a device id


def test_listen_finds_a_daemon_that_starts_later_and_prints_its_topics_only(tmp_path):
    options = {"env": private_env(tmp_path), "stdout": subprocess.PIPE}
    with (
        running(CSID, "listen", "status", "fog.end", "--json", **options) as as_json,
        running(CSID, "listen", text=True, **options) as readable,
        Daemon(tmp_path) as daemon,
    ):
        assert json.loads(as_json.stdout.readline())["topic"] == "status"
        assert "room: waiting" in readable.stdout.readline()
        with sending(daemon.port):
            assert any("fog.start" in line for line in readable.stdout)

        topics = (json.loads(line)["topic"] for line in as_json.stdout)
        assert next(topic for topic in topics if topic != "status") == "fog.end"


def test_inspect_gives_a_row_for_each_good_file_and_names_the_bad(tmp_path):
    after_a_gap = still_bytes(1, start_us=4_000_000, n_tx=2, count=range(211, 311))
    (tmp_path / "a.dat").write_bytes(b"no CSI here")
    (tmp_path / "b.dat").write_bytes(still_bytes(2) + after_a_gap + after_a_gap[:50])

    result, table = run_csid("inspect", tmp_path, "--json"), run_csid("inspect", tmp_path / "b.dat")

    assert result.returncode == 1
    assert "a.dat is not an Intel 5300" in result.stderr
    assert json.loads(result.stdout) == {
        "path": str(tmp_path / "b.dat"),
        "radio": "Intel 5300",
        "records": 300,
        "senders": {},
        "sender": None,
        "packets": 300,
        "rejected": 1,
        "other_records": 0,
        "lost": 10,
        "duration_s": 4.99,
        "rate_hz": 59.92,
        "antennas": ["3x1", "3x2"],
        "bandwidth_mhz": [20],
        "rss_dbm": [-34, -34, -34],
        "gaps": 1,
        "longest_gap_s": 2.01,
        "clock_steps": 0,
        "clock_dead": False,
    }
    assert table.stdout.splitlines()[1].split()[:4] == ["300", "1", "4.99", "59.9"]
