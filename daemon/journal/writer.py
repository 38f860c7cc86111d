"""Writes the journal, and closes what a crash left open in it."""

import errno
import fcntl
import os
import threading
import time
import zlib
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, Final, Self, cast

import structlog

from ...drivers.errors import CsidError
from ...models.tasks import FREEZE
from ..bus.endpoints import is_ours
from ..bus.publisher import Run
from ..events import (
    EVENT_CLASSES,
    STATUS_INTERVAL_S,
    EpisodeEnd,
    EpisodeStart,
    Event,
    JournalStatus,
    SourceStatus,
)
from ..process.text import printable
from .lines import (
    ALIVE_INTERVAL_S,
    AliveNote,
    Line,
    ModelInfo,
    RunNote,
    SourceNote,
    StopNote,
    WatchedNote,
    journal_files,
    read_journal,
    written_at,
)

SERVICE_STATE: Final = Path("/var/lib/csid")
MAX_WAITING: Final = 20_000  # lines kept in memory while the disk refuses them
_SUSPENDED_AFTER_S: Final = STATUS_INTERVAL_S + 2  # between two ticks
_DISK_FULL: Final = (errno.ENOSPC, errno.EDQUOT)

log = structlog.get_logger()


def default_folder() -> Path:
    """The service's state folder or, for anyone else, the user's own."""
    if is_ours(SERVICE_STATE):
        return SERVICE_STATE / "journal"
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "csid/journal")


def is_default_folder(folder: Path) -> bool:
    """Whether a folder is the journal that is kept for live events."""
    return folder.resolve() == default_folder().resolve()


def _now() -> datetime:
    return datetime.now(UTC)


