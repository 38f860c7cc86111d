"""Writes a source's records to files in its radio's format, each with a sidecar that dates it."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Final, NamedTuple, Self

import click

from ...drivers.anchors import Anchors
from ...drivers.errors import CsidError
from ...drivers.outputs import create, make_folder
from ...drivers.radios import RADIOS
from ...drivers.radios.base import Radio
from ...drivers.recordings import radio_of
from ...drivers.stream import PacketStream
from ..process.stopping import StopRequest
from .sidecar import Anchor, Sidecar
from .tap import Chunk, Tap

_SAVE_EVERY_S: Final = 5.0
_SILENCE_S: Final = 3.0


class Limits(NamedTuple):
    """When to start a new file, and when to stop."""

    file_bytes: float
    file_s: float
    total_s: float = math.inf


class RecordingWriter:
    """One new file. It holds whole records only, even after the disk fills up."""

    def __init__(self, path: Path, source: str, radio: Radio = RADIOS[0]) -> None:
        self.path, self.radio, self.size, self.duration_s = path, radio, 0, 0.0
        self._file = create(path).detach()  # unbuffered
        self._stream = PacketStream()  # times the bytes as a replay of this file will
        self._source, self._anchors, self._saved_s = source, Anchors(), -math.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        if self.size:
            self._save_sidecar()
        else:
            self.path.unlink()

    @property
    def records(self) -> int:
        """CSI records so far."""
        return self._stream.counts.records

    def write(self, chunk: Chunk) -> None:
        """Append records."""
        data = chunk.data if self.size else self.radio.file_header + chunk.data
        try:
            left = memoryview(data)
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            self._file.truncate(self.size)
            raise CsidError(
                f"cannot write {self.path}: {error.strerror}; what was recorded before is whole"
            ) from error
        self.size += len(data)
        packets = self._stream.feed(data)
        if len(packets):
            self.duration_s = float(packets.time_s[-1])
            if chunk.time:
                self._anchors.note(packets, chunk.time.timestamp() - self.duration_s)
        if time.monotonic() - self._saved_s >= _SAVE_EVERY_S:
            self._save_sidecar()

    def _save_sidecar(self) -> None:
        if self._anchors.changed_s < math.inf:
            anchors = [Anchor.of(*it) for it in self._anchors.points]
            Sidecar(source=self._source, anchors=anchors).save_beside(self.path)
            self._saved_s, self._anchors.changed_s = time.monotonic(), math.inf


def record(tap: Tap, folder: Path, limits: Limits) -> None:
    """Record until the source ends, time is up or a signal comes. Prints each file's path."""
    make_folder(folder)
    numbers, n_records = count(1), 0
    with StopRequest() as stop:
        chunks = _chunks(tap, stop, limits.total_s)
        chunk, radio = next(chunks, None), RADIOS[0]
        while chunk:
            radio = radio_of(chunk.data) or radio
            with _create(folder, tap.name, radio, numbers) as recording:
                click.echo(recording.path)
                # A sender of another radio may have taken over the source.
                while chunk and radio_of(chunk.data) in (radio, None):
                    recording.write(chunk)
                    if recording.size >= limits.file_bytes or recording.duration_s >= limits.file_s:
                        chunk = None
                    else:
                        chunk = next(chunks, None)
            chunk = chunk or next(chunks, None)
            n_records += recording.records
    if not n_records:
        raise CsidError(f"no CSI came from {tap.name}: `csid doctor` can tell why")
    click.echo(f"recorded {n_records} CSI records; {tap.rejected} were damaged", err=True)
    if tap.missed:
        raise CsidError(
            f"{tap.missed} blocks are missing: the disk did not keep up with the daemon"
        )


def _create(folder: Path, source: str, radio: Radio, numbers: Iterator[int]) -> RecordingWriter:
    while True:
        path = folder / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{next(numbers):04}{radio.suffix}"
        if not Sidecar.path_for(path).exists():
            with suppress(FileExistsError):
                return RecordingWriter(path, source, radio)


def _chunks(tap: Tap, stop: StopRequest, total_s: float) -> Iterator[Chunk]:
    """The chunks that hold something, with a word to the user when none do."""
    heard_s = time.monotonic()
    end_s, last = heard_s + total_s, False
    while not (last or tap.ended):
        last = stop.made or time.monotonic() >= end_s
        chunk = tap.read()
        if chunk.data:
            heard_s = time.monotonic()
            yield chunk
        elif time.monotonic() - heard_s > _SILENCE_S:
            heard_s = math.inf
            click.echo(f"nothing is coming from {tap.name}; still waiting", err=True)
