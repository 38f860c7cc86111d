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

from ..drivers.errors import CsidError
from .errors import UsageError

_TEMPLATES: Final = Path(__file__).with_name("templates")
_PLAIN_COMMAND: Final = "/usr/bin/env csid"
_HOMES: Final = ("/home", "/root", "/run/user")
_PRIVATE: Final = ("/tmp", "/var/tmp")  # the service has its own


def install(root: Path, program: Path, user: str | None) -> Iterator[str]:
    """Install under `root`, telling each step. Only a real installation is started."""
    real = root == Path("/")
    parts = [program, Path(sys.executable).resolve(), Path(__file__).resolve()]
    _check(real, user)
    for why in filter(None, map(out_of_reach, parts)):
        advice = f"{why}: install csid in a virtual environment under /opt"
        if real:
            raise CsidError(advice)
        yield f"warning: {advice}"
        break

    accounts = _template("csid.sysusers") + (f"m {user} csid\n" if user else "")
    folders = _template("csid.tmpfiles").replace("2750 root", f"2750 {user or 'root'}")
    yield _write(root / "etc/systemd/system/csid.service", unit_text(program, parts))
    yield _write(root / "etc/sysusers.d/csid.conf", accounts)
    yield _write(root / "etc/tmpfiles.d/csid.conf", folders)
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
    if real:
        _run("systemctl", "daemon-reload")
    _run("systemctl", *where, "enable", "csid.service")
    if real:
        _run("systemctl", "restart", "csid.service")
        yield "started csid.service"
    if user:
        yield f"{user} is in the group csid: log in again, then try `csid doctor` and `csid listen`"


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


def _check(real: bool, user: str | None) -> None:
    if os.geteuid():
        raise CsidError("installing the service needs root: run it with sudo")
    if user and not re.fullmatch(r"\w[\w.-]*", user, re.ASCII):
        raise UsageError(f"{user!r} is not a user's name")
    if real and not Path("/run/systemd/system").is_dir():
        raise CsidError("this machine is not running systemd: start `csid run` some other way")
    if real and user:
        try:
            pwd.getpwnam(user)
        except KeyError as error:
            raise UsageError(f"there is no user {user}: check --user") from error


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")


def _write(path: Path, text: str, *, keep: bool = False) -> str:
    if keep and path.exists():
        return f"kept {path}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    path.chmod(0o644)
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
