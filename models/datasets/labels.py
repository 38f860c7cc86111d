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
from .tables import read_span, read_table

LABELS_FILE: Final = "labels.csv"
COLUMNS: Final = ("path", "label", "person", "setup", "trial", "start_s", "end_s", "origin")


@dataclass
class LabelledRecording:
    """A file and what is known about it."""

    path: Path
    spans: list[Span] = field(default_factory=list)
    person: str = ""
    setup: str = ""
    trial: str = ""
    simulated: bool = False

    @property
    def label(self) -> str:
        """The label of a clip, which has one span."""
        return self.spans[0].label


def read_recordings(folders: Iterable[Path]) -> list[LabelledRecording]:
    """The labelled recordings of these folders. Names that differ only in case are one name."""
    recordings: dict[Path, LabelledRecording] = {}
    spellings: dict[tuple[str, str], str] = {}

    def spelled(column: str, name: str) -> str:
        name = unicodedata.normalize("NFC", name)
        return spellings.setdefault((column, name.casefold()), name)

    for folder in folders:
        for row in _rows_of(folder):
            recording = recordings.setdefault(row.path.resolve(), row)
            row.person, row.setup = spelled("person", row.person), spelled("setup", row.setup)
            span = row.spans.pop()
            if any(unicodedata.category(character) == "Cc" for character in span.label):
                raise CsidError(f"{row.path}: the label {span.label!r} has a control character")
            span = span._replace(label=spelled("label", span.label))
            if span in recording.spans:
                continue
            if span.is_whole_clip and any(old.is_whole_clip for old in recording.spans):
                raise CsidError(
                    f"{row.path} is labelled both {recording.label!r} and {span.label!r}: "
                    "give each label its start_s and end_s, or remove one"
                )
            recording.spans.append(span)
    return list(recordings.values())


def fingerprint(path: Path) -> str:
    """Names a recording by its content, whatever the file is called or packed with."""
    digest = hashlib.sha256()
    for chunk in read_chunks(path):
        digest.update(chunk)
    return digest.hexdigest()[:12]


def read_rows(table: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows of a `labels.csv` as text, each with its line number."""
    return read_table(table, COLUMNS, required=("path", "label"))


def is_simulated_row(row: dict[str, str]) -> bool:
    """Whether a row's recording is simulated."""
    return row["origin"].lower() == "simulated"


def _rows_of(folder: Path) -> list[LabelledRecording]:
    if folder.is_file():
        return _read_table(folder)
    if not folder.is_dir():
        raise CsidError(f"{folder} does not exist: check the path")
    for path in sorted(folder.iterdir()):
        if path.name.lower() == LABELS_FILE:
            return _read_table(path)
    rows = []
    for path in map(Path, find_recordings([folder])):
        label, *rest = path.relative_to(folder).parts
        if not rest:
            raise CsidError(
                f"{path} has no label: put it in a folder named after its label, "
                f"or list it in {folder / LABELS_FILE}"
            )
        rows.append(LabelledRecording(path, [Span(label)]))
    return rows


def _read_table(table: Path) -> list[LabelledRecording]:
    rows = []
    for line, cells in read_rows(table):
        where = f"{table}, line {line}"
        for column in ("path", "label"):
            if not cells[column]:
                raise CsidError(f"{where}: the {column} is empty; fill it in or remove the row")
        path = table.parent / cells["path"].replace("\\", "/")
        if not path.is_file():
            raise CsidError(f"{where}: {path} does not exist; paths start at the table's folder")
        span = Span(cells["label"], *read_span(cells, where) or ())
        simulated = is_simulated_row(cells)
        trial = cells["trial"].removesuffix(".0")  # a column of numbers may be saved so
        rows.append(
            LabelledRecording(path, [span], cells["person"], cells["setup"], trial, simulated)
        )
    if not rows:
        raise CsidError(f"{table} lists no recordings")
    return rows
