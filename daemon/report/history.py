"""The recent past, from a journal: what happened, and when nothing could have been seen."""

from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from ..events import Event
from ..journal.lines import journal_files, read_journal
from .journals import read_captures
from .track import join_captures


class Outage(NamedTuple):
    """A time in which no model watched a source."""

    source: str
    start: datetime
    end: datetime | None  # None if the journal ends in it
    cause: str  # for people


class History(NamedTuple):
    """Both oldest first."""

    events: list[Event]
    outages: list[Outage]


def read_history(folder: Path, since: datetime) -> History:
    """What a journal holds from a moment on. Raises `CsidError` if a day cannot be read."""
    files = [it for it in journal_files(folder) if it.name >= f"{since.astimezone(UTC).date()}"]
    events = [
        line
        for path in files
        for line in read_journal(path)
        if isinstance(line, Event) and line.time and line.time >= since
    ]
    outages = [
        Outage(
            track.captures[0].source,
            datetime.fromtimestamp(start_s, UTC),
            datetime.fromtimestamp(end_s, UTC) if end_s < track.end_s else None,
            cause,
        )
        for track in join_captures(read_captures(files)[0])
        if track.dated
        for cause, spans in [
            ("no signal", track.running - track.signal),
            ("csid not running", ~track.running),
        ]
        for start_s, end_s in spans.within(max(since.timestamp(), track.start_s), track.end_s)
    ]
    return History(events, sorted(outages, key=attrgetter("start")))
