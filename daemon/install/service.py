"""Sets up the systemd service from the files in `systemd/`, which the wheel carries."""

import os
import pwd
import re
import stat
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from ...drivers.errors import CsidError, UsageError
from ...drivers.outputs import FileKind, write_output

_TEMPLATES: Final = Path(__file__).with_name("templates")
_PLAIN_COMMAND: Final = "/usr/bin/env csid"
_HOMES: Final = ("/home", "/root", "/run/user")
_SYSTEM_FILE: Final = FileKind("one of csid's", lambda head: b"csid" in head)
_PRIVATE: Final = ("/tmp", "/var/tmp")  # the service has its own


def install(root: Path, program: Path, user: str | None) -> Iterator[str]:
    """Install under `root`, telling each step. Only a real installation is started."""
    os.umask(0o022)  # the service's user must be able to read its config
    real = root == Path("/")
    parts = [program, Path(sys.executable).resolve(), Path(__file__).resolve()]
    _check(real)
    user_id = _user_id(root, user) if user else None
    if user and user_id is None and real:
        raise UsageError(f"there is no user {user}: check --user")
    for why in filter(None, map(out_of_reach, parts)):
        advice = f"{why}: install csid in a virtual environment under /opt"
        if real:
            raise CsidError(advice)
        yield f"warning: {advice}"
        break

    yield _write(root / "etc/systemd/system/csid.service", unit_text(program, parts))
    yield _write(root / "etc/sysusers.d/csid.conf", _template("csid.sysusers"))
    yield _write(root / "etc/tmpfiles.d/csid.conf", _template("csid.tmpfiles"))
    yield _write(root / "etc/csid/config.yaml", _template("config.yaml"), keep=True)
    # The stock driver of older kernels refuses to load with an option that it does not know.
    options = root / "etc/modprobe.d/csid.conf"
    if real and "connector_log" not in _run("modinfo", "--parameters", "iwlwifi", check=False):
        yield f"left out {options}: the CSI Tool's driver is not installed; run this again after it"
    else:
        yield _write(options, _template("csid.modprobe"), keep=True)

    where = [] if real else [f"--root={root}"]
    _run("systemd-sysusers", *where, str(root / "etc/sysusers.d/csid.conf"))
    _run("systemd-tmpfiles", *where, "--create", str(root / "etc/tmpfiles.d/csid.conf"))
    if user and user_id is not None:
        # Not through sysusers.d, which takes no name with a dot.
        _run("usermod", *where, "--append", "--groups", "csid", "--", user)
        for folder in ("models", "keys"):
            os.chown(root / "etc/csid" / folder, user_id, -1)
        yield f"{user} is in the group csid: log in again, then try `csid doctor` and `csid listen`"
    elif user:
        yield f"warning: {root} has no user {user}: add the user, and run this again"
    if real:
        _run("systemctl", "daemon-reload")
    _run("systemctl", *where, "enable", "csid.service")
    if real:
        _run("systemctl", "reset-failed", "csid.service", check=False)  # its limit of starts too
        _run("systemctl", "restart", "csid.service")
        yield "started csid.service"


def unit_text(program: Path, parts: list[Path]) -> str:
    """The unit, made to run `program`, whose `parts` it must be able to read."""
    escaped = re.sub(r'(["\\])', r"\\\1", str(program)).replace("%", "%%")
    unit = _template("csid.service").replace(_PLAIN_COMMAND, f'"{escaped}"')
    if any(part.is_relative_to(home) for part in parts for home in _HOMES):
        unit = unit.replace("ProtectHome=yes", "ProtectHome=read-only")
    return unit


def out_of_reach(path: Path) -> str | None:
    """Why the service's user could not read a file, if it could not."""
    if any(path.is_relative_to(folder) for folder in _PRIVATE):
        return f"the service cannot see {path}"
    needs = [(path, stat.S_IROTH), *((folder, stat.S_IXOTH) for folder in path.parents)]
    closed = [place for place, bit in needs if not place.stat().st_mode & bit]
    return f"the service's user cannot open {closed[-1]}" if closed else None


def _check(real: bool) -> None:
    if os.geteuid():
        raise CsidError("installing the service needs root: run it with sudo")
    if real and not Path("/run/systemd/system").is_dir():
        raise CsidError("this machine is not running systemd: start `csid run` some other way")


def _user_id(root: Path, user: str) -> int | None:
    if root == Path("/"):
        try:
            return pwd.getpwnam(user).pw_uid
        except KeyError:
            return None
    accounts = root / "etc/passwd"
    lines = accounts.read_text("utf-8").splitlines() if accounts.exists() else []
    return next((int(line.split(":")[2]) for line in lines if line.startswith(f"{user}:")), None)


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")


def _write(path: Path, text: str, *, keep: bool = False) -> str:
    if keep and path.exists():
        return f"kept {path}"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_output(path, _SYSTEM_FILE, text.encode(), 0o644)
    return f"wrote {path}"


def _run(*command: str, check: bool = True) -> str:
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError as error:
        if check:
            raise CsidError(f"{command[0]} is missing: the service needs systemd") from error
        return ""
    if check and result.returncode:
        raise CsidError(f"`{' '.join(command)}` failed: {' '.join(result.stderr.split())}")
    return result.stdout
