"""Sorts the paths given to a report into journals and recordings, and reads them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from ...drivers.errors import CsidError
from ...drivers.recordings import find_recordings
from ...models.tasks import FreezeSetting
from ..recording.sidecar import Sidecar
from .capture import Capture
from .journals import read_captures
from .track import Track, join_captures

_JOURNAL_SUFFIX: Final = ".jsonl"
_OTHER_ARCHIVES: Final = (".bz2", ".zst", ".zip", ".lz4", ".7z", ".Z")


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
            inside = [it for it in path.rglob(f"[!.]*{_JOURNAL_SUFFIX}*") if it.is_file()]
            journals += inside
            try:
                recordings += find_recordings([given])
            except CsidError as error:
                if not inside:
                    next(path.iterdir(), None)  # a folder that we may not open says so
                    raise CsidError(f"{given} holds no journal and no recording") from error
        elif path.is_file() and _is_journal(path):
            journals.append(path)
        else:
            recordings += find_recordings([given])
    for path in journals:
        if path.suffix in _OTHER_ARCHIVES:
            raise CsidError(f"cannot read {path}: unpack it, or pack it with gzip or xz")
    return Inputs(journals, list({Path(it).resolve(): it for it in recordings}.values()))


def _is_journal(path: Path) -> bool:
    with path.open("rb") as file:
        return _JOURNAL_SUFFIX in path.suffixes or file.read(2) == b'{"'


def read_tracks(
    inputs: Inputs,
    models: Sequence[Path],
    freezes: FreezeSetting = "watch",
    sender: int | None = None,
) -> tuple[list[Track], list[str], int]:
    """The tracks, a sentence on each thing that could not be read, and how many were recordings."""
    captures, problems = read_captures(inputs.journals)
    failures: list[str] = []
    if inputs.recordings:
        captures += _play(inputs.recordings, models, freezes, sender, failures)
    problems += failures
    if not captures:
        raise CsidError(problems[0] if problems else "the journal tells of no source yet")
    return join_captures(captures), problems, len(failures)


def _play(
    recordings: list[str],
    model_folders: Sequence[Path],
    freezes: FreezeSetting,
    sender: int | None,
    failures: list[str],
) -> list[Capture]:
    # A report of journals loads no model.
    from ...models.store.folders import load_models
    from ..cli.progress import ReplayProgress
    from .recordings import RecordedStream

    models, captures, stream = load_models(model_folders, freezes), list[Capture](), None
    sidecars = _sidecars_in_order(recordings, failures)
    with ReplayProgress() as progress:
        progress.began(list(sidecars))
        for path, sidecar in sidecars.items():
            if not (stream and stream.goes_on_in(path, sidecar)):
                captures += [stream.finish()] if stream and stream.files else []
                stream = RecordedStream(path, sidecar, models, sender)
            try:
                stream.play(path, sidecar, lambda _, n_bytes: progress.advanced(n_bytes))
                if stream.sensor.failure:
                    failures.append(f"{path}: {stream.sensor.failure}")
            except CsidError as error:
                failures.append(str(error))
            progress.finished(path, None)
    return captures + ([stream.finish()] if stream and stream.files else [])


def _sidecars_in_order(recordings: list[str], failures: list[str]) -> dict[str, Sidecar]:
    """By folder and source, so that the files of one stream stand together."""
    sidecars = {}
    for path in recordings:
        try:
            sidecars[path] = Sidecar.beside(path)
        except CsidError as error:
            failures.append(str(error))

    def place(item: tuple[str, Sidecar]) -> tuple[Path, str, str]:
        path, sidecar = Path(item[0]).resolve(), item[1]
        return path.parent, sidecar.source if sidecar.anchors else "", path.name

    return dict(sorted(sidecars.items(), key=place))
