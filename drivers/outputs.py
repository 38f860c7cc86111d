"""The one way in which commands write results.

An output never replaces an input, nor a file of another kind. It is written whole or not at all.
Since it may hold health data, it is closed to other users.
"""

import os
import secrets
import shutil
import signal
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedWriter
from pathlib import Path
from typing import Final, NamedTuple, Self

from .errors import CsidError, UsageError

FILE_MODE: Final = 0o640
FOLDER_MODE: Final = 0o750
_END_BYTES: Final = 64 << 10
_STOP_SIGNALS: Final = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class FileKind(NamedTuple):
    """What a command writes, and so may replace."""

    name: str  # as in "a report"
    matches: Callable[[bytes], bool]  # given a file's first bytes, then its last


def check_output(path: Path, kind: FileKind, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before the work is done, an output that would destroy something."""
    if not path.exists():
        if not path.resolve().parent.is_dir():
            raise UsageError(f"cannot write {path}: there is no folder {path.parent}")
    elif not _is_stream(path):
        if any(it and Path(it).exists() and path.samefile(it) for it in inputs):
            raise UsageError(f"this would overwrite {path}, which is an input: choose another name")
        if not path.is_file():
            raise UsageError(f"cannot write {path}: it is not a file")
        with path.open("rb") as file:
            ends = file.read(_END_BYTES)
            file.seek(max(len(ends), path.stat().st_size - _END_BYTES))
            ends += file.read()
        if ends and not kind.matches(ends):
            raise UsageError(
                f"this would overwrite {path}, which is not {kind.name}: choose another name, "
                "or remove it"
            )


def check_output_folder(folder: Path) -> None:
    """Refuse, before the work is done, a folder that holds something or cannot be made."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder: choose another name, or remove it")
    nearest = next(parent for parent in folder.resolve().parents if parent.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise UsageError(f"cannot write {folder}: {nearest} is not a folder that you may write in")


def make_folder(folder: Path) -> None:
    """Make a folder and those above it, all closed to other users."""
    for missing in [it for it in (folder, *folder.parents) if not it.is_dir()][::-1]:
        missing.mkdir(FOLDER_MODE, exist_ok=True)


def create(path: Path, mode: int = FILE_MODE) -> BufferedWriter:
    """Open a new file, closed to other users. It is an error if the name is taken."""
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb")


class Outputs:
    """Results that belong together. They are hidden drafts until the `with` block ends well."""

    def __init__(self) -> None:
        self._drafts: list[tuple[Path, Path]] = []  # draft, destination

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with _uninterrupted():
            try:
                for draft, path in self._drafts if error is None else ():
                    with _naming(path):
                        draft.replace(path)
            finally:
                for draft, _path in self._drafts:
                    shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)

    def write(
        self, path: Path, kind: FileKind, content: bytes | Iterable[bytes], mode: int = FILE_MODE
    ) -> None:
        """Write a file. A pipe or a terminal, such as /dev/stdout, is written to at once."""
        check_output(path, kind)
        chunks = [content] if isinstance(content, bytes) else content
        with _naming(path):
            if _is_stream(path):
                with path.open("wb") as file:
                    file.writelines(chunks)
            else:
                # What was closed to the group stays so.
                kept = stat.S_IMODE(path.stat().st_mode) | 0o600 if path.exists() else mode
                _write_new(self._draft_for(path), chunks, mode & kept)

    def write_folder(self, folder: Path, files: dict[str, bytes]) -> None:
        """Write a new folder."""
        check_output_folder(folder)
        with _naming(folder):
            make_folder(draft := self._draft_for(folder))
            for name, content in files.items():
                _write_new(draft / name, [content], FILE_MODE)

    def _draft_for(self, path: Path) -> Path:
        path = path.resolve()  # a link stays a link
        self._drafts.append((path.with_name(f".csid-{secrets.token_hex(6)}"), path))
        return self._drafts[-1][0]


def write_output(path: Path, kind: FileKind, content: bytes, mode: int = FILE_MODE) -> None:
    """Write one file that stands alone."""
    with Outputs() as outputs:
        outputs.write(path, kind, content, mode)


def _is_stream(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device()


def _write_new(path: Path, chunks: Iterable[bytes], mode: int) -> None:
    with create(path, mode) as file:
        file.writelines(chunks)
        file.flush()
        os.fsync(file)  # or a power cut could leave an empty file under the old one's name


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CsidError(f"cannot write {path}: {error.strerror}; it is as it was") from error


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C until the block is over. Only the main thread can, or need, do that."""
    caught: list[int] = []
    try:
        with ExitStack() as restore:
            is_main = threading.current_thread() is threading.main_thread()
            for number in _STOP_SIGNALS if is_main else ():
                before = signal.signal(number, lambda number, _: caught.append(number))
                restore.callback(signal.signal, number, before)
            yield
    finally:
        for put_off in caught:
            signal.raise_signal(put_off)
