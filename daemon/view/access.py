"""Who may see the page. A port on loopback is open to every local user, and to every website."""

import os
import re
import socket
import sys
from pathlib import Path
from typing import Final

from aiohttp import web

_LOCAL_HOST: Final = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # any port, for tunnels
_SOCKETS: Final = Path("/proc/net/tcp")


def refusal(request: web.Request) -> str | None:
    """Why a request may not be answered, if it may not."""
    host = request.headers.get("Host", "").lower()
    if not _LOCAL_HOST.fullmatch(host):
        return "csid view answers only to localhost and 127.0.0.1."
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        return "csid view does not answer other websites."
    if _owner(request) not in {0, os.geteuid(), int(os.environ.get("SUDO_UID", "0"))}:
        return "This page is another user's. Start your own with `csid view`."
    return None


def _owner(request: web.Request) -> int | None:
    """The user whose socket is at the other end, as the kernel tells it."""
    ends = [request.get_extra_info(name) for name in ("peername", "sockname")]
    if not all(ends):
        return None
    wanted = [
        f"{int.from_bytes(socket.inet_aton(host), sys.byteorder):08X}:{port:04X}"
        for host, port in ends
    ]
    for row in map(str.split, _SOCKETS.read_text("ascii").splitlines()):
        # A socket that its owner has closed has no inode, and is listed as root's.
        if row[1:3] == wanted and row[9] != "0":
            return int(row[7])
    return None
