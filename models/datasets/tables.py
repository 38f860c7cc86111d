"""Reads CSV tables as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from ...drivers.errors import CsidError
from ...drivers.inputs import read_limited
from ...drivers.recordings import radio_of

MAX_TABLE_BYTES: Final = 16 << 20
_SECONDS: Final = re.compile(r"\+?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS: Final = re.compile(r"[1-9]\d{0,2},\d{3}")
_TIME_WORD: Final = re.compile(
    r"(?:fog|freeze|t|time)?(?:start|end|begin|stop|finish|onset|offset|from|to|until)"
    r"(?:s|ed|ing|time|secs?|ms|frame)?|t[012]?|t(?:min|max|on|off)|times?|timestamp"
)


class NoHeadingError(CsidError):
    """No row of a table names the columns that are required."""


def looks_like_time(column: str) -> bool:
    """Whether a column's name, as `read_table` gives it, suggests a moment."""
    return any(map(_TIME_WORD.fullmatch, column.split("_")))


def read_span(cells: dict[str, str], where: str) -> tuple[float, float] | None:
    """The `start_s` and `end_s` of a row, which may leave both empty."""
    if not cells["start_s"] and not cells["end_s"]:
        return None
    times = []
    for column in ("start_s", "end_s"):
        text = cells[column]
        if _THOUSANDS.fullmatch(text):
            raise CsidError(
                f"{where}: {column} {text!r} could be {text.replace(',', '.')} or "
                f"{text.replace(',', '')} seconds; write one of those"
            )
        if not _SECONDS.fullmatch(text):
            raise CsidError(f"{where}: {column} is {text!r}; write seconds, such as 12.5")
        times.append(float(text.replace(",", ".")))
    if times[1] <= times[0]:
        raise CsidError(f"{where}: end_s {times[1]:g} is not after start_s {times[0]:g}")
    return times[0], times[1]


def read_table(
    table: Path, columns: Sequence[str], *, required: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row of a CSV file, with its line number. Those `columns` that it lacks are empty.

    Its other columns are given too. Names are in lower case, with `_` between their words.
    The heading row is the first that names the `required` columns, and it shows the separator.
    """
    text = read_text(table)
    try:
        for separator in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            names = next((n for n in map(_as_names, reader) if set(required) <= set(n)), None)
            if names is not None:
                break
        else:
            raise NoHeadingError(
                f"{table} has no heading row with the columns {', '.join(required)}"
            )
        if twice := [column for column in columns if names.count(column) > 1]:
            raise CsidError(f"{table} has two columns named {twice[0]}: remove one")
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[len(names) :]):
                raise CsidError(
                    f"{table}, line {reader.line_num}: more cells than headings; "
                    f"put quotes round a value that holds {separator!r}"
                )
            if any(cells) and _as_names(row) != names:
                found = {name: cell for name, cell in zip(names, cells, strict=False) if name}
                yield reader.line_num, dict.fromkeys(columns, "") | found
    except csv.Error as error:
        raise CsidError(f"{table} is not a CSV table: {error}") from error


def _as_names(row: list[str]) -> list[str]:
    return ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in row]


def read_text(table: Path) -> str:
    """A table as text, with plain line ends."""
    content = read_limited(table, MAX_TABLE_BYTES)
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        if radio_of(content):
            raise CsidError(f"{table} is a recording: give a table that lists it") from error
        raise CsidError(f"{table} is not UTF-8 text: save it as CSV UTF-8") from error
