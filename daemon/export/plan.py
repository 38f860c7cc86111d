"""Which recordings an export reads, with which labels, and where each goes."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Final

from ...drivers.errors import UsageError
from ...drivers.inputs import unpacked_name
from ...drivers.recordings import find_recordings
from ...models.datasets.labels import LabelledRecording, read_rows, table_in
from ...models.datasets.tables import NoHeadingError
from ..labels.label_set import LabelSet

SUFFIXES: Final = (".npz", ".mat")
_LEVELS_UP: Final = 3  # in which a table of labels is looked for


def labelled_recordings(path: Path, rules: Sequence[str]) -> list[LabelledRecording]:
    """Every recording at a path. Those that no table or folder labels have no spans."""
    files = [*map(Path, find_recordings([path]))]
    folders = [path, *path.resolve().parents[:_LEVELS_UP]]
    tables = filter(None, (table_in(it) for it in folders if it.is_dir()))
    source = next((it for it in tables if it.parent == path or _lists_any(it, files)), None)
    if source is None and path.is_dir() and all(file.parent != path for file in files):
        source = path
    labelled = LabelSet([source] if source else [], rules).recordings
    by_path = {it.path.resolve(): it for it in labelled}
    recordings = [by_path.get(file.resolve()) or LabelledRecording(file) for file in files]
    for recording, file in zip(recordings, files, strict=True):
        recording.path = file
    return recordings


def _lists_any(table: Path, files: Sequence[Path]) -> bool:
    names = {file.name for file in files}
    try:
        return any(PureWindowsPath(row["path"]).name in names for _, row in read_rows(table))
    except NoHeadingError:  # a table of another kind
        return False


def destinations(path: Path, files: Sequence[Path], out: Path, kind: str | None) -> list[Path]:
    """For a file `out` itself. For a folder, its tree again below `out` without a suffix."""
    named = out.suffix.lower() if out.suffix.lower() in SUFFIXES else None
    if kind and named and named != f".{kind}":
        raise UsageError(f"--format {kind} does not fit the name {out}: leave one out")
    if not path.is_dir():
        if not named:
            raise UsageError(f"cannot export to {out}: end its name in {' or '.join(SUFFIXES)}")
        return [out]
    folder, suffix = out.with_suffix("") if named else out, named or f".{kind or 'npz'}"
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"cannot export a folder to the file {folder}: name a folder")
    inside = [file.relative_to(path) for file in files]
    stems = [unpacked_name(it).with_suffix("") for it in inside]
    counts = Counter(stems)
    return [
        folder / f"{stem if counts[stem] == 1 else whole}{suffix}"
        for stem, whole in zip(stems, inside, strict=True)
    ]
