"""The connection to an MQTT broker.

Everything is sent with QoS 0: at a higher one, paho would keep messages through an outage and
deliver them late. After each connect the bridge sends its whole state instead.
"""

import os
import socket
import ssl
import sys
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Final

import structlog
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from ...drivers.errors import CsidError, UsageError
from ...drivers.inputs import read_limited
from ..config.settings import BridgeConfig
from .addresses import PASSWORD_VARIABLE, split_broker

_KEEPALIVE_S: Final = 10  # the broker sends the last will after 1.5 times this of silence
_LONGEST_RETRY_S: Final = 5
_ANSWER_S: Final = 1.0
_MAX_PASSWORD_BYTES: Final = 16 << 10
_HUNG_UP: Final = "hung up: check the port, and whether it takes mqtt:// or mqtts://"

log = structlog.get_logger()


class Broker:
    """Connects in a thread of its own, and again whenever the connection is lost."""

    def __init__(self, config: BridgeConfig, root: str, will: tuple[str, str]) -> None:
        """All that this client publishes of its state lies under the topic `root`."""
        assert config.mqtt is not None
        self._address = address = split_broker(config.mqtt)
        self.connected = False
        self.is_new = False  # the broker or Home Assistant may have forgotten everything
        self.failure: CsidError | None = None  # the first connection was refused
        self._name, self._own = f"{address.host}:{address.port}", f"{root}/#"
        self._birth = f"{config.discovery_prefix}/status"
        self._has_worked = self._closing = False
        self._problem: str | None = None
        self._retained: dict[str, str] = {}
        self._answers: SimpleQueue[int] = SimpleQueue()

        # With a fixed id, the broker sends an old connection's will before it takes a new one.
        self._client = client = Client(CallbackAPIVersion.VERSION2, root.replace("/", "-"))
        client.username_pw_set(address.user, _password(config.password_file, address.user))
        if address.tls:
            client.tls_set_context(_tls_context(config.ca_file))
        elif config.ca_file:
            raise UsageError("a CA file is for TLS: write the broker's address with mqtts://")
        client.will_set(*will, retain=True)
        client.reconnect_delay_set(1, _LONGEST_RETRY_S)
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_message = self._on_disconnect, self._on_message
        client.on_unsubscribe = lambda _client, _data, mid, *_: self._answers.put(mid)

    def start(self) -> None:
        """Begin to connect."""
        self._client.connect_async(self._address.host, self._address.port, _KEEPALIVE_S)
        self._client.loop_start()

    def close(self) -> None:
        """Send what is waiting, and leave without the last will."""
        self._closing = True
        self._client.disconnect()
        self._client.loop_stop()
        del self._client  # only then does paho close the last of its sockets

    def publish(self, topic: str, payload: str, *, retain: bool) -> None:
        """Send a message now or never."""
        if self.connected:
            self._client.publish(topic, payload, retain=retain)

    def answers(self) -> bool:
        """Whether the broker answers promptly, and so has dealt with all that was sent before."""
        if self.connected:
            _, asked = self._client.unsubscribe(self._own)  # paho has no ping to call
            with suppress(Empty):
                while self._answers.get(timeout=_ANSWER_S) != asked:
                    pass
                return True
        return False

    def read_retained(self) -> dict[str, str] | None:
        """What the broker holds under `root`; None if it does not answer."""
        self._retained = {}
        self._client.subscribe(self._own)
        return dict(self._retained) if self.answers() else None

    def _on_connect(
        self, client: Client, _data: None, _flags: object, why: ReasonCode, _properties: object
    ) -> None:
        if why.is_failure:
            self._refused(
                f"refused the login ({why}): check the user in its address, and the password"
            )
            return
        if isinstance(link := client.socket(), socket.socket):  # or small messages wait 40 ms
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.subscribe(self._birth)
        self._problem = None
        self.is_new = self.connected = self._has_worked = True
        log.info("connected to the broker", broker=self._name)

    def _on_connect_fail(self, *_: object) -> None:
        error = sys.exception()  # paho calls this while it handles one, and does not pass it
        if isinstance(error, ssl.SSLCertVerificationError):
            self._refused(
                f"has a certificate that cannot be trusted ({error.verify_message.rstrip('.')}): "
                "use the host's name that it gives, and the CA file of its issuer"
            )
        elif isinstance(error, ssl.SSLError | ConnectionResetError):
            self._report(_HUNG_UP)
        else:
            self._report(f"cannot be reached ({getattr(error, 'strerror', None) or error})")

    def _on_disconnect(self, *_: object) -> None:
        was_connected, self.connected = self.connected, False
        if was_connected:
            self._report("has gone, or another bridge has this one's name")
        elif not self._problem:
            self._report(_HUNG_UP)

    def _on_message(self, _client: Client, _data: None, message: MQTTMessage) -> None:
        if message.topic == self._birth:
            self.is_new |= message.payload == b"online" and not message.retain
        elif message.retain:
            self._retained[message.topic] = message.payload.decode(errors="replace")

    def _refused(self, why: str) -> None:
        """A broker that has let us in before may only be starting up, so it is tried again."""
        if self._has_worked:
            self._report(why)
        else:
            self._problem, self.failure = why, CsidError(f"the broker {self._name} {why}")

    def _report(self, problem: str) -> None:
        if problem != self._problem and not self._closing:
            log.warning(f"the broker {problem}; trying again", broker=self._name)
        self._problem = problem


def _password(path: Path | None, user: str | None) -> str | None:
    password = os.environ.get(PASSWORD_VARIABLE)
    try:
        if path:
            password = read_limited(path, _MAX_PASSWORD_BYTES).decode("utf-8-sig").strip("\r\n")
        if password:
            password.encode()
    except CsidError as error:
        raise UsageError(str(error)) from error
    except UnicodeError:
        raise UsageError(f"the password in {path or PASSWORD_VARIABLE} is not UTF-8 text") from None
    if path and not password:
        raise UsageError(f"{path} is empty: write the broker's password into it")
    if password and not user:
        raise UsageError("a password needs a user: write the broker as mqtt://USER@HOST")
    return password or None


def _tls_context(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        why = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UsageError(f"cannot read the CA file {ca_file}: {why}") from error
