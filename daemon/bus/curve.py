"""CURVE keys: making them, reading them, and admitting only known clients."""

import stat
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, NamedTuple

import zmq
from zmq.auth import create_certificates, load_certificate
from zmq.auth.thread import ThreadAuthenticator

from ...drivers.errors import CsidError, UsageError
from ...drivers.outputs import FileKind, Outputs

_KEY: Final = FileKind("a new key", lambda _: False)  # a key is never replaced
_MAX_KEY_BYTES: Final = 64 << 10


def make_keys(name: Path) -> tuple[str, str]:
    """Write `NAME.key` and `NAME.key_secret`, and return their paths."""
    for suffix in (".key", ".key_secret"):
        if Path(f"{name}{suffix}").exists():
            raise CsidError(f"{name}{suffix} exists already: choose another name, or remove it")
    name.parent.mkdir(parents=True, exist_ok=True)
    # In a folder that hands its group on, as the service's does, that group must read the key.
    shared = name.parent.stat().st_mode & stat.S_ISGID
    with TemporaryDirectory() as scratch, Outputs() as outputs:
        public, secret = map(Path, create_certificates(scratch, "new"))
        outputs.write(Path(f"{name}.key"), _KEY, public.read_bytes(), 0o644)
        outputs.write(
            Path(f"{name}.key_secret"), _KEY, secret.read_bytes(), 0o640 if shared else 0o600
        )
    return f"{name}.key", f"{name}.key_secret"


def read_key(path: Path, *, secret: bool = False) -> bytes:
    """The public or the secret key in a file."""
    try:
        if not path.is_file() or path.stat().st_size > _MAX_KEY_BYTES:
            raise ValueError("it is not a key file" if path.exists() else "there is no such file")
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
