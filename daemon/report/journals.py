"""Reads journals into captures: what happened, and when csid was watching."""

import math
import time
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Final, TypeAlias

import numpy as np

from ..events import EpisodeEnd, Event, FogEnd, FogStart, Origin
from ..journal.lines import (
    DOWN_AFTER_S,
    AliveNote,
    Line,
    ModelInfo,
    RunNote,
    SourceNote,
    StopNote,
    read_journal,
    written_at,
)
from .intervals import Intervals
from .track import Capture, Steps

_WITH_SIGNAL: Final = ("ok", "too_slow", "model_failed")
_ON: Final = "on"
_MAX_FIRST_LINE: Final = 1 << 16
_MAX_BACKLOG_S: Final = 5.0  # of packets that may await a daemon's first read
_MAX_DRIFT: Final = 0.01  # between the card's clock and the host's, with room for it being set
_DAY_S: Final = 86_400
_Key: TypeAlias = tuple[Path, str, str, Origin]  # folder, run, source, origin


@dataclass
class _Run:
    models: list[ModelInfo] = field(default_factory=list)
    signs_s: list[float] = field(default_factory=list)  # of life, in POSIX time
    stopped: bool = False


class _Source:
    """Gathers one capture."""

    def __init__(self, capture: Capture, run: _Run) -> None:
        self.capture, self._run = capture, run
        self.notes: list[SourceNote] = []
        self._switches: defaultdict[str, Steps] = defaultdict(Steps)  # the signal, and each task
        self._first_s, self._last_s = math.inf, 0.0
        self._ended_s = math.inf

    def note(self, note: SourceNote, *, is_resumed: bool) -> None:
        """Take a change of state. `is_resumed` says that the lines just before are not at hand."""
        self.notes.append(note)
        if note.simulated:
            self.capture.origin = "simulated"
        at_s = note.time.timestamp() if self.capture.dated else note.stream_s
        self._first_s, self._last_s = min(self._first_s, at_s), max(self._last_s, at_s)
        if note.state == "ended":
            self._ended_s = min(self._ended_s, at_s)
        self._switches["signal"].change(at_s, _ON if note.state in _WITH_SIGNAL else None)
        for model in self._run.models:
            self._switches[model.task].change(at_s, _ON if model.name in note.models_on else None)
            if model.task == "gait" and (is_resumed or model.name not in note.models_on):
                self.capture.activity.change(at_s, note.activity)

    def add(self, event: Event) -> None:
        """Take an event."""
        self.capture.add(event)
        if event.simulated:
            self.capture.origin = "simulated"
        if not self.capture.dated:
            self._last_s = max(self._last_s, event.decided_s)
        elif not self._switches and event.time:
            self._first_s = min(self._first_s, event.time.timestamp())

    def finish(self) -> Capture:
        """The capture, once every line has been read."""
        capture, signs_s = self.capture, np.sort(self._run.signs_s)
        capture.models = self._run.models
        if capture.dated:
            capture.start_s = self._first_s
            capture.end_s = min(float(signs_s.max(initial=self._first_s)), self._ended_s)
        else:
            capture.end_s = self._last_s

        # A recording that the daemon read flat out has gaps that its notes, made by the host's
        # clock, do not tell; and a list of events has no notes at all.
        capture.gaps_known = capture.dated and bool(self._switches)
        if capture.gaps_known:
            waits = np.column_stack([signs_s[:-1], signs_s[1:]])
            alive = Intervals(waits[np.diff(signs_s) <= DOWN_AFTER_S])
            capture.running = alive.within(capture.start_s, capture.end_s)
            capture.model_on = {
                name: steps.spans().get(_ON, Intervals()) & capture.running
                for name, steps in self._switches.items()
            }
            capture.signal = capture.model_on.pop("signal")
            ended = self._run.stopped or self._ended_s < math.inf
            capture.breaks_off = not ended and _breaks_off(capture.end_s)
        else:
            capture.running = capture.signal = Intervals([(capture.start_s, capture.end_s)])
            gait = capture.signal if capture.activity.spans() else Intervals()
            capture.model_on = {"gait": gait, "gesture": capture.signal}

        for name, episode in capture.episodes.items():
            if episode.reason == "open":
                seen = capture.model_on.get("gait", Intervals()).within(episode.end_s, math.inf)
                end_s = next((end for start, end in seen if start == episode.end_s), episode.end_s)
                capture.episodes[name] = episode._replace(end_s=end_s)
        return capture


