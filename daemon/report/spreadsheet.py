"""The report's tables as CSV."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Final, NamedTuple, TypeAlias

from ...drivers.outputs import FileKind
from ..process.text import plain
from .accuracy import accuracies
from .figures import Figures, by_day, whole
from .local_time import local
from .track import Track
from .trials import Trial

_Row: TypeAlias = list[Any]
# Where a formula could begin: at a cell's start, or after a semicolon, at which many locales split.
_FORMULA: Final = re.compile(r'(?:^|(?<=;))(?=[ "]*[-=+@])')
_FIGURES: Final = (
    "percent_frozen episodes frozen_s walking_s median_s longest_s watched_s missing_s "
    "no_signal_s not_running_s model_off_s moving_s motion_watched_s"
)
_MEASURED: Final = "recall specificity false_starts_an_hour"


class Sheet(NamedTuple):
    """One kind of table."""

    name: str  # for people
    headings: str
    rows: Callable[[Sequence[Track], Sequence[Trial]], Iterable[_Row]]

    @property
    def kind(self) -> FileKind:
        """Tells an earlier table of this kind, which may be replaced."""
        head = ",".join(self.headings.split()[:5])
        return FileKind(self.name, lambda it: it.decode("utf-8-sig", "replace").startswith(head))

    def to_bytes(self, tracks: Sequence[Track], trials: Sequence[Trial]) -> bytes:
        """The file, with the byte order mark that Excel needs."""
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(self.headings.split())
        for row in self.rows(tracks, trials):
            writer.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in row)
        return text.getvalue().encode("utf-8-sig")


def as_text(cell: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    return _FORMULA.sub("'", plain(cell))


def _clock_times(track: Track, *edges_s: float) -> list[str]:
    return [local(it).isoformat(" ", "milliseconds") if track.dated else "" for it in edges_s]


def _edges(track: Track, start_s: float, end_s: float) -> _Row:
    """As times of day or else in stream time, then the length."""
    seconds = [None if track.dated else round(it, 3) for it in (start_s, end_s)]
    return [*_clock_times(track, start_s, end_s), *seconds, round(end_s - start_s, 3)]


def _joined(values: Sequence[object]) -> object:
    return values[0] if len(values) == 1 else " | ".join(map(str, values))


def _episode_rows(tracks: Sequence[Track], trials: Sequence[Trial]) -> Iterator[_Row]:
    parts = defaultdict(list)
    for trial in trials:
        for part in trial.figures.episodes:
            parts[part.event.episode].append((trial.name, round(part.length_s, 3)))
    for track in tracks:
        for episode in track.episodes:
            event = episode.event
            yield [
                track.origin,
                event.source if event.origin == "replay" else track.name,
                event.episode,
                *_clock_times(track, episode.start_s, episode.end_s),
                event.start_s,
                round(event.start_s + episode.length_s, 3),
                round(episode.length_s, 3),
                episode.reason,
                event.confidence,
                event.model,
                str(event.simulated_training).lower(),
                _joined([name for name, _ in parts[event.episode]]),
                event.setting,
                _joined([length_s for _, length_s in parts[event.episode]]),
            ]


def _figure_rows(tracks: Sequence[Track], trials: Sequence[Trial]) -> Iterator[_Row]:
    measured = {
        track: [
            _joined([getattr(it.measured, name, "not measured") for it in accuracies(track)])
            for name in _MEASURED.split()
        ]
        for track in tracks
    }

    def row(of: str, name: str, figures: Figures, path: str = "") -> _Row:
        track, numbers = figures.track, figures.as_dict()
        return [
            *(of, name, track.origin, track.name, path),
            *_edges(track, figures.start_s, figures.end_s),
            *(numbers[it] for it in _FIGURES.split()),
            _joined(track.settings),
            *measured[track],
        ]

    for trial in trials:
        yield row("trial", *trial)
    for track in tracks:
        for day, _, figures in by_day(track, each=True):
            yield row("day", f"{day}", figures)
    for track in tracks:
        yield row("source", track.name, whole(track))


def _gap_rows(tracks: Sequence[Track], _trials: Sequence[Trial]) -> Iterator[_Row]:
    for track in tracks:
        for gap in track.gaps:
            yield [track.origin, track.name, gap.cause, *_edges(track, gap.start_s, gap.end_s)]


_EDGES: Final = "start end start_s end_s duration_s"
EPISODES: Final = Sheet(
    "a table of episodes",
    f"origin source episode {_EDGES} reason confidence model simulated_training trials setting "
    "in_trial_s",
    _episode_rows,
)
FIGURES: Final = Sheet(
    "a table of figures",
    f"of name origin source path {_EDGES} {_FIGURES} setting {_MEASURED}",
    _figure_rows,
)
GAPS: Final = Sheet("a table of gaps", f"origin source cause {_EDGES}", _gap_rows)
