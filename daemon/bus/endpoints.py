"""Where the bus is: default endpoints, and the checks on those that users give."""

import ipaddress
import os
import socket
import tempfile
from pathlib import Path
from typing import Final

from ...drivers.errors import CsidError, UsageError

SERVICE_FOLDER: Final = Path("/run/csid")
MAX_IPC_PATH: Final = 100  # the kernel allows 107 bytes, and the bulk socket adds ".bulk"
_LIVE_NAME: Final = "events"


def is_ours(folder: Path) -> bool:
    """Whether a folder exists and belongs to the user running this process."""
    return folder.is_dir() and folder.stat().st_uid == os.geteuid()


def _user_folder() -> Path:
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    if runtime and is_ours(Path(runtime)):
        return Path(runtime, "csid")
    return Path(tempfile.gettempdir(), f"csid-{os.geteuid()}")


def private_endpoint(name: str) -> str:
    """An endpoint in the service's runtime folder or, for anyone else, in the user's own."""
    folder = SERVICE_FOLDER if is_ours(SERVICE_FOLDER) else _user_folder()
    folder.mkdir(0o700, exist_ok=True)
    if folder.is_symlink() or not is_ours(folder):
        raise CsidError(f"{folder} belongs to someone else: remove it, or set XDG_RUNTIME_DIR")
    return f"ipc://{folder / name}"


def live_endpoint() -> str:
    """Where this user's daemon publishes unless told otherwise."""
    return private_endpoint(_LIVE_NAME)


def _live_endpoints() -> list[str]:
    return list(dict.fromkeys([live_endpoint(), f"ipc://{SERVICE_FOLDER / _LIVE_NAME}"]))


def is_live_endpoint(endpoint: str) -> bool:
    """Whether an endpoint is one of the default ones, where an event could set off a cue."""
    path = ipc_path(endpoint)
    live = (folder / _LIVE_NAME for folder in (SERVICE_FOLDER, _user_folder()))
    return path is not None and os.path.realpath(path) in map(os.path.realpath, live)


def refuse_live(endpoint: str) -> None:
    """Keep what is not live off the default endpoints."""
    if is_live_endpoint(endpoint):
        raise UsageError(f"{endpoint} is kept for live events: publish recordings elsewhere")


def find_daemon() -> str | None:
    """The default endpoint on which a daemon is running: the user's own, else the service."""
    return next(filter(is_served, _live_endpoints()), None)


def default_endpoints() -> list[str]:
    """Where a subscriber should connect: to the running daemon, or wherever one may appear."""
    found = find_daemon()
    return [found] if found else _live_endpoints()


def is_served(endpoint: str) -> bool:
    """Whether something accepts connections on an `ipc://` endpoint."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(str(ipc_path(endpoint)))
        except PermissionError as error:
            raise CsidError(
                f"no permission to open {endpoint}: join its group "
                "(sudo usermod -aG csid $USER), then log in again"
            ) from error
        except OSError:
            return False
    return True


def ipc_path(endpoint: str) -> Path | None:
    """The socket file of an `ipc://` endpoint; None for another kind."""
    return Path(endpoint.removeprefix("ipc://")) if endpoint.startswith("ipc://") else None


def tcp_host(endpoint: str) -> str:
    """The host of a `tcp://` endpoint, as it is written."""
    return endpoint.removeprefix("tcp://").rpartition(":")[0]


def is_local(endpoint: str) -> bool:
    """Whether only this machine can reach an endpoint."""
    try:
        return ipaddress.ip_address(tcp_host(endpoint).strip("[]")).is_loopback
    except ValueError:
        return ipc_path(endpoint) is not None


def check_endpoint(endpoint: str) -> str:
    """An endpoint in the form that ZeroMQ can both bind and connect to."""
    path, port = ipc_path(endpoint), endpoint.rpartition(":")[2]
    if path and path.name and path.name != "*":
        if str(path).startswith("@"):
            raise UsageError(f"{endpoint} would be open to every user: give a file's path")
        if len(os.fsencode(path)) > MAX_IPC_PATH:
            raise UsageError(f"{endpoint} is too long: at most {MAX_IPC_PATH} bytes of path fit")
        return endpoint
    has_port = port.isascii() and port.isdigit() and 0 < int(port) < 2**16
    if endpoint.startswith("tcp://") and tcp_host(endpoint) and has_port:
        return endpoint.replace("//localhost:", "//127.0.0.1:")
    raise UsageError(f"{endpoint!r} is not an endpoint: write ipc:///PATH or tcp://HOST:PORT")
