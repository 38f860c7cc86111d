"""Reads journals into captures: what happened, and when csid was watching."""

import math
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Final

import numpy as np

from ...drivers.anchors import MAX_BACKLOG_S, Anchors
from ...drivers.errors import CsidError
from ...drivers.inputs import read_chunks
from ..events import EpisodeEnd, EpisodeStart, Event, Origin
from ..journal.lines import (
    DOWN_AFTER_S,
    PACKED,
    AliveNote,
    Line,
    ModelInfo,
    RunNote,
    SourceNote,
    StopNote,
    WatchedNote,
    file_order,
    read_journal,
    written_at,
)
from .capture import Capture, CaptureBuilder
from .intervals import Intervals
from .state_notes import WITH_SIGNAL, StateNotes
from .track import CRASHED, STOPPED

_MAX_FIRST_LINE: Final = 1 << 16


@dataclass
class _Run:
    models: list[ModelInfo] = field(default_factory=list)
    signs_s: list[float] = field(default_factory=list)  # of life, in POSIX time
    suspensions: list[tuple[float, float]] = field(default_factory=list)
    stopped: bool = False


class _Source:
    """Gathers one capture."""

    def __init__(self, capture: Capture, run: _Run) -> None:
        self.capture, self.run = capture, run
        self.is_replay = capture.origin == "replay"
        self.state: SourceNote | None = None
        self._seen, self._anchors = CaptureBuilder(), Anchors()  # in stream time
        self._hints: StateNotes | None = StateNotes()  # until an account shows up
        self._first_s, self._last_stream_s = math.inf, 0.0

    def note_state(self, note: SourceNote) -> None:
        """Take a change of state, or its repetition at the head of a day."""
        self.state, self.capture.seeks_freezes = note, note.seeks_freezes
        self._first_s = min(self._first_s, note.time.timestamp())
        self._note_stream(note.stream_s, is_simulated=note.simulated)
        if note.activity:
            self._seen.activity.change(note.stream_s, note.activity)
        if self._hints:
            self._hints.note(note, self.run.models)

    def note_watched(self, note: WatchedNote) -> None:
        """Take the next part of the account."""
        self._hints = None
        self._first_s = min(self._first_s, note.time.timestamp())
        self.capture.n_packets += note.packets
        self._seen.add_spans(note.spans)
        for anchor in note.anchors:
            self._anchors.set(anchor.stream_s, anchor.offset_s)

    def add(self, event: Event) -> None:
        """Take an event."""
        self._seen.add(event, event.start_s)
        self._note_stream(event.decided_s, is_simulated=event.simulated)
        if event.time and not self.state:
            self._first_s = min(self._first_s, event.time.timestamp())
        if event.time and not self._anchors.points:  # in case the account never gets written
            self._anchors.set(event.start_s, event.time.timestamp() - event.start_s)
        if self._hints:
            self._hints.add(event)

    def _note_stream(self, stream_s: float, *, is_simulated: bool) -> None:
        self._last_stream_s = max(self._last_stream_s, stream_s)
        if is_simulated:
            self.capture.origin = "simulated"

    def finish(self, days: Container[str]) -> Capture:
        """The capture, once the files of these days have been read."""
        capture, hints = self.capture, self._hints
        capture.models = self.run.models
        if capture.dated:
            self._date(days)
            capture.dated = not (hints.outran_the_host if hints else self._outran_the_host())
        capture.gaps_known = not hints or (capture.dated and bool(hints.notes))
        if not capture.dated:
            ends_s = [spans[-1][1] for spans in self._seen.spans.values()]
            capture.start_s, capture.end_s = 0, max([self._last_stream_s, *ends_s])
            capture.ending, capture.suspended = None, Intervals()
            capture.running = Intervals([(0, capture.end_s)])
            if hints:
                self._seen.assume_watched(0, capture.end_s)
            self._seen.place(capture, Anchors())
        elif hints:
            hints.place(capture)
        else:
            capture.anchors = self._anchors
            self._seen.place(capture, self._anchors)
            if capture.ending != STOPPED and self.state and self.state.state in WITH_SIGNAL:
                # What it saw in its last moments is not written, but it was not "no signal".
                ends_s = [self.state.time.timestamp(), *capture.signal.edges[-1:, 1].tolist()]
                capture.end_s = min(capture.end_s, max(ends_s))
                capture.running = capture.running.within(capture.start_s, capture.end_s)
        return capture

    def _date(self, days: Container[str]) -> None:
        """Find when csid was running, and how that ended."""
        capture, run, signs_s = self.capture, self.run, np.sort(self.run.signs_s)
        capture.start_s, capture.end_s = self._first_s, float(signs_s.max(initial=self._first_s))
        if self._hints and not self.state:  # a list of events
            capture.running = Intervals([(capture.start_s, capture.end_s)])
            return
        has_ended = self.state is not None and self.state.state == "ended"
        if self.state and has_ended:
            capture.end_s = self.state.time.timestamp()
        # A run that falls silent just before midnight may go on in a file that was not given.
        next_day = datetime.fromtimestamp(capture.end_s + DOWN_AFTER_S, UTC).date()
        if run.stopped or has_ended:
            capture.ending = STOPPED
        elif f"{next_day}" in days or next_day == datetime.fromtimestamp(capture.end_s, UTC).date():
            capture.ending = CRASHED
        waits = np.column_stack([signs_s[:-1], signs_s[1:]])
        capture.suspended = Intervals(run.suspensions)
        alive = Intervals(waits[np.diff(signs_s) <= DOWN_AFTER_S]) - capture.suspended
        capture.running = alive.within(capture.start_s, capture.end_s)

    def _outran_the_host(self) -> bool:
        """Whether most of it came ahead of real time, by more than a backlog explains."""
        signal = Intervals(span for spans in self._seen.spans.values() for span in spans)
        return signal.total_s > MAX_BACKLOG_S + 2 * (self.capture.end_s - self.capture.start_s)


