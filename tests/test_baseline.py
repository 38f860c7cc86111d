import subprocess
import sys

from support import ROOT, still_bytes


def test_the_plain_loop_that_speed_is_measured_against_runs_the_bundled_graphs(tmp_path):
    (tmp_path / "a.dat").write_bytes(still_bytes(3))

    command = [sys.executable, ROOT / "benchmarks/baseline.py", tmp_path / "a.dat"]

    assert int(subprocess.check_output(command)) == 10  # four a second, from 0.5 s on
