"""Tells a simulated recording from a real one."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Final

from ...drivers.errors import CsidError
from ...drivers.inputs import read_chunks, unpacked_name
from ...drivers.simulator.mark import is_marked_simulated
from ...models.datasets.labels import is_simulated_row, read_rows, table_in

_HEAD_BYTES: Final = 4096


def is_simulated(recording: str | Path) -> bool:
    """Whether its records bear the simulator's mark, or the labels beside or above it say so."""
    path = Path(recording).resolve()
    with suppress(CsidError, OSError):
        if path.is_file() and is_marked_simulated(next(read_chunks(path, _HEAD_BYTES), b"")):
            return True
    names = {str(path), str(unpacked_name(path))}
    for folder in {*path.parents, *Path(recording).absolute().parents}:
        with suppress(OSError):
            table = _table_in(folder, folder.stat().st_mtime_ns)
            if table and names & _simulated_paths(table, table.stat().st_mtime_ns):
                return True
    return False


@lru_cache(maxsize=64)
def _table_in(folder: Path, _version: int) -> Path | None:
    return table_in(folder)  # it lists the folder, which is too slow to do for each file there


@lru_cache(maxsize=8)
def _simulated_paths(table: Path, _version: int) -> frozenset[str]:
    with suppress(CsidError, ValueError):  # a table of another kind says nothing
        names = {row["path"] for _, row in read_rows(table) if is_simulated_row(row)}
        return frozenset(os.path.realpath(table.parent / it.replace("\\", "/")) for it in names)
    return frozenset()
