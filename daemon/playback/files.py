"""Replays files and folders, on several cores if asked."""

import logging
import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Final, TypeAlias

from ...drivers.errors import CsidError, UsageError
from ...drivers.recordings import find_recordings, read_packets
from ...drivers.senders import parse_mac
from ...drivers.stream import PacketStream
from ...models.detection import Detection
from ...models.sensor import Sensor
from ...models.store.folders import load_models
from ...models.store.model import Model
from ...models.tasks import FreezeSetting
from ..bus.event_builder import EventBuilder
from ..bus.publisher import Bus, Run
from ..events import Event
from ..recording.sidecar import Sidecar
from .blind_spots import describe_blind_spots
from .player import Player

Paths: TypeAlias = str | Path | Iterable[str | Path]
_Outcome: TypeAlias = tuple[list[Detection], list[str], CsidError | None]  # with its blind spots
_MAX_BATCH: Final = 16  # files sent to a worker at once
_worker_models: list[Model] = []


class Observer:
    """Hears how a replay is going. This one stops it at the first bad file."""

    def waiting(self, endpoint: str) -> None:
        """Nothing will be played until someone subscribes here."""

    def began(self, files: Sequence[str]) -> None:
        """These files are about to be played."""

    def advanced(self, n_bytes: int) -> None:
        """This much of the current file has been played."""

    def could_not_watch(self, path: str, sentence: str) -> None:
        """A part of a file gave the models nothing to go on."""
        logging.getLogger("csid").warning("%s: %s", path, sentence)

    def finished(self, path: str, error: CsidError | None) -> None:  # noqa: ARG002
        """A file has ended, well or badly."""
        if error:
            raise error


def replay(
    *paths: Paths,
    models: Iterable[str | Path] = (),
    freezes: FreezeSetting | None = None,
    config: str | Path | None = None,
    source: str | None = None,
    name: str | None = None,
    sender: str | int | None = None,
    speed: float | None = None,
    publish: str | None = None,
    jobs: int = 1,
    observer: Observer | None = None,
) -> Iterator[Event]:
    """The events in files and folders, each file a fresh stream.

    Each folder in `models` replaces the bundled model of its task. A `config` file gives the
    models, `freezes` and `detect` as the daemon would have them for its `source`. `name` stands
    in the events in place of each file's path, and `sender` is the MAC address to follow.

    `speed` paces the replay, 1 being real time. With `publish` it waits for a subscriber on that
    endpoint and loses nothing.
    Otherwise up to `jobs` forked processes share the files; the order of events stays the same.
    """
    if speed is not None and not 0 < speed < math.inf:
        raise UsageError(f"the speed must be above 0, not {speed}")
    sender = parse_mac(sender) if isinstance(sender, str) else sender
    files = find_recordings(path for given in paths for path in _each(given))
    folders = [Path(folder) for folder in _each(models)]
    if config or source:
        from ..config.settings import Config  # it takes longer to import than a clip to play

        settings = Config.load(Path(config) if config else None, models=folders, freezes=freezes)
        entry = settings.source_named(source)
        chosen = settings.tune(load_models(settings.models, settings.freezes), entry)
        sender = entry.sender if entry and sender is None else sender
    else:
        chosen = load_models(folders, freezes or "watch")
    observer = observer or Observer()
    if min(jobs, len(files)) > 1 and not (speed or publish or name):
        return _in_parallel(files, chosen, sender, min(jobs, len(files)), observer)
    return _in_turn(
        files, partial(Player, chosen, speed=speed, sender=sender), publish, name, observer
    )


def _each(paths: Paths) -> Iterable[str | Path]:
    return [paths] if isinstance(paths, str | Path) else paths


def _in_turn(
    files: list[str],
    new_player: partial[Player],
    publish: str | None,
    name: str | None,
    observer: Observer,
) -> Iterator[Event]:
    with ExitStack() as stack:
        bus = stack.enter_context(Bus.for_replay(publish, lossless=True)) if publish else None
        if bus:
            observer.waiting(bus.endpoints[0])
            bus.await_subscriber()
        player = stack.enter_context(new_player(bus=bus))
        player.on_progress = lambda _, n_bytes: observer.advanced(n_bytes)
        observer.began(files)
        for path in files:
            try:
                yield from player.play_file(path, name)
            except CsidError as error:
                observer.finished(path, error)
            else:
                for sentence in player.blind_spots():
                    observer.could_not_watch(path, sentence)
                observer.finished(path, None)


def _in_parallel(
    files: list[str], models: list[Model], sender: int | None, jobs: int, observer: Observer
) -> Iterator[Event]:
    run = Run()
    # Forked workers inherit the imports and the models, which take longer to load than many
    # clips take to replay.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start_worker, (models,))
    try:
        batch = max(1, min(_MAX_BATCH, len(files) // (8 * jobs)))
        outcomes = pool.map(partial(_detect, sender), files, chunksize=batch)
        observer.began(files)
        for path, (detections, blind_spots, error) in zip(files, outcomes, strict=True):
            try:
                yield from EventBuilder(
                    run, path, "replay", Sidecar.beside(path).to_utc, path
                ).build(detections)
            except CsidError as bad_sidecar:
                observer.finished(path, bad_sidecar)
            else:
                for sentence in blind_spots:
                    observer.could_not_watch(path, sentence)
                observer.finished(path, error)
    except BrokenExecutor as broken:
        raise CsidError("a replay process was killed: try again with --jobs 1") from broken
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(models: list[Model]) -> None:
    _worker_models[:] = models
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _detect(sender: int | None, path: str) -> _Outcome:
    detections: list[Detection] = []
    sensor, stream = Sensor(_worker_models), PacketStream(sender)
    try:
        detections.extend(sensor.run(read_packets(path, stream)))
    except CsidError as error:
        return detections, [], error
    return detections, describe_blind_spots(sensor, stream), None
