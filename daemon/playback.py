"""Replays files and folders, on several cores if asked."""

import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Final, TypeAlias

from ..drivers.errors import CsidError, UsageError
from ..drivers.files import find_recordings, read_packets
from ..models.bundle import Bundle, load_bundles
from ..models.detection import Detection
from ..models.sensor import Sensor
from .bus import Bus, Run
from .channel import Narrator
from .events import Event
from .player import Player
from .sidecar import Sidecar

Paths: TypeAlias = str | Path | Iterable[str | Path]
_Outcome: TypeAlias = tuple[list[Detection], CsidError | None]
_MAX_BATCH: Final = 16  # files sent to a worker at once
_worker_bundles: list[Bundle] = []


class Observer:
    """Hears how a replay is going. This one stops it at the first bad file."""

    def waiting(self, endpoint: str) -> None:
        """Nothing will be played until someone subscribes here."""

    def began(self, files: Sequence[str]) -> None:
        """These files are about to be played."""

    def advanced(self, n_bytes: int) -> None:
        """This much more of the current file has been played."""

    def finished(self, path: str, error: CsidError | None) -> None:  # noqa: ARG002
        """A file has ended, well or badly."""
        if error:
            raise error


def replay(
    *paths: Paths,
    models: Iterable[str | Path] = (),
    speed: float | None = None,
    publish: str | None = None,
    jobs: int = 1,
    observer: Observer | None = None,
) -> Iterator[Event]:
    """The events in files and folders, each file a fresh stream.

    Each folder in `models` replaces the bundled model of its task. `speed` paces the replay, 1
    being real time. With `publish` it waits for a subscriber on that endpoint and loses nothing.
    Otherwise up to `jobs` forked processes share the files; the order of events stays the same.
    """
    if speed is not None and not 0 < speed < math.inf:
        raise UsageError(f"the speed must be above 0, not {speed}")
    files = find_recordings(path for given in paths for path in _each(given))
    bundles = load_bundles([Path(folder) for folder in _each(models)])
    if min(jobs, len(files)) > 1 and not (speed or publish):
        return _in_parallel(files, bundles, min(jobs, len(files)), observer or Observer())
    return _in_turn(files, bundles, speed, publish, observer or Observer())


def _each(paths: Paths) -> Iterable[str | Path]:
    return [paths] if isinstance(paths, str | Path) else paths


def _in_turn(
    files: list[str],
    bundles: list[Bundle],
    speed: float | None,
    publish: str | None,
    observer: Observer,
) -> Iterator[Event]:
    with ExitStack() as stack:
        bus = stack.enter_context(Bus.for_replay(publish, lossless=True)) if publish else None
        if bus:
            observer.waiting(bus.endpoints[0])
            bus.await_subscriber()
        player = stack.enter_context(Player(bundles, speed=speed, bus=bus))
        player.on_progress = lambda packets: observer.advanced(int(packets.records["length"].sum()))
        observer.began(files)
        for path in files:
            try:
                yield from player.play_file(path)
            except CsidError as error:
                observer.finished(path, error)
            else:
                observer.finished(path, None)


def _in_parallel(
    files: list[str], bundles: list[Bundle], jobs: int, observer: Observer
) -> Iterator[Event]:
    run = Run()
    # Forked workers inherit the imports and the models, which take longer to load than many
    # clips take to replay.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start_worker, (bundles,))
    try:
        batch = max(1, min(_MAX_BATCH, len(files) // (8 * jobs)))
        outcomes = pool.map(_detect, files, chunksize=batch)
        observer.began(files)
        for path, (detections, error) in zip(files, outcomes, strict=True):
            try:
                yield from Narrator(run, path, "replay", Sidecar.beside(path).to_utc).tell(
                    detections
                )
            except CsidError as bad_sidecar:
                observer.finished(path, bad_sidecar)
            else:
                observer.finished(path, error)
    except BrokenExecutor as broken:
        raise CsidError("a replay process was killed: try again with --jobs 1") from broken
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(bundles: list[Bundle]) -> None:
    _worker_bundles[:] = bundles
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _detect(path: str) -> _Outcome:
    sensor, detections, failure = Sensor(_worker_bundles), [], None
    try:
        for packets in read_packets(path):
            detections += sensor.push(packets)
    except CsidError as error:
        failure = error
    return detections + sensor.interrupt("stream_ended"), failure or sensor.failure
