"""The daemon: one loop over the sources, the bus, the journal and systemd."""

import gc
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Final

import structlog

from ...drivers.errors import CsidError, UsageError
from ...drivers.sources import Source, is_path
from ...drivers.sources.buffered import draining
from ...models.store.folders import load_models
from ..bulk import RawMessage
from ..bus.endpoints import is_live_endpoint, live_endpoint, private_endpoint, refuse_live
from ..bus.pipeline import publish_status
from ..bus.publisher import Bus, Run
from ..config.settings import DEFAULT_ENDPOINT, Config
from ..events import STATUS_INTERVAL_S, EpisodeEnd, Event, SourceStatus
from ..journal.lines import ModelInfo, WatchedNote
from ..journal.writer import Journal, default_folder, is_default_folder
from ..process.stopping import StopRequest
from .last_gesture import LastGesture
from .notify import Notifier
from .reader import SourceReader

_RECONNECT_S: Final = 1.0  # for the last run's subscribers to come back
_LAST_READS_S: Final = 0.5
_COMPLAIN_EVERY_S: Final = 60.0

log = structlog.get_logger()


def serve(config: Config) -> None:
    """Run until every source has ended or a signal says to stop."""
    run = Run()
    with ExitStack() as stack:
        stop = stack.enter_context(StopRequest())
        keys = config.curve.load() if config.curve else None
        sources = [stack.enter_context(config.open(it.address)) for it in config.sources]
        bus = stack.enter_context(Bus(_endpoints(config, sources), bulk=config.bulk, keys=keys))
        try:
            models = load_models(config.models, config.freezes)
        except CsidError as error:  # a restart would mend it no more than a bad config
            raise UsageError(str(error)) from error
        readers, tuned = [], []
        for it, source in zip(config.sources, sources, strict=True):
            path = it.address if is_path(it.address) and not source.live else None
            tuned.append(config.tune(models, it))
            readers.append(SourceReader(it.name, source, path, tuned[-1], run, bus, it.sender))

        journal = None
        if config.journal.enabled and (config.journal.folder or any(it.live for it in sources)):
            # The journal has one card a task, and a changed sensitivity voids its measurements.
            models = [
                min(its, key=lambda it: len(it.card.measurements))
                for its in zip(*tuned, strict=True)
            ]
            infos = [ModelInfo.of(it.card, it.setting) for it in models]
            journal = Journal(config.journal.folder or default_folder(), run, infos)
            stack.enter_context(journal)
        stack.enter_context(draining([reader.buffered for reader in readers]))
        log.info(
            "ready",
            sources=[reader.name for reader in readers],
            publish=bus.endpoints,
            journal=str(journal.folder) if journal else None,
            models=[model.card.name for model in models],
        )
        gc.freeze()  # or each full collection would walk all the imports, in an event's way
        Service(readers, run, bus, journal).run(stop)
    for reader in readers:
        if reader.failure:
            raise reader.failure


def _endpoints(config: Config, sources: Sequence[Source]) -> list[str]:
    """Where to publish, with recordings kept away from everything that is meant for live events."""
    if all(source.live for source in sources):
        return [live_endpoint() if it == DEFAULT_ENDPOINT else it for it in config.publish]
    default_journal = config.journal.enabled and not config.journal.folder
    if any(it.live for it in sources) and (DEFAULT_ENDPOINT in config.publish or default_journal):
        raise UsageError("to mix files with live sources, give both --publish and --journal")
    if config.journal.folder and is_default_folder(config.journal.folder):
        raise UsageError(
            "the default journal is kept for live events: give --journal another folder"
        )
    endpoints = [
        private_endpoint("replay") if it == DEFAULT_ENDPOINT else it for it in config.publish
    ]
    for endpoint in endpoints:
        refuse_live(endpoint)
    return endpoints


