"""Tells a simulated recording from a real one. Nothing in a `.dat` file itself does."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ...drivers.errors import CsidError
from ...models.datasets.labels import LABELS_FILE, is_simulated_row, read_rows


def is_simulated(recording: str | Path) -> bool:
    """Whether the labels beside a recording or above it say so, as those of `csid simulate` do."""
    path = Path(recording).resolve()
    names = {str(path), str(path).removesuffix(".gz").removesuffix(".xz")}
    for folder in {*path.parents, *Path(recording).absolute().parents}:
        with suppress(OSError):
            table = folder / LABELS_FILE
            if table.is_file() and names & _simulated_paths(table, table.stat().st_mtime_ns):
                return True
    return False


@lru_cache(maxsize=8)
def _simulated_paths(table: Path, _version: int) -> frozenset[str]:
    with suppress(CsidError, ValueError):  # a table of another kind says nothing
        names = {row["path"] for _, row in read_rows(table) if is_simulated_row(row)}
        return frozenset(os.path.realpath(table.parent / it.replace("\\", "/")) for it in names)
    return frozenset()
