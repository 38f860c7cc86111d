"""The daemon's health, for Prometheus."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Final

from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from ...drivers.errors import CsidError
from ...models.tasks import FREEZE, TASKS
from ..bus.client import Message
from ..events import DaemonGone, Event, SourceStatus, Status
from .addresses import split_listener

# A metric's name, then the field of a status that it shows and its help.
_OF_SOURCE: Final = {
    "packets_total": ("packets", "Good CSI records"),
    "packets_dropped_total": ("dropped", "Records that the radio made and the models did not get"),
    "records_rejected_total": ("rejected", "Damaged or cut records"),
    "buffer_overruns_total": ("overruns", "Times that the kernel's buffer overflowed"),
    "packet_rate_hertz": ("rate_hz", "Recent packets a second"),
    "lag_seconds": ("lag_s", "How late packets arrive"),
}
_OF_MODEL: Final = {
    "model_enabled": ("enabled", "0 if the config turns the task off"),
    "model_on": ("on", "1 while the model is watching"),
    "watched_seconds_total": ("watched_s", "Stream time that the model has watched"),
    "model_busy_seconds_total": ("busy_s", "Time that the model has spent computing"),
}
_Samples = Mapping[tuple[str, ...], float]  # by the values of their labels


class Metrics(Collector):
    """Counts events and keeps the latest status. The server's threads read both."""

    def __init__(
        self, count_missed: Callable[[], int], is_connected: Callable[[], bool] | None
    ) -> None:
        """`is_connected` tells of the MQTT broker, if there is one."""
        self._count_missed, self._is_connected = count_missed, is_connected
        self._lock = threading.Lock()
        self._status: Status | None = None
        self._events: Counter[tuple[str, ...]] = Counter()  # by source, origin, topic and label

    def take(self, message: Message) -> None:
        """Note a message of the bus."""
        with self._lock:
            match message:
                case DaemonGone():  # its last figures would pass for present ones
                    self._status = None
                case Event():
                    self._events[message.source, message.origin, message.topic, message.label] += 1
                case Status():
                    self._status = message
                    # Only present sources keep their series, or a replay would add some a file.
                    kept = {key: n for key, n in self._events.items() if key[0] in message.sources}
                    self._events = Counter(dict.fromkeys(_possible_events(message), 0) | kept)

    def collect(self) -> Iterator[Metric]:
        """The metrics as they stand."""
        with self._lock:
            status, events = self._status, dict(self._events)
        yield _family("up", "1 while the daemon answers", {(): status is not None})
        yield _family("events_total", "Events heard", events, "source", "origin", "topic", "label")
        missed: _Samples = {(): self._count_missed()}
        yield _family("bridge_missed_messages_total", "Messages lost on the bus", missed)
        if self._is_connected:
            yield _family("mqtt_connected", "1 while it has the broker", {(): self._is_connected()})
        if status:
            yield from _of_sources(status.sources)
        if status and (journal := status.journal):
            yield _family("journal_ok", "1 while events reach the disk", {(): not journal.error})
            yield _family("journal_dropped_lines_total", "Lines given up", {(): journal.dropped})

    @contextmanager
    def served_on(self, address: str) -> Iterator[None]:
        """Serve `/metrics` during a block."""
        (host, port), registry = split_listener(address), CollectorRegistry()
        registry.register(self)
        try:
            server, _ = start_http_server(port, host, registry)
        except OSError as error:
            raise CsidError(
                f"cannot serve metrics on {host}:{port}: {error.strerror}; choose another address"
            ) from error
        with server:
            try:
                yield
            finally:
                server.shutdown()


def _of_sources(sources: Mapping[str, SourceStatus]) -> Iterator[Metric]:
    states: _Samples = {(name, it.origin, it.state): 1 for name, it in sources.items()}
    yield _family("source_info", "What a source is doing", states, "source", "origin", "state")
    is_ok: _Samples = {(name,): it.state == "ok" for name, it in sources.items()}
    yield _family("source_ok", "1 while the source's state is ok", is_ok, "source")
    for metric, (field, meaning) in _OF_SOURCE.items():
        samples: _Samples = {(name,): getattr(it, field) for name, it in sources.items()}
        yield _family(metric, meaning, samples, "source")
    for metric, (field, meaning) in _OF_MODEL.items():
        samples = {
            (name, model.task or "", model_name): getattr(model, field)
            for name, source in sources.items()
            for model_name, model in source.models.items()
        }
        yield _family(metric, meaning, samples, "source", "task", "model")


def _possible_events(status: Status) -> Iterator[tuple[str, ...]]:
    """These start at 0, since `increase()` cannot see the first step of a series that is new."""
    for name, source in status.sources.items():
        for model in source.models.values():
            if task := model.enabled and TASKS.get(model.task or ""):
                for label in model.labels:
                    kinds = [it for it in task.episode_kinds if it != FREEZE or label == FREEZE]
                    ends = [f"{kind}.{end}" for kind in kinds for end in ("start", "end")]
                    for topic in (*task.single_topics, *ends):
                        yield name, source.origin, topic, label


def _family(name: str, meaning: str, samples: _Samples, *labels: str) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"csid_{name}", meaning, labels=labels)
    for values, sample in samples.items():
        family.add_metric(values, sample)
    return family