class Service:
    """The loop. It sleeps until a source, the heartbeat or the watchdog is due."""

    def __init__(
        self, readers: list[SourceReader], run: Run, bus: Bus, journal: Journal | None
    ) -> None:
        self._readers, self._run, self._bus, self._journal = readers, run, bus, journal
        self._bus_takes_replays = not any(map(is_live_endpoint, bus.endpoints))
        self._journal_takes_replays = journal is not None and not is_default_folder(journal.folder)
        self._notifier = Notifier()
        self._conditions: dict[str, object] = {}
        self._losses: dict[str, tuple[int, float]] = {}  # dropped, and when that was logged
        self._crash_ends: list[EpisodeEnd] = journal.close_crashed_episodes() if journal else []
        self._began_s = self._tick_due_s = time.monotonic()
        self._last_gestures = {reader.name: LastGesture(reader.name) for reader in readers}
        self._sensors = {reader.name: reader.pipeline.sensor for reader in readers}
        bus.on_raw = self._keep
        for reader in readers if journal else ():
            reader.keep_books(with_replays=self._journal_takes_replays)

    def run(self, stop: StopRequest) -> None:
        """Serve until the sources end or a stop is requested, then end what is open."""
        for reader in self._readers:
            self._note_condition(reader)
        self._notifier.send("READY=1")
        while not stop.made and not all(reader.ended for reader in self._readers):
            self._turn(stop)
        self._notifier.send("STOPPING=1")
        deadline_s = time.monotonic() + _LAST_READS_S
        for reader in self._readers:
            if not reader.ended and time.monotonic() < deadline_s:
                self._emit(reader, reader.step(woken=False))
            self._emit(reader, reader.end_piped("shutdown"))
            self._emit(reader, reader.pipeline.interrupt("shutdown", "ended"))
            self._write_watched(reader)
        self._announce_crash()
        self._send_status(stopping=True)
        sources = self._statuses(with_replays=True)
        log.info("stopped", packets={name: source.packets for name, source in sources.items()})

    def _turn(self, stop: StopRequest) -> None:
        watched = {
            descriptor: reader
            for reader in self._readers
            if reader.watching
            for descriptor in reader.buffered.source.descriptors()
        }
        due_s = min(self._tick_due_s, self._notifier.due_s, *(it.due_s for it in self._readers))
        for reader in watched.values():
            reader.buffered.awaited = True
        readable = self._bus.wait(due_s - time.monotonic(), [stop.descriptor, *watched])
        for reader in watched.values():
            reader.buffered.awaited = False

        woken, changed = [watched.get(descriptor) for descriptor in readable], False
        for reader in self._readers:
            if not stop.made and (reader in woken or reader.due_s <= time.monotonic()):
                self._emit(reader, reader.step(woken=reader in woken))
                changed |= not reader.is_holding and self._note_condition(reader)
        if self._bus.last_gesture_wanted:
            self._bus.last_gesture_wanted = False
            for kept in self._last_gestures.values():
                self._bus.publish_bulk(kept.message(self._run))
        if time.monotonic() >= self._tick_due_s:
            self._tick()
        elif changed or self._bus.status_wanted:
            self._send_status()
        self._notifier.feed_watchdog()

    def _keep(self, raw: RawMessage) -> None:
        self._last_gestures[raw.source].add(raw.data, self._sensors[raw.source].last_s)

    def _emit(self, reader: SourceReader, events: list[Event]) -> None:
        for event in events:
            self._announce_crash()
            if self._journal and (event.origin == "live" or self._journal_takes_replays):
                self._journal.write(event)
            if event.origin == "live" or self._bus_takes_replays:
                self._bus.publish(event)
        origin = reader.pipeline.builder.origin  # a piped-in recording's are not kept
        self._last_gestures[reader.name].note([it for it in events if it.origin == origin])

    def _watched_notes(self) -> Iterator[WatchedNote]:
        for reader in self._readers:
            yield from reader.watched_notes()

    def _write_watched(self, reader: SourceReader) -> None:
        if self._journal:
            for note in reader.watched_notes():
                self._journal.write(note)

    def _announce_crash(self) -> None:
        while self._crash_ends:
            end = self._crash_ends.pop(0)
            log.warning("closed an episode that a crash left open", episode=end.episode)
            self._bus.publish(end)

    def _note_condition(self, reader: SourceReader) -> bool:
        """Pass on a change in a source's state or in which models are on, if there is one."""
        pipeline = reader.shown_pipeline(with_replays=self._journal_takes_replays)
        state, models = pipeline.state, pipeline.sensor.model_states
        condition = pipeline, state, [why is None for why in models.values()]
        if self._conditions.get(reader.name) == condition:
            return False
        self._conditions[reader.name] = condition
        if state in ("waiting", "ended"):
            self._write_watched(reader)
        if self._journal:
            since = reader.last_packet_time() if state == "no_signal" else None
            status = reader.status(with_replays=self._journal_takes_replays)
            self._journal.note_source(reader.name, status, since)
        report = log.info if state in ("waiting", "ok", "ended") else log.warning
        off = {"off": {name: why for name, why in models.items() if why}}
        report(
            "source",
            name=reader.name,
            state=state,
            **(off if off["off"] and (pipeline.has_signal or state == "model_failed") else {}),
        )
        summary = ", ".join(f"{it.name}: {it.pipeline.state}" for it in self._readers)
        self._notifier.send(f"STATUS={' '.join(summary.split())}")
        return True

    def _tick(self) -> None:
        now_s = time.monotonic()
        self._tick_due_s = now_s + STATUS_INTERVAL_S
        if now_s - self._began_s >= _RECONNECT_S:
            self._announce_crash()
        sources = self._send_status()
        if self._journal_takes_replays != self._bus_takes_replays:
            sources = self._statuses(with_replays=self._journal_takes_replays)
        if self._journal:
            self._journal.tick(sources, self._watched_notes())
        for name, status in sources.items():
            dropped, logged_s = self._losses.get(name, (0, -_COMPLAIN_EVERY_S))
            if status.dropped > dropped and now_s - logged_s >= _COMPLAIN_EVERY_S:
                self._losses[name] = status.dropped, now_s
                log.warning(
                    "records lost", name=name, total=status.dropped, overruns=status.overruns
                )

    def _statuses(self, *, with_replays: bool) -> dict[str, SourceStatus]:
        return {reader.name: reader.status(with_replays=with_replays) for reader in self._readers}

    def _send_status(self, *, stopping: bool = False) -> dict[str, SourceStatus]:
        for reader in self._readers:
            if reader.is_holding:  # a status never runs ahead of the events
                self._emit(reader, reader.release())
        sources = self._statuses(with_replays=self._bus_takes_replays)
        journal = self._journal.status() if self._journal else None
        publish_status(self._bus, self._run, sources, journal=journal, stopping=stopping)
        return sources
