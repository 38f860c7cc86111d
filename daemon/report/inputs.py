"""Sorts the paths given to a report into journals and recordings, and reads them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from ...drivers.errors import CsidError
from ...drivers.recordings import find_recordings
from ...models.tasks import FreezeSetting
from .journals import read_captures
from .track import Capture, Track, join_captures

_JOURNAL_SUFFIX: Final = ".jsonl"


@dataclass
class Inputs:
    """The files that a report is made of."""

    journals: list[Path]
    recordings: list[str]


def find_inputs(paths: Iterable[str]) -> Inputs:
    """Each file as given, and the journals and recordings below each folder, each once."""
    journals, recordings = [], []
    for given in paths:
        path = Path(given)
        if path.is_dir():
            inside = [it for it in path.rglob(f"*{_JOURNAL_SUFFIX}") if it.is_file()]
            journals += inside
            try:
                recordings += find_recordings([given])
            except CsidError as error:
                if not inside:
                    next(path.iterdir(), None)  # a folder that we may not open says so
                    raise CsidError(
                        f"{given} holds no journal (.jsonl) and no recording (.dat)"
                    ) from error
        elif path.is_file() and _is_journal(path):
            journals.append(path)
        else:
            recordings += find_recordings([given])
    return Inputs(journals, list({Path(it).resolve(): it for it in recordings}.values()))


def _is_journal(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == _JOURNAL_SUFFIX or file.read(2) == b'{"'


def read_tracks(
    inputs: Inputs, models: Sequence[Path], freezes: FreezeSetting = "watch"
) -> tuple[list[Track], list[str]]:
    """The tracks, and a sentence on each thing that could not be read."""
    captures, problems = read_captures(inputs.journals)
    if inputs.recordings:
        captures += _play(inputs.recordings, models, freezes, problems)
    if not captures:
        raise CsidError(problems[0] if problems else "the journal tells of no source yet")
    return join_captures(captures), problems


def _play(
    recordings: list[str],
    model_folders: Sequence[Path],
    freezes: FreezeSetting,
    problems: list[str],
) -> list[Capture]:
    # A report of journals loads no model.
    from ...models.store.folders import load_models
    from ..cli.progress import ReplayProgress
    from ..recording.sidecar import Sidecar
    from .recordings import read_capture

    models, captures = load_models(model_folders, freezes), []
    with ReplayProgress() as progress:
        progress.began(recordings)
        for path in recordings:
            try:
                capture = read_capture(
                    path,
                    models,
                    Sidecar.beside(path),
                    lambda _, n_bytes: progress.advanced(n_bytes),
                )
                captures.append(capture)
            except CsidError as error:
                problems.append(str(error))
            progress.finished(path, None)
    return captures
