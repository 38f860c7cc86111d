"""Keeps the `labels.csv` of a folder of simulated recordings, ready for training and scoring."""

import csv
import fcntl
from collections.abc import Iterable
from pathlib import Path
from typing import Final

from ..errors import CsidError
from .body import Span

_COLUMNS: Final = ["path", "label", "person", "setup", "trial", "start_s", "end_s", "origin"]


class LabelFile:
    """The rows of one recording in the `labels.csv` beside it."""

    def __init__(self, recording: Path) -> None:
        self._recording = recording
        self.path = recording.with_name("labels.csv")

    def _check(self, rows: list[list[str]]) -> None:
        """Refuse to write over a recording or labels that the simulator did not make."""
        if rows and rows[0] != _COLUMNS:
            raise CsidError(
                f"{self.path} was not written by the simulator: simulate into another folder"
            )
        is_ours = any(row[0] == self._recording.name for row in rows)
        if self._recording.is_file() and self._recording.stat().st_size and not is_ours:
            raise CsidError(
                f"{self._recording} exists and may be a real recording: remove it, or choose "
                "another name"
            )

    def claim(self, spans: Iterable[Span], person: str, seed: int) -> None:
        """Replace this recording's rows, and keep those of the others."""
        name, room = self._recording.name, f"simulated-{seed}"
        if not self.path.exists():
            self._check([])
        with self.path.open("a", newline="", encoding="utf-8") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # simulations often run side by side
            rows = self._rows()
            self._check(rows)
            others = [row for row in rows[1:] if row[0] != name]
            own = [
                [name, label, person, room, "1", f"{start_s:.3f}", f"{end_s:.3f}", "simulated"]
                for label, start_s, end_s in spans
            ]
            file.truncate(0)
            csv.writer(file, lineterminator="\n").writerows([_COLUMNS, *others, *own])
            file.flush()

    def _rows(self) -> list[list[str]]:
        with self.path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
            return [row for row in csv.reader(file) if row]
