"""Tells a simulated recording from a real one. Nothing in a `.dat` file itself does."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ...drivers.errors import CsidError
from ...models.datasets.labels import LABELS_FILE, is_simulated_row, read_rows


def is_simulated(recording: str | Path) -> bool:
    """Whether the labels beside a recording say so, as those of `csid simulate` do."""
    path = Path(recording).resolve()
    table = path.parent / LABELS_FILE
    if not table.is_file():
        return False
    names = {path.name, path.name.removesuffix(".gz").removesuffix(".xz")}
    return not names.isdisjoint(_simulated_names(table, table.stat().st_mtime_ns))


@lru_cache(maxsize=8)
def _simulated_names(table: Path, _version: int) -> frozenset[str]:
    with suppress(CsidError):  # a table of another kind says nothing
        return frozenset(row["path"] for _, row in read_rows(table) if is_simulated_row(row))
    return frozenset()