def _outran_the_host(notes: list[SourceNote]) -> bool:
    """Whether a source came faster than real time, as a recording that is piped in does.

    Its times of day then tell only when the bytes arrived.
    """
    ahead_s = total_s = 0.0
    for before, after in pairwise(notes):
        if before.state == "waiting":
            ahead_s += after.stream_s
        elif before.state in _WITH_SIGNAL:  # during an outage the card's clock may jump
            host_s = (after.time - before.time).total_seconds()
            ahead_s += after.stream_s - before.stream_s - host_s
            total_s += host_s
    return ahead_s > _MAX_BACKLOG_S + _MAX_DRIFT * total_s


def _breaks_off(last_s: float) -> bool:
    """Whether a run should have written more than this. Its next day's file need not be given."""
    return min(time.time() - last_s, -last_s % _DAY_S) > DOWN_AFTER_S


class _Reader:
    def __init__(self, files: Iterable[Path], undated: Container[_Key] = ()) -> None:
        self.sources: dict[_Key, _Source] = {}
        self.problems: list[str] = []
        self._undated = undated
        self._runs: defaultdict[str, _Run] = defaultdict(_Run)
        self._resumed: set[str] = set()  # runs whose latest file follows none that was read
        self._freezes: dict[str, _Source] = {}
        for path in files:
            self._read(path)

    def _read(self, path: Path) -> None:
        n_lines = n_damaged = 0
        folder = path.resolve().parent
        for line in read_journal(path):
            n_lines += 1
            if line is None:
                n_damaged += 1
            else:
                self._take(line, folder)
        if n_damaged:
            self.problems.append(f"{path}: {n_damaged} of {n_lines} lines could not be read")

    def _take(self, line: Line, folder: Path) -> None:
        run = self._runs[line.run]
        if isinstance(line, AliveNote | StopNote):
            run.signs_s.append(line.time.timestamp())
            run.stopped |= isinstance(line, StopNote)
            return
        if isinstance(line, EpisodeEnd) and line.reason == "crash":
            # It was written by a later run. Without its start, it lies before what was given.
            if source := self._freezes.get(line.episode):
                source.capture.add(line)
            return

        written = written_at(line)
        if isinstance(line, RunNote):
            run.models = line.models
            follows = run.signs_s and line.time.timestamp() - run.signs_s[-1] <= DOWN_AFTER_S
            (self._resumed.discard if follows else self._resumed.add)(line.run)
        else:
            source = self._source(folder, line.run, line.source, line.origin, bool(written))
            if isinstance(line, SourceNote):
                source.note(line, is_resumed=line.run in self._resumed)
            else:
                if isinstance(line, FogStart | FogEnd):
                    source = self._freezes.setdefault(line.episode, source)
                source.add(line)
        if written and (isinstance(line, RunNote | SourceNote) or line.origin != "replay"):
            run.signs_s.append(written.timestamp())

    def _source(self, folder: Path, run: str, name: str, origin: Origin, has_time: bool) -> _Source:
        if (source := self.sources.get(key := (folder, run, name, origin))) is None:
            dated = has_time and origin != "replay" and key not in self._undated
            source = self.sources[key] = _Source(
                Capture(name, origin, folder, dated), self._runs[run]
            )
        return source


def read_captures(files: Iterable[Path]) -> tuple[list[Capture], list[str]]:
    """The captures in journal files, and a sentence on each file that has unreadable lines."""
    files = _without_copies(files)
    reader = _Reader(files)
    sources = reader.sources.items()
    if hurried := {key for key, it in sources if it.capture.dated and _outran_the_host(it.notes)}:
        reader = _Reader(files, undated=hurried)  # rare, and cheaper than keeping every line
    captures = {key: source.finish() for key, source in reader.sources.items()}
    # A pipe that carried only recordings was never a live source.
    return [
        capture
        for key, capture in captures.items()
        if capture.signal or key[3] != "live" or (*key[:3], "replay") not in captures
    ], reader.problems


def _without_copies(files: Iterable[Path]) -> list[Path]:
    """The files by day. Of those that begin alike, the longest stands for all."""
    longest = {}
    for path in sorted(files, key=lambda path: path.stat().st_size):
        with path.open("rb") as file:
            longest[file.readline(_MAX_FIRST_LINE).strip() or bytes(path)] = path
    return sorted(longest.values(), key=lambda path: path.name)