class Journal:
    """Each line is handed to the kernel before `write` returns, so a kill cannot lose it."""

    def __init__(self, folder: Path, run: Run, models: Sequence[ModelInfo]) -> None:
        self.folder, self._run, self._models = folder, run, list(models)
        self._place = printable(str(folder.absolute()))
        self._error: str | None = None
        self._dropped = 0
        self._waiting: deque[tuple[date, Line]] = deque(maxlen=MAX_WAITING)
        self._day: date | None = None
        self._sources: dict[str, SourceNote] = {}
        self._noted_s, self._ticked, self._has_news = time.monotonic(), _now(), False
        self._unsynced: set[Path] = set()
        self._syncer = threading.Thread()
        self._lock: int | None = None
        try:
            folder.mkdir(0o750, parents=True, exist_ok=True)
            self._lock = os.open(folder / ".lock", os.O_CREAT | os.O_WRONLY, 0o600)
        except OSError as error:
            if error.errno not in _DISK_FULL:
                raise CsidError(
                    f"cannot keep a journal in {folder}: {error.strerror}; choose another "
                    "folder with --journal"
                ) from error
        self._claim(run.id)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self.write(StopNote(run=self._run.id, time=_now()))
        if self._lock is not None:
            os.close(self._lock)
        if error is None and (loss := self._describe_loss()):
            raise CsidError(loss)

    def status(self) -> JournalStatus:
        """Whether lines are reaching the disk."""
        return JournalStatus(error=self._error, dropped=self._dropped, folder=self._place)

    def close_crashed_episodes(self) -> list[EpisodeEnd]:
        """Write and return an end for each episode that a dead run left open."""
        starts: dict[str, EpisodeStart] = {}
        seen_s: dict[tuple[str, str, str], float] = {}  # the latest stream time of each source
        for path in journal_files(self.folder)[-2:]:  # an episode may span midnight
            for line in _readable_lines(path):
                if isinstance(line, EpisodeStart):
                    starts[line.episode] = line
                elif isinstance(line, EpisodeEnd):
                    starts.pop(line.episode, None)
                if isinstance(line, Event):
                    seen_s[line.run, line.source, line.origin] = line.decided_s
                elif isinstance(line, WatchedNote) and line.spans:
                    ends_s = (end_s for spans in line.spans.values() for _, _, end_s in spans)
                    seen_s[line.run, line.source, line.origin] = max(ends_s, default=0)
        ends = [
            self._crash_end(start, seen_s[start.run, start.source, start.origin])
            for start in starts.values()
            if self._claim(start.run)
        ]
        for end in ends:
            self.write(end)
        return ends

    def note_source(self, name: str, status: SourceStatus, since: datetime | None = None) -> None:
        """Write down a source's new state."""
        note = SourceNote(run=self._run.id, time=since or _now(), source=name, **_facts(status))
        self.write(note)
        self._sources[name] = note

    def tick(self, sources: dict[str, SourceStatus], watched: Iterable[WatchedNote] = ()) -> None:
        """Once a second: leave a sign of life, retry what waits, and have the disk catch up.

        `watched` is drawn on only when its lines are due, so a generator can save making them.
        """
        for name, note in self._sources.items():
            self._sources[name] = note.model_copy(update=_facts(sources[name]))
        frozen = any(note.episode for note in self._sources.values())
        before, self._ticked = self._ticked, _now()  # the monotonic clock stops in a suspend
        away_s = (self._ticked - before).total_seconds()
        suspended_s = round(away_s, 3) if away_s > _SUSPENDED_AFTER_S else 0
        is_due = frozen or suspended_s or time.monotonic() - self._noted_s >= ALIVE_INTERVAL_S
        if is_due or self._has_news:
            self._has_news = False
            for line in watched:
                if line.spans:
                    self.write(line)
        if is_due:
            self._noted_s = time.monotonic()
            self.write(AliveNote(run=self._run.id, time=self._ticked, suspended_s=suspended_s))
        elif self._waiting:
            self._flush()
        if self._unsynced and not self._syncer.is_alive():
            paths, self._unsynced = self._unsynced, set()
            self._syncer = threading.Thread(target=_sync, args=(paths,), daemon=True)
            self._syncer.start()

    def write(self, line: Line) -> None:
        """Append a line to today's file. If the disk refuses, it waits in memory."""
        now, lines = _now(), [line]
        self._has_news |= isinstance(line, Event)  # its time should be accounted for soon
        if now.date() != self._day:
            run = RunNote(
                run=self._run.id, time=now, continued=bool(self._day), models=self._models
            )
            sources = [note.model_copy(update={"time": now}) for note in self._sources.values()]
            self._day, lines = now.date(), [run, *sources, line]
        self._dropped += max(0, len(self._waiting) + len(lines) - MAX_WAITING)
        self._waiting.extend((now.date(), it) for it in lines)
        self._flush()

    def _describe_loss(self) -> str | None:
        """What never reached the disk, if anything."""
        topics = Counter(line.topic for _, line in self._waiting)
        parts = [f"{count} {topic}" for topic, count in sorted(topics.items())]
        if self._dropped:
            parts.append(f"{self._dropped} earlier lines")
        if not parts:
            failure = _sync(self._unsynced)
            return failure and f"the journal in {self.folder} may not be on the disk: {failure}"
        times = [written for _, line in self._waiting if (written := written_at(line))]
        since = f" since {min(times):%Y-%m-%d %H:%M:%S} UTC" if times else ""
        return (
            f"the journal in {self.folder} has lost {topics.total() + self._dropped} lines{since} "
            f"({', '.join(parts)}): {self._error or 'the disk refused them for too long'}"
        )

    def _flush(self) -> None:
        try:
            if self._error:
                self.folder.mkdir(0o750, parents=True, exist_ok=True)
            while self._waiting:
                day, line = self._waiting[0]
                path = self.folder / f"{day}.jsonl"
                _append(path, f"{line.to_json()}\n".encode())
                self._unsynced.add(path)
                self._waiting.popleft()
        except OSError as error:
            if self._error is None:
                log.error("cannot write the journal", folder=str(self.folder), why=error.strerror)
            self._error = error.strerror or str(error)
        else:
            if self._error:
                log.info("the journal is being written again", lines_lost=self._dropped)
            self._error = None

    def _claim(self, run: str) -> bool:
        """Lock a run's own byte. That fails while its daemon lives, as several may share us."""
        try:
            if self._lock is not None:
                fcntl.lockf(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, zlib.crc32(run.encode()))
        except (BlockingIOError, PermissionError):
            return False
        return True

    def _crash_end(self, start: EpisodeStart, seen_s: float) -> EpisodeEnd:
        end_s, topic = max(start.decided_s, seen_s), f"{start.kind}.end"
        ending = {"end_s": end_s, "decided_s": end_s, "reason": "crash"}
        numbers = {"run": self._run.id, "seq": self._run.next_seq(topic)}
        end = EVENT_CLASSES[topic].model_validate(
            start.model_dump(exclude={"topic"}) | ending | numbers
        )
        return cast("EpisodeEnd", end)


def _facts(status: SourceStatus) -> dict[str, Any]:
    models_on = [name for name, model in status.models.items() if model.on]
    gait = [model for model in status.models.values() if model.task == "gait"]
    return status.model_dump(include=set(SourceNote.model_fields)) | {
        "models_on": models_on,
        "seeks_freezes": all(FREEZE in model.labels for model in gait),
    }


def _append(path: Path, text: bytes) -> None:
    """Add a whole line or nothing. Opening anew each time lets users move or delete files."""
    file = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o640)
    try:
        size = os.fstat(file).st_size
        if size and os.pread(file, 1, size - 1) != b"\n":  # torn by a power cut
            text = b"\n" + text
        if os.write(file, text) < len(text):
            os.ftruncate(file, size)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    finally:
        os.close(file)


def _sync(paths: set[Path]) -> str | None:
    """Have the disk catch up, and tell why it could not."""
    try:
        for path in filter(Path.exists, paths):
            with path.open("rb") as file:
                os.fsync(file)
    except OSError as error:
        log.error("cannot sync the journal", path=str(path), why=error.strerror)
        return error.strerror
    return None


def _readable_lines(path: Path) -> Iterator[Line]:
    """A damaged day must not keep the daemon from starting."""
    try:
        yield from filter(None, read_journal(path))
    except CsidError as error:
        log.warning("cannot look for open episodes", why=str(error))