class _Reader:
    def __init__(self, on_event: Callable[[Event], None] | None) -> None:
        self._on_event = on_event
        self.sources: list[_Source] = []
        self.problems: list[str] = []
        self._latest: dict[tuple[Path, str, str, Origin], _Source] = {}
        self._runs: defaultdict[str, _Run] = defaultdict(_Run)
        self._episodes: dict[str, _Source] = {}

    def read(self, path: Path) -> None:
        n_lines = n_damaged = 0
        folder = path.resolve().parent
        try:
            for line in read_journal(path):
                n_lines += 1
                if line is None:
                    n_damaged += 1
                else:
                    self._take(line, folder)
        except CsidError as error:
            if path.suffix not in PACKED or n_lines == n_damaged:
                raise
            self.problems.append(str(error))  # an archive that is cut short
        if n_damaged:
            self.problems.append(f"{path}: {n_damaged} of {n_lines} lines could not be read")

    def _take(self, line: Line, folder: Path) -> None:
        run, written = self._runs[line.run], written_at(line)
        if self._on_event and isinstance(line, Event):
            self._on_event(line)
        if isinstance(line, EpisodeEnd) and line.reason == "crash":
            # It was written by a later run. Without its start, it lies before what was given.
            if source := self._episodes.get(line.episode):
                source.add(line)
            return
        if written and not (isinstance(line, Event) and line.origin == "replay"):
            run.signs_s.append(written.timestamp())
        if isinstance(line, AliveNote):
            if line.suspended_s:
                run.suspensions.append((run.signs_s[-1] - line.suspended_s, run.signs_s[-1]))
        elif isinstance(line, StopNote):
            run.stopped = True
        elif isinstance(line, RunNote):
            run.models = line.models
        else:
            source = self._source(line, folder)
            if isinstance(line, WatchedNote):
                source.note_watched(line)
            elif isinstance(line, SourceNote):
                source.note_state(line)
            else:
                if isinstance(line, EpisodeStart | EpisodeEnd):
                    source = self._episodes.setdefault(line.episode, source)
                source.add(line)

    def _source(self, line: Event | SourceNote | WatchedNote, folder: Path) -> _Source:
        source = self._latest.get(key := (folder, line.run, line.source, line.origin))
        # Recordings that are piped in one after another each have their own stream time.
        is_over = source and source.state and source.state.state == "ended"
        if source is None or (is_over and line.origin == "replay" and isinstance(line, Event)):
            dated = line.time is not None and line.origin != "replay"
            capture = Capture(line.source, line.origin, folder, dated)
            source = self._latest[key] = _Source(capture, self._runs[line.run])
            self.sources.append(source)
        return source


def read_captures(
    files: Iterable[Path], on_event: Callable[[Event], None] | None = None
) -> tuple[list[Capture], list[str]]:
    """The captures in journal files, and a sentence on each file that has unreadable lines."""
    files, reader = _without_copies(files), _Reader(on_event)
    for path in files:
        reader.read(path)
    days = {file_order(path)[0] for path in files}
    piped = {(id(it.run), it.capture.source) for it in reader.sources if it.is_replay}
    # A pipe that carried only recordings was never a live source.
    return [
        capture
        for source in reader.sources
        if (capture := source.finish(days)).signal
        or source.is_replay
        or (id(source.run), capture.source) not in piped
    ], reader.problems


def _without_copies(files: Iterable[Path]) -> list[Path]:
    """The files by day. Of those that begin alike, the longest stands for all."""
    alike = defaultdict(list)
    for path in files:
        first_line = next(read_chunks(path, _MAX_FIRST_LINE), b"").partition(b"\n")[0]
        alike[first_line.strip() or bytes(path.resolve())].append(path)
    longest = (max(it, key=_unpacked_size) if it[1:] else it[0] for it in alike.values())
    return sorted(longest, key=file_order)


def _unpacked_size(path: Path) -> int:
    return sum(map(len, read_chunks(path)))
