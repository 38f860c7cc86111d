"""Keeps the broker's retained topics equal to what the daemon sees, and passes gestures on."""

import json
import socket
import time
from datetime import UTC, datetime
from typing import Final, Self

import structlog

from ...models.tasks import FREEZE
from ..bus.client import Message
from ..config.settings import BridgeConfig
from ..events import DaemonGone, Event, Gesture, Origin, Status
from .broker import Broker
from .device import GESTURE, Device
from .discovery import EXPIRE_AFTER_S, Topics, availability

ONLINE, OFFLINE = "online", "offline"
LATE_S: Final = 5.0  # a gesture that is older switches nothing
_REPEAT_S: Final = EXPIRE_AFTER_S / 3

log = structlog.get_logger()


class HomeAssistant:
    """Give it each message with `take`, and call `update` several times a second."""

    def __init__(self, config: BridgeConfig) -> None:
        self._config = config
        self._topics = Topics(config.name or socket.gethostname().lower(), config.discovery_prefix)
        self._availability = availability(self._topics.root)
        self.broker = Broker(config, self._topics.root, will=(self._availability, OFFLINE))
        self._run: str | None = None
        self._devices: dict[str, Device] = {}
        self._sent: dict[str, str] = {}  # by topic
        self._online: set[str] = set()  # topics that the broker may hold as `online`
        self._repeat_due_s = time.monotonic() + _REPEAT_S

    def __enter__(self) -> Self:
        self.broker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._devices = {}
        if self.broker.connected:
            self.update()
        self.broker.close()

    def take(self, message: Message) -> None:
        """Note a message of the bus."""
        match message:
            case DaemonGone():
                self._devices = {}
            case Status():
                self._take_status(message)
            case Event(source=name) if name in self._devices and self._admits(message.origin):
                self._devices[name].note_event(message)
                if isinstance(message, Gesture):
                    self._send_gesture(message)

    def update(self) -> None:
        """Publish what has changed."""
        if self.broker.failure:
            raise self.broker.failure
        if not self.broker.connected or (self.broker.is_new and not self._adopt_retained()):
            return
        now_s = time.monotonic()
        descriptions, states, online = self._wanted(now_s)
        if now_s >= self._repeat_due_s:
            self._repeat_due_s = now_s + _REPEAT_S
            self._sent = {topic: it for topic, it in self._sent.items() if topic not in states}
        # In this order, no old state is ever shown as available.
        wanted = dict.fromkeys(self._online - online.keys(), OFFLINE)
        wanted |= descriptions | states | online
        for topic, payload in wanted.items():
            if self._sent.get(topic) != payload:
                self.broker.publish(topic, payload, retain=True)
        self._sent, self._online = wanted, set(online)

    def _wanted(self, now_s: float) -> tuple[dict[str, str], dict[str, str], dict[str, str]]:
        """By topic: the descriptions of the devices, their states and their availability."""
        descriptions, states, online = {}, {}, {}
        for name, device in self._devices.items():
            entities = device.states(now_s)
            topic, description = self._topics.discovery(name, entities, device.labels)
            descriptions[topic] = description
            for entity, state in entities.items():
                topic = self._topics.state(name, entity)
                online[availability(topic)] = OFFLINE if state is None else ONLINE
                if state:
                    states[topic] = state
        online[self._availability] = ONLINE if self._devices else OFFLINE
        return descriptions, states, online

    def _adopt_retained(self) -> bool:
        """Start afresh, but for what an earlier bridge left that must now be taken back."""
        self.broker.is_new = False
        if (retained := self.broker.read_retained()) is None:
            self.broker.is_new = True
            return False
        self._sent, self._online = {}, set()
        for topic, payload in retained.items():
            if not self._config.share_freezes and FREEZE in (payload, *topic.split("/")[3:]):
                self.broker.publish(topic, "", retain=True)
            elif payload == ONLINE:
                self._online.add(topic)
        return True

    def _take_status(self, status: Status) -> None:
        known = self._devices if status.run == self._run else {}
        admitted = {name: it for name, it in status.sources.items() if self._admits(it.origin)}
        if status.run != self._run and len(admitted) < len(status.sources):
            log.warning("a source that is not live is kept from MQTT; --allow-replays admits it")
        self._run = status.run
        self._devices = {name: known.get(name) or Device() for name in admitted}
        for name, source in admitted.items():
            self._devices[name].note_status(source, time.monotonic())

    def _admits(self, origin: Origin) -> bool:
        return origin == "live" or self._config.allow_replays

    def _send_gesture(self, gesture: Gesture) -> None:
        self.update()  # Home Assistant drops an event of a type that it has not been told of
        if (age_s := _age_s(gesture)) > LATE_S:
            log.warning(
                "dropped a gesture that came late, or the clocks differ", late_s=round(age_s)
            )
        elif not self.broker.answers():  # it would wait in the network, and arrive late
            log.warning("dropped a gesture, since the broker does not answer")
        else:
            fields = gesture.model_dump(mode="json", include={"confidence", "origin", "time"})
            payload = json.dumps({"event_type": gesture.label} | fields, ensure_ascii=False)
            self.broker.publish(self._topics.state(gesture.source, GESTURE), payload, retain=False)


def _age_s(event: Event) -> float:
    """How long ago a live event was decided."""
    if event.origin != "live" or event.time is None:
        return 0.0
    return (datetime.now(UTC) - event.time).total_seconds() - (event.decided_s - event.start_s)
