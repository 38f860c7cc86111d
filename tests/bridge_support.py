"""A real broker, a subscriber that reads it as Home Assistant does, and messages of the bus."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta

from live_support import eventually, free_port, running
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from csid.daemon.events import EVENT_CLASSES, SourceStatus, Status
from support import require

LABELS = {"motion": ["motion"], "gesture": ["wave", "手招き"], "gait": ["still", "other", "fog"]}


class Mosquitto:
    """On loopback, with an open port and a `guarded` one that takes the given settings."""

    def __init__(self, folder, *guard):
        self._program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        require(self._program, "needs mosquitto")
        self.port, self.guarded, self._config = free_port(), free_port(), folder / "mosquitto.conf"
        self.url, self._stack = f"mqtt://127.0.0.1:{self.port}", ExitStack()
        lines = ["user root", "per_listener_settings true"]
        lines += [f"listener {self.guarded} 127.0.0.1", *guard]
        lines += [f"listener {self.port} 127.0.0.1", "allow_anonymous true"]
        self._config.write_text("\n".join(lines) + "\n")

    def __enter__(self):
        command = running(self._program, "-c", self._config, stderr=subprocess.DEVNULL)
        self.process = self._stack.enter_context(command)
        eventually(self._listens)
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _listens(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


class Home:
    """Knows no topic but that of discovery."""

    def __init__(self, broker):
        self.heard, self._port = [], broker.port
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.on_message = self._note

    def __enter__(self):
        subscribed = []
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.connect("127.0.0.1", self._port)
        self.client.subscribe("#")
        self.client.loop_start()
        eventually(lambda: subscribed)
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()
        del self.client  # only then does paho close the last of its sockets

    def _note(self, _client, _data, message):
        self.heard.append((message.topic, message.payload.decode()))

    @property
    def devices(self):
        configs = [it for topic, it in dict(self.heard).items() if topic.endswith("/config")]
        return {config["device"]["name"]: config for config in map(json.loads, configs)}

    def entity(self, key, source="room"):
        return self.devices.get(f"csid {source}", {"components": {}})["components"].get(key)

    def history(self, key, source="room"):
        """Each state that an entity has shown."""
        entity, latest, shown = self.entity(key, source), {}, ["unavailable"]
        for topic, payload in self.heard if entity else []:
            latest[topic] = payload
            is_on = all(latest.get(it["topic"]) == "online" for it in entity["availability"])
            state = latest.get(entity["state_topic"], "unknown") if is_on else "unavailable"
            shown += [state] if state != shown[-1] else []
        return shown

    def state(self, key, source="room"):
        return self.history(key, source)[-1]

    @property
    def gestures(self):
        return [json.loads(it)["event_type"] for topic, it in self.heard if 'event_type"' in it]


def source(state="ok", *, off=(), **fields):
    """A source's status, with the tasks in `off` turned off."""
    models = {
        task: {"on": state == "ok" and task not in off, "enabled": task not in off}
        | {"task": task, "labels": labels}
        for task, labels in LABELS.items()
    }
    usual = {"origin": "live", "activity": None, "episode": None, "models": models}
    counts = {"rate_hz": 100, "packets": 500, "dropped": 2, "lag_s": 0.25}
    return SourceStatus(state=state, **usual | counts | fields)


def status(sources=None, **fields):
    sources = {"room": source()} if sources is None else sources
    return Status(run="a", seq=0, time=datetime.now(UTC), sources=sources, models={}, **fields)


def event(topic, label, *, age_s=0, **fields):
    usual = {"run": "a", "seq": 0, "source": "room", "origin": "live", "episode": "a-0"}
    times = {
        "time": datetime.now(UTC) - timedelta(seconds=age_s + 9),
        "start_s": 1,
        "decided_s": 10,
    }
    found = {"end_s": None, "confidence": 0.9, "model": "mine", "simulated_training": False}
    return EVENT_CLASSES[topic](label=label, **usual | times | found | fields)
