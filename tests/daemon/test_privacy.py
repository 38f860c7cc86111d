import stat

import pytest
from live_support import private_env

from support import run_csid, still_bytes


@pytest.mark.parametrize(
    "command",
    [
        "record made --source ../room.dat",
        "inspect ../room.dat --plot made.png",
        "report ../room.dat --out made.html --csv made.csv",
    ],
)
def test_what_is_saved_of_a_person_is_closed_to_other_users(tmp_path, command):
    (tmp_path / "room.dat").write_bytes(still_bytes(2))
    (folder := tmp_path / "out").mkdir()

    run_csid(*command.split(), cwd=folder, umask=0o022, env=private_env(tmp_path))

    modes = {stat.S_IMODE(path.stat().st_mode) for path in folder.rglob("*")}
    assert modes - {0o750} == {0o640}
