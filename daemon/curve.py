"""CURVE keys: making them, reading them, and admitting only known clients."""

import os
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import zmq
from zmq.auth import create_certificates, load_certificate
from zmq.auth.thread import ThreadAuthenticator

from ..drivers.errors import CsidError
from .errors import UsageError


def make_keys(name: Path) -> tuple[str, str]:
    """Write `NAME.key` and `NAME.key_secret`, and return their paths."""
    for suffix in (".key", ".key_secret"):
        if Path(f"{name}{suffix}").exists():
            raise CsidError(f"{name}{suffix} exists already: choose another name, or remove it")
    name.parent.mkdir(parents=True, exist_ok=True)
    # In a folder that hands its group on, as the service's does, that group must read the key.
    shared = name.parent.stat().st_mode & 0o2000
    umask = os.umask(0o027 if shared else 0o077)
    try:
        public, secret = create_certificates(name.parent, name.name)
    finally:
        os.umask(umask)
    Path(public).chmod(0o644)
    return public, secret


def read_key(path: Path, *, secret: bool = False) -> bytes:
    """The public or the secret key in a file."""
    try:
        key = load_certificate(path)[secret]
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read the key {path}: {error}; `csid keys` makes one") from error
    if key is None:
        raise UsageError(f"{path} holds no secret key: give the .key_secret file")
    try:
        zmq.curve_public(key)
    except (ValueError, zmq.ZMQError) as error:
        raise UsageError(f"the key in {path} is damaged: `csid keys` makes a new one") from error
    return key


class ServerKeys(NamedTuple):
    """The daemon's secret key, and the public keys of the clients that it admits."""

    secret: bytes
    clients: Collection[bytes]

    def callback(self, _domain: str, key: bytes) -> bool:
        """Tell pyzmq's authenticator whether to admit a client."""
        return key in self.clients

    def guard(self, context: zmq.Context[zmq.Socket[bytes]], cleanup: ExitStack) -> None:
        """Check the key of each client that connects to a CURVE socket of `context`."""
        authenticator = ThreadAuthenticator(context)
        authenticator.configure_curve_callback(credentials_provider=self)
        authenticator.start()
        cleanup.callback(authenticator.stop)
