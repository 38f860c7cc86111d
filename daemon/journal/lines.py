"""What a journal holds, and how to read it.

A journal is a folder with a JSON Lines file for each UTC day. Among the events, which stand as
they were published, are lines that tell when csid was watching. Each file starts with a
`journal.run` and a `journal.source` for each source, so it can be read without the others.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Final, Literal, Self, TypeAlias

from pydantic import AwareDatetime, Field, FiniteFloat, TypeAdapter, ValidationError

from ...drivers.errors import CsidError
from ...drivers.inputs import read_lines
from ...models.store.card import Measurement, ModelCard
from ..events import Event, Origin, Part, Status, Versioned, by_topic
from ..recording.sidecar import Anchor

ALIVE_INTERVAL_S: Final = 10.0  # each second while a freeze is open
MAX_LINE_BYTES: Final = 8 << 20  # above the blocks of zeros that a power cut can leave
MAX_UNREADABLE_LINES: Final = 10_000  # in a row
DOWN_AFTER_S: Final = 30.0  # a run that wrote nothing for longer was not watching meanwhile
PACKED: Final = (".gz", ".xz")

SightSpan: TypeAlias = tuple[str, FiniteFloat, FiniteFloat]  # a `Sight`, from and to in stream time


class ModelInfo(Part):
    """What a reader of events should know about the model that made them."""

    name: str
    task: str
    labels: list[str]
    simulated_labels: list[str]
    trained_on: list[str]
    setting: str | None = None
    measurements: list[Measurement] = Field(default=[])  # of that setting

    @classmethod
    def of(cls, card: ModelCard, setting: str | None) -> Self:
        """What a card says of its model in one setting."""
        own = [it for it in card.measurements if it.setting == setting]
        return cls.model_validate({**dict(card), "setting": setting, "measurements": own})


class Note(Versioned):
    """A line that is in the journal only."""

    run: str
    time: AwareDatetime


class RunNote(Note):
    """A daemon has started or, if `continued`, has gone on into a new day's file."""

    topic: Literal["journal.run"] = "journal.run"
    continued: bool
    models: list[ModelInfo]


class SourceNote(Note):
    """A source is in this state from `time` until its next note or the end of the run.

    A loss of signal is dated to the last packet, so `time` may lie before the previous line's.
    """

    topic: Literal["journal.source"] = "journal.source"
    source: str
    origin: Origin
    simulated: bool = False
    state: str
    models_on: list[str]  # none without a signal
    activity: str | None  # as it stood then; `activity` events change it
    episode: str | None
    stream_s: float = 0  # of the latest packet
    seeks_freezes: bool = True  # False if the config has them ignored


class WatchedNote(Note):
    """The sensor's account of one source since the last such line. The first release wrote none."""

    topic: Literal["journal.watched"] = "journal.watched"
    source: str
    origin: Origin
    packets: int
    spans: dict[str, list[SightSpan]]  # by task; in the time between them there was no signal
    anchors: list[Anchor]  # they date the spans and the events, and overrule those at or after them


class AliveNote(Note):
    """A sign of life. A run without a `journal.stop` crashed after its last line."""

    topic: Literal["journal.alive"] = "journal.alive"
    suspended_s: float = 0  # for so long before `time` the daemon did not get to work


class StopNote(Note):
    """The daemon stopped cleanly."""

    topic: Literal["journal.stop"] = "journal.stop"


Line: TypeAlias = Event | RunNote | SourceNote | WatchedNote | AliveNote | StopNote
_LINE: Final[TypeAdapter[Line | Status]] = by_topic(
    Status, RunNote, SourceNote, WatchedNote, AliveNote, StopNote
)


def written_at(line: Line) -> datetime | None:
    """When a line was written, or for an event when it was decided."""
    if isinstance(line, Note) or line.time is None:
        return line.time
    return line.time + timedelta(seconds=line.decided_s - line.start_s)


def journal_files(folder: Path) -> list[Path]:
    """The days of a journal, oldest first."""
    found = (it for end in ("", *PACKED) for it in folder.glob(f"????-??-??.jsonl{end}"))
    return sorted(found, key=file_order)


def file_order(path: Path) -> tuple[str, bool]:
    """By day. A day that was packed before it was over goes on in a plain file."""
    return path.name.partition(".jsonl")[0], path.suffix == ".jsonl"


def read_journal(path: Path) -> Iterator[Line | None]:
    """The lines of one file, with None for each that is damaged or of an unknown kind."""
    n_unreadable = 0
    for text in read_lines(path, MAX_LINE_BYTES):
        try:
            line, n_unreadable = _LINE.validate_json(text), 0
        except ValidationError as error:
            line, n_unreadable = None, n_unreadable + 1
            if n_unreadable > MAX_UNREADABLE_LINES:
                raise CsidError(
                    f"{path} is no journal: over {MAX_UNREADABLE_LINES:,} lines in a row cannot "
                    "be read"
                ) from error
        if text.strip() and not isinstance(line, Status):  # `listen --json` prints statuses too
            yield line
