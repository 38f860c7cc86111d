"""Names the topics, and describes a source to Home Assistant."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Collection, Mapping
from importlib.metadata import version
from typing import Any, Final

from ...models.tasks import ACTIVITY, FREEZE
from ..process.text import plain
from .device import GESTURE, LINK, MOTION

EXPIRE_AFTER_S: Final = 180  # for a bridge that died while the broker was down, and left no will
_VERSION: Final = version("csid")
_MAX_ID: Final = 40
_MAX_NAME: Final = 100
_LINK_FIGURES: Final[dict[str, dict[str, str]]] = {
    "state": {"name": "Link"},
    "rate_hz": {"name": "Packet rate", "unit_of_measurement": "Hz", "state_class": "measurement"},
    "dropped": {"name": "Lost packets", "state_class": "total_increasing"},
    "rss_dbm": {
        "name": "Signal strength",
        "device_class": "signal_strength",
        "unit_of_measurement": "dBm",
        "state_class": "measurement",
    },
}


def to_id(name: str) -> str:
    """A name as a level of a topic. One that had to be changed gets a hash, to stay unique."""
    if len(name) <= _MAX_ID and re.fullmatch(r"[a-z0-9]+([_-][a-z0-9]+)*", name):
        return name
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = re.findall(r"[a-z0-9]+", letters[:_MAX_ID])
    return "_".join([*words, hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]])


def availability(topic: str) -> str:
    """The topic that says `online` or `offline` for another."""
    return f"{topic}/availability"


class Topics:
    """The topics of one bridge."""

    def __init__(self, name: str, discovery_prefix: str) -> None:
        self._id, self._prefix = to_id(name), discovery_prefix
        self.root = f"csid/{self._id}"

    def state(self, source: str, entity: str) -> str:
        """Where an entity's states go."""
        return f"{self.root}/{to_id(source)}/{entity}"

    def discovery(
        self, source: str, entities: Collection[str], labels: Mapping[str, list[str]]
    ) -> tuple[str, str]:
        """The topic and the payload that make a source a device. `labels` are by task."""
        device_id = f"csid--{self._id}--{to_id(source)}"  # neither id has two hyphens in a row
        components = {}
        for key, (entity, fields) in _components(labels).items():
            if entity in entities:
                topic = self.state(source, entity)
                components[key] = fields | {
                    "unique_id": f"{device_id}--{key}",
                    "state_topic": topic,
                    "availability": [{"topic": availability(it)} for it in (self.root, topic)],
                    "availability_mode": "all",
                }
        payload = {
            "device": {
                "identifiers": [device_id],
                "name": f"csid {plain(source)[-_MAX_NAME:]}",
                "model": "WiFi sensing",
                "sw_version": _VERSION,
            },
            "origin": {"name": "csid", "sw_version": _VERSION},
            "components": components,
        }
        return f"{self._prefix}/device/{device_id}/config", json.dumps(payload, ensure_ascii=False)


def _components(labels: Mapping[str, list[str]]) -> dict[str, tuple[str, dict[str, Any]]]:
    """By their keys: the entity whose topic each reads, and its own fields."""
    sensor: dict[str, Any] = {"platform": "sensor", "expire_after": EXPIRE_AFTER_S}
    binary = sensor | {"platform": "binary_sensor"}
    choices = {"device_class": "enum", "options": labels["gait"]} if labels["gait"] else {}
    figure = sensor | {"entity_category": "diagnostic"}
    return {
        MOTION: (MOTION, binary | {"name": "Motion", "device_class": "motion"}),
        GESTURE: (
            GESTURE,
            {"platform": "event", "name": "Gesture", "event_types": labels[GESTURE]},
        ),
        ACTIVITY: (ACTIVITY, sensor | {"name": "Activity"} | choices),
        FREEZE: (FREEZE, binary | {"name": "Freeze"}),
    } | {
        key: (LINK, figure | fields | {"value_template": f"{{{{ value_json.{key} }}}}"})
        for key, fields in _LINK_FIGURES.items()
    }
