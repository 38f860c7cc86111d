"""Reads the table of marked trials, and finds each in the tracks."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from ...drivers.errors import CsidError
from ...models.datasets.tables import NoHeadingError, looks_like_time, read_span, read_table
from ..process.text import printable
from .capture import Capture, RecordedFile
from .clock_times import TIME_ADVICE, read_moment_s
from .figures import Figures, measure
from .local_time import local
from .track import Track

_NAMES: Final = ("trial", "name", "label")
_PLACES: Final = ("path", "file", "source")
_COLUMNS: Final = (*_NAMES, *_PLACES, "start_s", "end_s", "date", "start", "end")
_PLACE_WORD: Final = re.compile(
    r"(?:csi|data)?(?:file|path|rec|record|recording|clip|capture|dat|source|receiver|sensor)"
    r"(?:s|name|path|file|id)?"
)
_DAY_WORD: Final = re.compile(r"date|datetime|datum|day|(?:time)?zone|tz|utc|clock")
_FILE_NAME: Final = re.compile(r"\.(?:dat|pcap|csv)(?:\.gz|\.xz)?$", re.IGNORECASE)


class Trial(NamedTuple):
    """A marked task and its figures."""

    name: str
    figures: Figures
    path: str = ""  # of the recording that it was marked in


class _Place(NamedTuple):
    """Where a trial may lie: a recording, or one run in a journal."""

    track: Track
    capture: Capture
    file: RecordedFile | None


def read_trials(table: Path, tracks: Sequence[Track]) -> tuple[list[Trial], list[str]]:
    """The trials in the table's order, and the columns that were passed over.

    A trial that several sources saw comes once for each.
    """
    places, trials, unread = _places_by_name(tracks), [], dict[str, None]()

    def find(name: str) -> list[_Place]:
        path = name.replace("\\", "/")
        beside = str((table.parent / path).resolve()) if name and "\0" not in name else name
        return next(filter(None, map(places.get, [beside, name, path, path.casefold()])), [])

    for line, cells in _rows(table):
        where = f"{table}, line {line}"
        place = next(filter(None, map(cells.get, _PLACES)), "")
        for column, cell in cells.items():
            if cell and column not in _COLUMNS:
                names_one = not place and bool(_FILE_NAME.search(cell) or cell in places)
                _check_unknown(column, table, names_recording=names_one)
                unread[column] = None
        if not (found := find(place)):
            raise CsidError(f"{where}: {place!r} is none of the recordings or sources given")
        name = " ".join(filter(None, map(cells.get, _NAMES))) or f"line {line}"
        by_clock = not cells["start_s"] and ":" in cells["start"] + cells["end"]
        spans = (_by_clock if by_clock else _by_stream_time)(cells, found, where)
        path = found[0].file.path if len(found) == 1 and found[0].file else ""
        trials += [Trial(name, measure(*span, is_trial=True), path) for span in spans]
    if not trials:
        raise CsidError(f"{table} lists no trials")
    return trials, list(unread)


def _places_by_name(tracks: Sequence[Track]) -> dict[str, list[_Place]]:
    places = defaultdict(list)
    for track in tracks:
        for capture in track.captures:
            files: Sequence[RecordedFile | None] = capture.files or [None]
            for file in files:
                names = {""}
                if capture.dated or not file:  # else they are named after the first recording
                    names |= {track.name, capture.source}
                if file:
                    path = Path(file.path)
                    names |= {
                        printable(file.path),
                        str(path),
                        str(path.resolve()),
                        path.name,
                        path.stem,
                    }
                for name in names | set(map(str.casefold, names)):
                    places[name].append(_Place(track, capture, file))
    return dict(places)


def _check_unknown(column: str, table: Path, *, names_recording: bool) -> None:
    """Refuse a column that would change which time is scored, if it were read."""
    words = column.split("_")
    if names_recording or any(map(_PLACE_WORD.fullmatch, words)):
        raise CsidError(
            f"{table}: the column {column!r} may name the recording; call it path, or remove it"
        )
    if looks_like_time(column) or any(map(_DAY_WORD.fullmatch, words)):
        raise CsidError(
            f"{table}: the column {column!r} may hold the trial's times; use only start_s and "
            "end_s, or date, start and end"
        )


def _rows(table: Path) -> list[tuple[int, dict[str, str]]]:
    for required in (("start_s", "end_s"), ("start", "end")):
        with suppress(NoHeadingError):
            return list(read_table(table, _COLUMNS, required=required))
    raise CsidError(f"{table} has no heading row with start_s and end_s, or with start and end")


def _by_stream_time(
    cells: dict[str, str], found: list[_Place], where: str
) -> list[tuple[Track, float, float]]:
    seconds = {f"{edge}_s": cells[f"{edge}_s"] or cells[edge] for edge in ("start", "end")}
    start_s, end_s = read_span(seconds, where) or (None, None)
    recordings_only = all(it.file for it in found)
    if start_s is None and not (recordings_only and any(map(cells.get, _PLACES))):
        raise CsidError(f"{where}: the trial has no times; fill them in or remove the row")
    if not (cells["start_s"] or recordings_only):  # a spreadsheet's dates are numbers too
        raise CsidError(f"{where}: start is {cells['start']!r}; {TIME_ADVICE}")
    if len(found) > 1:
        raise CsidError(
            f"{where}: these seconds could be of {len(found)} recordings or runs; name the "
            "recording in a `path` column, or give `start` and `end` as times of day"
        )
    ((track, capture, file),) = found
    if capture.dated and not capture.anchors.points:
        raise CsidError(f"{where}: give `start` and `end` as times of day for this journal")
    to_axis, zero_s = capture.anchors.to_posix, file.start_s if file else 0
    last_s = to_axis(file.end_s) if file else capture.end_s
    if start_s is None or end_s is None:
        return [(track, to_axis(zero_s), last_s)]
    if to_axis(zero_s + start_s) >= last_s:
        name = file.path if file else track.name
        raise CsidError(f"{where}: the trial begins after {name} has ended")
    return [(track, to_axis(zero_s + start_s), to_axis(zero_s + end_s))]


def _by_clock(
    cells: dict[str, str], found: list[_Place], where: str
) -> list[tuple[Track, float, float]]:
    tracks = list(dict.fromkeys(it.track for it in found if it.track.dated))
    if not tracks:
        raise CsidError(
            f"{where}: {found[0].track.name} has no time of day; give start_s and end_s"
        )
    first, last = local(min(it.start_s for it in tracks)), local(max(it.end_s for it in tracks))
    day = cells["date"] or (f"{first.date()}" if first.date() == last.date() else "")
    start_s, end_s = (
        read_moment_s(cells[edge], day, f"{where}: {edge}") for edge in ("start", "end")
    )
    if end_s <= start_s:
        raise CsidError(f"{where}: end {cells['end']} is not after start {cells['start']}")
    spans = [(it, start_s, end_s) for it in tracks if start_s < it.end_s and it.start_s < end_s]
    if not spans:
        raise CsidError(
            f"{where}: the trial lies outside what was given, {first:%Y-%m-%d %H:%M} to "
            f"{last:%Y-%m-%d %H:%M %Z}; check its date and the time zone"
        )
    return spans
