"""Sets up the systemd services from the files in `systemd/`, which the wheel carries."""

import json
import os
import pwd
import re
import stat
import subprocess
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Final

from ...drivers.errors import CsidError, UsageError
from ...drivers.outputs import FileKind, write_output
from ...drivers.sources import serial_port
from ..config.settings import Config, parse_source
from ..process.extras import needs_extra
from . import serial_ports

_CONFIG: Final = "etc/csid/config.yaml"
_UNITS: Final = "etc/systemd/system"
_DAEMON: Final = "csid.service"
_BRIDGE: Final = "csid-bridge.service"
_DEFAULT_SOURCE: Final = "  - name: netlink\n    address: netlink\n"
_TEMPLATES: Final = Path(__file__).with_name("templates")
_PLAIN_COMMAND: Final = "/usr/bin/env csid"
_HOMES: Final = ("/home", "/root", "/run/user")
_SYSTEM_FILE: Final = FileKind("one of csid's", lambda head: b"csid" in head)
_PRIVATE: Final = ("/tmp", "/var/tmp")  # the service has its own


def install(
    root: Path, program: Path, user: str | None, sources: Sequence[str], *, bridge: bool | None
) -> Iterator[str]:
    """Install under `root`, telling each step. Only a real installation is started.

    `sources` are for a first config. Unless `bridge` says, the config decides on that unit.
    """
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
    config, first_text = _config(root / _CONFIG, sources)
    ports = filter(None, (serial_port(source.address) for source in config.sources))
    devices = [serial_ports.check_device(port.device) for port in ports]
    if bridge is None:
        bridge = config.bridge.is_set or (root / _UNITS / _BRIDGE).exists()
    if bridge:
        with needs_extra("bridge"):
            import_module("..bridge.service", __package__)

    yield _write(root / _CONFIG, first_text, keep=True)
    yield _write(root / _UNITS / _DAEMON, unit_text(program, parts))
    yield from _open_ports(root, devices)
    if any(source.address == "netlink" for source in config.sources):
        yield _set_driver_options(root)
    yield from _add_accounts(root, user, user_id)
    if bridge:
        yield _write(root / _UNITS / _BRIDGE, unit_text(program, parts, _BRIDGE))
    elif (root / _UNITS / _BRIDGE).exists():
        _run("systemctl", *(["--now"] if real else _where(root)), "disable", _BRIDGE)
        yield from _remove(root / _UNITS / _BRIDGE)
    yield from _start(root, [_DAEMON, _BRIDGE] if bridge and config.bridge.is_set else [_DAEMON])
    if bridge and not config.bridge.is_set:
        yield f"to start {_BRIDGE}, set `bridge` in {root / _CONFIG} and run this again"


def _config(path: Path, sources: Sequence[str]) -> tuple[Config, str]:
    """The settings that the service will have, and the text to write if there is no file."""
    text, entries = _template("config.yaml"), [parse_source(source) for source in sources]
    first = Config.load(None, sources=entries)
    if entries:
        lines = [
            f"  {' ' if at else '-'} {key}: {json.dumps(value, ensure_ascii=False)}\n"
            for entry in entries
            for at, (key, value) in enumerate(entry.items())
        ]
        text = text.replace(_DEFAULT_SOURCE, "".join(lines))
    config = Config.load(path) if path.exists() else first
    if entries and [it.address for it in config.sources] != [it.address for it in first.sources]:
        raise UsageError(
            f"{path} exists, and is kept: edit `sources` there, and leave --source out"
        )
    return config, text


def _open_ports(root: Path, devices: list[Path]) -> Iterator[str]:
    if devices:
        yield _write(root / serial_ports.DROP_IN, serial_ports.drop_in_text(devices))
        yield _write(root / serial_ports.RULES, serial_ports.rules_text(devices))
        if root == Path("/"):
            _run("udevadm", "control", "--reload", check=False)
    else:
        yield from _remove(root / serial_ports.DROP_IN, root / serial_ports.RULES)


def _set_driver_options(root: Path) -> str:
    """The stock driver of older kernels refuses to load with an option that it does not know."""
    path, ask = root / "etc/modprobe.d/csid.conf", ("modinfo", "--parameters", "iwlwifi")
    if root == Path("/") and "connector_log" not in _run(*ask, check=False):
        return f"left out {path}: the CSI Tool's driver is not installed; run this again after it"
    return _write(path, _template("csid.modprobe"), keep=True)


def _add_accounts(root: Path, user: str | None, user_id: int | None) -> Iterator[str]:
    yield _write(users := root / "etc/sysusers.d/csid.conf", _template("csid.sysusers"))
    yield _write(folders := root / "etc/tmpfiles.d/csid.conf", _template("csid.tmpfiles"))
    _run("systemd-sysusers", *_where(root), str(users))
    _run("systemd-tmpfiles", *_where(root), "--create", str(folders))
    if user and user_id is not None:
        # Not through sysusers.d, which takes no name with a dot.
        _run("usermod", *_where(root), "--append", "--groups", "csid", "--", user)
        for folder in ("models", "keys"):
            os.chown(root / "etc/csid" / folder, user_id, -1)
        yield f"{user} is in the group csid: log in again, then try `csid doctor` and `csid listen`"
    elif user:
        yield f"warning: {root} has no user {user}: add the user, and run this again"


def _start(root: Path, units: list[str]) -> Iterator[str]:
    real = root == Path("/")
    if real:
        _run("systemctl", "daemon-reload")
    _run("systemctl", *_where(root), "enable", *units)
    for unit in units if real else []:
        _run("systemctl", "reset-failed", unit, check=False)  # its limit of starts too
        _run("systemctl", "restart", unit)
        yield f"started {unit}"


def _where(root: Path) -> list[str]:
    return [] if root == Path("/") else [f"--root={root}"]


def unit_text(program: Path, parts: list[Path], name: str = _DAEMON) -> str:
    """A unit, made to run `program`, whose `parts` it must be able to read."""
    escaped = re.sub(r'(["\\])', r"\\\1", str(program)).replace("%", "%%")
    unit = _template(name).replace(_PLAIN_COMMAND, f'"{escaped}"')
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


def _remove(*paths: Path) -> Iterator[str]:
    for path in filter(Path.exists, paths):
        path.unlink()
        yield f"removed {path}"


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
