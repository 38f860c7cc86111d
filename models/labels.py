"""Reads labelled recordings: a folder for each label, or a `labels.csv`."""

import hashlib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final, NamedTuple

from ..drivers.errors import CsidError
from ..drivers.files import find_recordings
from ..drivers.inputs import read_chunks
from .tables import read_span, read_table

LABELS_FILE: Final = "labels.csv"
COLUMNS: Final = ("path", "label", "person", "setup", "trial", "start_s", "end_s", "origin")


class Mark(NamedTuple):
    """A label on a span of stream time, or on the whole recording if the times are None."""

    label: str
    start_s: float | None = None
    end_s: float | None = None


@dataclass
class Recording:
    """A file and what is known about it."""

    path: Path
    marks: list[Mark] = field(default_factory=list)
    person: str = ""
    setup: str = ""
    trial: str = ""
    simulated: bool = False

    @property
    def label(self) -> str:
        """The label of a clip, which has one mark."""
        return self.marks[0].label


def read_recordings(folders: Iterable[Path]) -> list[Recording]:
    """The labelled recordings of these folders. Names that differ only in case are one name."""
    recordings: dict[Path, Recording] = {}
    spellings: dict[tuple[str, str], str] = {}

    def spelled(column: str, name: str) -> str:
        name = unicodedata.normalize("NFC", name)
        return spellings.setdefault((column, name.casefold()), name)

    for folder in folders:
        for row in _rows_of(folder):
            recording = recordings.setdefault(row.path.resolve(), row)
            row.person, row.setup = spelled("person", row.person), spelled("setup", row.setup)
            mark = row.marks.pop()
            if any(unicodedata.category(character) == "Cc" for character in mark.label):
                raise CsidError(f"{row.path}: the label {mark.label!r} has a control character")
            mark = mark._replace(label=spelled("label", mark.label))
            if mark in recording.marks:
                continue
            if mark.start_s is None and any(old.start_s is None for old in recording.marks):
                raise CsidError(
                    f"{row.path} is labelled both {recording.label!r} and {mark.label!r}: "
                    "give each label its start_s and end_s, or remove one"
                )
            recording.marks.append(mark)
    return list(recordings.values())


def fingerprint(path: Path) -> str:
    """Names a recording by its content, whatever the file is called or packed with."""
    digest = hashlib.sha256()
    for chunk in read_chunks(path):
        digest.update(chunk)
    return digest.hexdigest()[:12]


def _rows_of(folder: Path) -> list[Recording]:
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
        rows.append(Recording(path, [Mark(label)]))
    return rows


def _read_table(table: Path) -> list[Recording]:
    rows = []
    for line, cells in read_table(table, COLUMNS, required=("path", "label")):
        where = f"{table}, line {line}"
        for column in ("path", "label"):
            if not cells[column]:
                raise CsidError(f"{where}: the {column} is empty; fill it in or remove the row")
        path = table.parent / cells["path"].replace("\\", "/")
        if not path.is_file():
            raise CsidError(f"{where}: {path} does not exist; paths start at the table's folder")
        mark = Mark(cells["label"], *read_span(cells, where))
        simulated = cells["origin"].lower() == "simulated"
        trial = cells["trial"].removesuffix(".0")  # a column of numbers may be saved so
        rows.append(Recording(path, [mark], cells["person"], cells["setup"], trial, simulated))
    if not rows:
        raise CsidError(f"{table} lists no recordings")
    return rows
