"""Adds rows to a `labels.csv` that csid wrote. A table of any other shape is left alone."""

import csv
import fcntl
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Final, TypeAlias

from ...drivers.errors import CsidError
from ...drivers.outputs import FileKind, Outputs, make_folder
from .labels import COLUMNS, LABELS_FILE, read_rows
from .tables import read_text

Row: TypeAlias = dict[str, str]

_CLIP_COLUMNS: Final = COLUMNS[:5]  # all that a table of real clips needs
_TABLE: Final = FileKind("a table of labels", lambda head: b"path,label," in head[:16])


class LabelWriter:
    """The table of one folder."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / LABELS_FILE

    def rows(self) -> list[Row]:
        """The rows that it has now."""
        text = read_text(self.path) if self.path.exists() else ""
        if not text:
            return []
        if text.partition("\n")[0] not in map(",".join, (_CLIP_COLUMNS, COLUMNS)):
            raise CsidError(
                f"cannot add to {self.path}: its first line is not {','.join(_CLIP_COLUMNS)}; "
                "save it that way, or write into another folder"
            )
        return [row for _, row in read_rows(self.path)]

    @contextmanager
    def replacing(self, name: str, rows: Sequence[Row]) -> Iterator[Outputs]:
        """Outputs for a recording. It and its rows take the place of the old ones together."""
        make_folder(self.path.parent)
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            with Outputs() as outputs:
                yield outputs
                fcntl.flock(folder, fcntl.LOCK_EX)  # simulations often run side by side
                others = [row for row in self.rows() if row["path"] != name]
                own = [row | {"path": name} for row in rows]
                outputs.write(self.path, _TABLE, _as_csv([*others, *own]))
        finally:
            os.close(folder)


def _as_csv(rows: Sequence[Row]) -> bytes:
    used = {column for row in rows for column, cell in row.items() if cell}
    columns = _CLIP_COLUMNS if used <= set(_CLIP_COLUMNS) else COLUMNS
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()
