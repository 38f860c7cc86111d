"""Reads labelled recordings: a folder for each label, or a `labels.csv`."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from ...drivers.errors import CsidError
from ...drivers.inputs import read_chunks
from ...drivers.recordings import find_recordings
from ...drivers.span import Span
from .names import name_key
from .spans import EDGES, ClockReader, read_times
from .tables import NoHeadingError, read_table

LABELS_FILE: Final = "labels.csv"
COLUMNS: Final = ("path", "label", "person", "setup", "trial", "start_s", "end_s", "origin")
_READ_COLUMNS: Final = (*COLUMNS, *EDGES, "date")


@dataclass
class LabelledRecording:
    """A file and what is known about it."""

    path: Path
    spans: list[Span] = field(default_factory=list)
    person: str = ""
    setup: str = ""
    trial: str = ""
    simulated: bool = False
    unread_columns: frozenset[str] = frozenset()  # of its table

    @property
    def label(self) -> str:
        """The label of a clip, which has one span."""
        return self.spans[0].label


def read_recordings(
    folders: Iterable[Path], by_clock: ClockReader | None = None
) -> list[LabelledRecording]:
    """The labelled recordings of these folders. Each name keeps its first spelling."""
    recordings: dict[Path, LabelledRecording] = {}
    spellings: dict[tuple[str, str], str] = {}

    def spelled(column: str, name: str) -> str:
        return spellings.setdefault((column, name_key(name)), unicodedata.normalize("NFC", name))

    for folder in folders:
        for row in _rows_of(folder, by_clock):
            recording = recordings.setdefault(row.path.resolve(), row)
            row.person, row.setup = spelled("person", row.person), spelled("setup", row.setup)
            span = row.spans.pop()
            if any(unicodedata.category(character) == "Cc" for character in span.label):
                raise CsidError(f"{row.path}: the label {span.label!r} has a control character")
            recording.spans.append(span._replace(label=spelled("label", span.label)))
    for recording in recordings.values():
        recording.spans = list(dict.fromkeys(recording.spans))
        _check_whole_labels(recording)
    return list(recordings.values())


def _check_whole_labels(recording: LabelledRecording) -> None:
    whole = [span.label for span in recording.spans if span.is_whole_clip]
    if len(whole) > 1:
        raise CsidError(
            f"{recording.path} is labelled both {whole[0]!r} and {whole[1]!r}: "
            "give each label its start_s and end_s, or remove one"
        )
    if sum(span.label in whole for span in recording.spans) > 1:
        raise CsidError(
            f"{recording.path} is labelled {whole[0]!r} both as a whole and at marked times: "
            "fill in the row that has no times, or remove it"
        )


def fingerprint(path: Path) -> str:
    """Names a recording by its content, whatever the file is called or packed with."""
    digest = hashlib.sha256()
    for chunk in read_chunks(path):
        digest.update(chunk)
    return digest.hexdigest()[:12]


def read_rows(table: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows of a `labels.csv` as text, each with its line number."""
    return read_table(table, _READ_COLUMNS, required=("path", "label"))


def is_simulated_row(row: dict[str, str]) -> bool:
    """Whether a row's recording is simulated."""
    return row["origin"].lower() == "simulated"


def table_in(folder: Path) -> Path | None:
    """A folder's `labels.csv`, in any letter case."""
    return min(folder.glob("".join(f"[{it}{it.upper()}]" for it in LABELS_FILE)), default=None)


def _rows_of(folder: Path, by_clock: ClockReader | None) -> list[LabelledRecording]:
    if folder.is_file():
        return _read_table(folder, by_clock)
    if not folder.is_dir():
        raise CsidError(f"{folder} does not exist: check the path")
    if table := table_in(folder):
        return _read_table(table, by_clock)
    paths = [*map(Path, find_recordings([folder]))]
    inner = {folder / it for path in paths for it in path.relative_to(folder).parents}
    tables = {it.parent: it for it in map(table_in, sorted(inner)) if it and _labels_real_files(it)}
    rows = [row for table in tables.values() for row in _read_table(table, by_clock)]
    for path in (it for it in paths if tables.keys().isdisjoint(it.parents)):
        label, *rest = path.relative_to(folder).parts
        if not rest:
            raise CsidError(
                f"{path} has no label: put it in a folder named after its label, "
                f"or list it in {folder / LABELS_FILE}"
            )
        rows.append(LabelledRecording(path, [Span(label)]))
    return rows


def _labels_real_files(table: Path) -> bool:
    """`csid simulate` leaves a table beside each file, also in a folder named after a label."""
    try:
        return not all(is_simulated_row(row) for _, row in read_rows(table))
    except NoHeadingError:  # a table of another kind
        return False


def _read_table(table: Path, by_clock: ClockReader | None) -> list[LabelledRecording]:
    rows = []
    for line, cells in read_rows(table):
        where = f"{table}, line {line}"
        for column in ("path", "label"):
            if not cells[column]:
                raise CsidError(f"{where}: the {column} is empty; fill it in or remove the row")
        path = table.parent / cells["path"].replace("\\", "/")
        if not path.is_file():
            raise CsidError(f"{where}: {path} does not exist; paths start at the table's folder")
        span = Span(cells["label"], *read_times(path, cells, where, by_clock) or ())
        trial = cells["trial"].removesuffix(".0")  # a column of numbers may be saved so
        about = cells["person"], cells["setup"], trial, is_simulated_row(cells)
        rows.append(LabelledRecording(path, [span], *about, frozenset(cells) - {*_READ_COLUMNS}))
    if not rows:
        raise CsidError(f"{table} lists no recordings")
    return rows
