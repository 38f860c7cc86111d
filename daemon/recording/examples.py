"""A folder of labelled clips, as `csid train` reads it: a folder a label, and `labels.csv`."""

import csv
import random
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Final, NamedTuple

from ...drivers.errors import CsidError
from ..errors import UsageError

STILL: Final = "still"
OTHER: Final = "other"
_COLUMNS: Final = ["path", "label", "person", "setup", "trial"]
_MAX_NAME_BYTES: Final = 100


class Take(NamedTuple):
    """One clip to record."""

    label: str
    trial: int


def check_name(name: str, what: str) -> str:
    """A label, person or set-up that can be both a file's name and a cell of a spreadsheet."""
    name = unicodedata.normalize("NFC", name.strip())
    controls = any(unicodedata.category(char) in ("Cc", "Cs") for char in name)
    if not name or name[0] in ".=+-@" or "/" in name or controls or name == "labels.csv":
        raise UsageError(f"{name!r} cannot be a {what}: start with a letter or digit, and use no /")
    if len(name.encode()) > _MAX_NAME_BYTES:
        raise UsageError(f"the {what} {name[:20]!r}... is too long: {_MAX_NAME_BYTES} bytes fit")
    return name


class Examples:
    """The clips of one person in one set-up. Their names tell what has been recorded."""

    def __init__(self, folder: Path, person: str, setup: str) -> None:
        self._folder, self._index = folder, folder / "labels.csv"
        self._person, self._setup = check_name(person, "person"), check_name(setup, "set-up")
        self._listed = self._read_index()

    def plan(self, labels: Sequence[str], count: int) -> list[Take]:
        """The takes still missing, in shuffled rounds, with negatives in every other round.

        Recorded in blocks, a label could be told by the slow drift of the room alone.
        """
        labels = list(dict.fromkeys(check_name(label, "label") for label in labels))
        negatives = [label for label in (STILL, OTHER) if label not in labels]
        takes = []
        for trial in range(1, count + 1):
            this_round = [Take(label, trial) for label in labels]
            this_round += [Take(label, (trial + 1) // 2) for label in negatives if trial % 2]
            takes += random.sample(this_round, len(this_round))
        done = {take for take in takes if (self._folder / self._name(take)).exists()}
        for take in sorted(done):
            self._list(take)  # in case the last run died between a clip and its row
        return [take for take in takes if take not in done]

    def save(self, take: Take, data: bytes) -> None:
        """Store a clip, whole or not at all, and list it."""
        path = self._folder / self._name(take)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            try:
                file.write(data)
                file.flush()
            except BaseException:
                path.unlink()
                raise
        self._list(take)

    def _name(self, take: Take) -> str:
        return f"{take.label}/{self._person}_{self._setup}_{take.trial:03}.dat"

    def _list(self, take: Take) -> None:
        if (name := self._name(take)) in self._listed:
            return
        before = self._index.read_bytes() if self._index.exists() else b""
        with self._index.open("a", encoding="utf-8", newline="") as file:
            rows = csv.writer(file, lineterminator="\n")
            if not before.endswith(b"\n"):
                rows.writerow([] if before else _COLUMNS)
            rows.writerow([name, take.label, self._person, self._setup, take.trial])
        self._listed.add(name)

    def _read_index(self) -> set[str]:
        text = self._index.read_text("utf-8-sig", "replace") if self._index.exists() else ""
        rows = [row for row in csv.reader(text.splitlines()) if row]
        if text and rows[:1] != [_COLUMNS]:
            raise CsidError(
                f"cannot add to {self._index}: its first line is not {','.join(_COLUMNS)}; "
                "save it that way, or record into another folder"
            )
        return {row[0] for row in rows}
