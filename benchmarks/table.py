"""What the benchmarks share: the table's rows, and ways to watch a process."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Final, NamedTuple

CSID: Final = str(Path(sys.executable).with_name("csid"))


class Row(NamedTuple):
    """One line of the table."""

    measure: str
    result: str


def show(rows: Iterable[Row]) -> None:
    """Print rows as Markdown, each as soon as it is there."""
    print("| Measure | Result |\n|---|---|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def memory_mb(pid: int) -> float:
    """A process's resident memory now; 0 once it has ended."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6
