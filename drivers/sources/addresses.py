"""Where the sources that listen on a network do so."""

from contextlib import suppress
from urllib.parse import urlsplit

from ..errors import CsidError


def split_address(address: str) -> tuple[str, int]:
    """The host and port of `tcp://HOST:PORT` or `udp://HOST:PORT`. With no host it is loopback."""
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.port and parts.path in ("", "/"):
            return parts.hostname or "127.0.0.1", parts.port
    example = "udp://127.0.0.1:5500" if address.startswith("udp") else "tcp://127.0.0.1:8090"
    raise ValueError(f"{address!r} needs a host and a port, as in {example}")


def cannot_listen(address: str, error: OSError) -> CsidError:
    """The error for an address that could not be bound."""
    why = (error.strerror or str(error)).partition(" (while")[0]
    return CsidError(
        f"cannot listen on {address}: {why}; stop what uses it, or choose another address"
    )
