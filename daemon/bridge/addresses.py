"""The broker's address and the metrics' address, as users write them."""

from typing import Final, NamedTuple
from urllib.parse import unquote, urlsplit

PASSWORD_VARIABLE: Final = "CSID_MQTT_PASSWORD"
_PORTS: Final = {"mqtt": 1883, "mqtts": 8883}


class BrokerAddress(NamedTuple):
    """The parts of `mqtt[s]://USER@HOST:PORT`."""

    host: str
    port: int
    user: str | None
    tls: bool


def split_broker(address: str) -> BrokerAddress:
    """Raise ValueError for a bad address, and never repeat it: it may hold a password."""
    if ":" in address.split("://")[-1].rpartition("@")[0]:
        raise ValueError(
            "the broker's address must not hold a password, which every user could read: "
            f"put it in a password file, or in ${PASSWORD_VARIABLE}"
        )
    try:
        url = urlsplit(address)
        if url.scheme in _PORTS and _host(url.hostname) and url.path + url.query in ("", "/"):
            user = unquote(url.username) if url.username else None
            port = url.port or _PORTS[url.scheme]
            return BrokerAddress(_host(url.hostname), port, user, url.scheme == "mqtts")
    except ValueError:
        pass
    raise ValueError("write the broker's address as mqtt://USER@HOST:PORT, or mqtts://... for TLS")


def split_listener(address: str) -> tuple[str, int]:
    """The parts of `HOST:PORT`. Without a host it is loopback."""
    try:
        url = urlsplit(f"//{address}" if ":" in address else f"//:{address}")
        if url.port and not url.path:
            return _host(url.hostname) or "127.0.0.1", url.port
    except ValueError:
        pass
    raise ValueError(f"{address!r} is no address to serve metrics on: write PORT or HOST:PORT")


def _host(name: str | None) -> str:
    """As the resolver takes it. A name with an empty or overlong part raises ValueError."""
    return (name or "").encode("idna").decode()
