"""Reads the table of marked trials, and finds each in the tracks."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from ...drivers.errors import CsidError
from ...models.datasets.tables import NoHeadingError, read_span, read_table
from .clock_times import TIME_ADVICE, read_moment_s
from .figures import Figures, measure
from .local_time import local
from .track import Capture, Track

_NAMES: Final = ("trial", "name", "label")
_PLACES: Final = ("path", "file", "source")
_COLUMNS: Final = (*_NAMES, *_PLACES, "start_s", "end_s", "date", "start", "end")


class Trial(NamedTuple):
    """A marked task and its figures."""

    name: str
    figures: Figures


def read_trials(table: Path, tracks: Sequence[Track]) -> list[Trial]:
    """The trials in the table's order. One that several sources saw comes once for each."""
    places: defaultdict[str, list[tuple[Track, Capture]]] = defaultdict(list)
    for track in tracks:
        for capture in track.captures:
            names = {"", track.name, capture.source}
            if capture.path:
                names |= {
                    str(capture.path),
                    str(capture.path.resolve()),
                    capture.path.name,
                    capture.path.stem,
                }
            for name in names:
                places[name].append((track, capture))

    trials = []
    for line, cells in _rows(table):
        where = f"{table}, line {line}"
        place = next(filter(None, map(cells.get, _PLACES)), "")
        path = place.replace("\\", "/")
        beside = str((table.parent / path).resolve()) if place and "\0" not in place else place
        found = places.get(beside) or places.get(place) or places.get(path)
        if not found:
            raise CsidError(f"{where}: {place!r} is none of the recordings or sources given")
        name = " ".join(filter(None, map(cells.get, _NAMES))) or f"line {line}"
        by_clock = not cells["start_s"] and ":" in cells["start"] + cells["end"]
        spans = (_by_clock if by_clock else _by_stream_time)(cells, found, where)
        trials += [Trial(name, measure(*span, is_trial=True)) for span in spans]
    if not trials:
        raise CsidError(f"{table} lists no trials")
    return trials


def _rows(table: Path) -> list[tuple[int, dict[str, str]]]:
    for required in (("start_s", "end_s"), ("start", "end")):
        with suppress(NoHeadingError):
            return list(read_table(table, _COLUMNS, required=required))
    raise CsidError(f"{table} has no heading row with start_s and end_s, or with start and end")


def _by_stream_time(
    cells: dict[str, str], found: list[tuple[Track, Capture]], where: str
) -> list[tuple[Track, float, float]]:
    seconds = {f"{edge}_s": cells[f"{edge}_s"] or cells[edge] for edge in ("start", "end")}
    start_s, end_s = read_span(seconds, where) or (None, None)
    recordings_only = all(capture.path for _, capture in found)
    if start_s is None and not (recordings_only and any(map(cells.get, _PLACES))):
        raise CsidError(f"{where}: the trial has no times; fill them in or remove the row")
    if not (cells["start_s"] or recordings_only):  # a spreadsheet's dates are numbers too
        raise CsidError(f"{where}: start is {cells['start']!r}; {TIME_ADVICE}")
    if len(found) > 1:
        raise CsidError(
            f"{where}: these seconds could be of {len(found)} recordings or runs; name the "
            "recording in a `path` column, or give `start` and `end` as times of day"
        )
    ((track, capture),) = found
    if start_s is None or end_s is None:
        return [(track, capture.start_s, capture.end_s)]
    if capture.dated and not capture.anchors:
        raise CsidError(f"{where}: give `start` and `end` as times of day for this journal")
    if capture.to_axis(start_s) >= capture.end_s:
        raise CsidError(f"{where}: the trial begins after {track.name} has ended")
    return [(track, capture.to_axis(start_s), capture.to_axis(end_s))]


def _by_clock(
    cells: dict[str, str], found: list[tuple[Track, Capture]], where: str
) -> list[tuple[Track, float, float]]:
    tracks = list(dict.fromkeys(track for track, _ in found if track.dated))
    if not tracks:
        raise CsidError(f"{where}: {found[0][0].name} has no time of day; give start_s and end_s")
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
