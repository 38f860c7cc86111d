import subprocess
import sys

import pytest

from support import still_bytes


@pytest.mark.parametrize(
    ("missing", "command"),
    [
        ("aiohttp", "view --no-open --port 0"),
        ("jinja2", "report room.dat --out page.html"),
        ("matplotlib", "inspect room.dat --plot plot.png"),
    ],
)
def test_a_missing_view_extra_is_named_in_one_line(tmp_path, missing, command):
    (tmp_path / "room.dat").write_bytes(still_bytes(1))
    program = f"import sys; sys.modules['{missing}'] = None; import csid.daemon.cli as c; c.main()"

    result = subprocess.run(
        [sys.executable, "-c", program, *command.split()],
        cwd=tmp_path, capture_output=True, text=True, check=False,
    )  # fmt: skip

    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert f"{missing} is not installed" in result.stderr
    assert "[view]" in result.stderr
