"""A folder of labelled clips, as `csid train` reads it: a folder a label, and `labels.csv`."""

import itertools
import random
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Final, NamedTuple

from ...drivers.errors import CsidError, UsageError
from ...drivers.outputs import FileKind, make_folder
from ...drivers.radios import RADIOS
from ...drivers.recordings import radio_of
from ...models.datasets.label_writer import LabelWriter

STILL: Final = "still"
OTHER: Final = "other"
_CLIP: Final = FileKind("a new clip", lambda _: False)  # a real recording is never replaced
_MAX_NAME_BYTES: Final = 100
_HEAD_BYTES: Final = 4096  # tell one clip from another


class Prompt(NamedTuple):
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
        self._folder, self._labels = folder, LabelWriter(folder)
        self._person, self._setup = check_name(person, "person"), check_name(setup, "set-up")
        self._listed = {row["path"] for row in self._labels.rows()}

    def plan(self, labels: Sequence[str], count: int) -> list[Prompt]:
        """The prompts still missing, in shuffled rounds, with negatives in every other round.

        Recorded in blocks, a label could be told by the slow drift of the room alone.
        """
        labels = list(dict.fromkeys(check_name(label, "label") for label in labels))
        negatives = [label for label in (STILL, OTHER) if label not in labels]
        prompts = []
        for trial in range(1, count + 1):
            this_round = [Prompt(label, trial) for label in labels]
            this_round += [Prompt(label, (trial + 1) // 2) for label in negatives if trial % 2]
            prompts += random.sample(this_round, len(this_round))
        done = {prompt: name for prompt in prompts if (name := self._saved_as(prompt))}
        for prompt, name in sorted(done.items()):
            if name not in self._listed:  # the table was deleted, or its row
                self._store(prompt, name, None)
        return [prompt for prompt in prompts if prompt not in done]

    def save(self, prompt: Prompt, records: bytes) -> Path:
        """Store whole records as a clip, with its row."""
        suffix, clip = _as_file(records)
        self._store(prompt, name := self._stem(prompt) + suffix, clip)
        return self._folder / name

    def add(self, label: str, records: bytes) -> Path:
        """Store a clip as the next trial of a label, unless the folder has it already."""
        _, clip = _as_file(records)
        for path in (self._folder / name for name in sorted(self._listed)):
            if path.is_file() and _head(path) == clip[:_HEAD_BYTES]:
                raise CsidError(
                    f"this gesture is saved already, as {path}: to give it another label, "
                    "first delete that file and its row in labels.csv"
                )
        prompts = (Prompt(label, trial) for trial in itertools.count(1))
        return self.save(next(it for it in prompts if not self._saved_as(it)), records)

    def _store(self, prompt: Prompt, name: str, clip: bytes | None) -> None:
        row = {"label": prompt.label, "person": self._person, "setup": self._setup}
        with self._labels.replacing(name, [row | {"trial": str(prompt.trial)}]) as outputs:
            if clip is not None:
                make_folder((self._folder / name).parent)
                outputs.write(self._folder / name, _CLIP, clip)

    def _stem(self, prompt: Prompt) -> str:
        return f"{prompt.label}/{self._person}_{self._setup}_{prompt.trial:03}"

    def _saved_as(self, prompt: Prompt) -> str | None:
        names = (self._stem(prompt) + radio.suffix for radio in RADIOS)
        return next((name for name in names if (self._folder / name).exists()), None)


def _as_file(records: bytes) -> tuple[str, bytes]:
    """The suffix and the content of a recording of whole records."""
    radio = radio_of(records) or RADIOS[0]
    return radio.suffix, radio.file_header + records


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)
