"""The recent past, from a journal: what happened, and when nothing could have been seen."""

from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from ...models.tasks import TASKS
from ..events import Event
from ..journal.lines import journal_files
from .intervals import Intervals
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
    events: list[Event] = []
    outages = []
    for track in join_captures(read_captures(files, events.append)[0]):
        watched = Intervals.union(it.watched(task) for it in track.captures for task in TASKS)
        outages += [
            Outage(
                track.captures[0].source,
                datetime.fromtimestamp(start_s, UTC),
                datetime.fromtimestamp(end_s, UTC) if end_s < track.end_s else None,
                cause,
            )
            for start_s, end_s, cause in track.find_gaps(watched, list(TASKS))
            if track.dated and (end_s > since.timestamp() or end_s == track.end_s)
        ]
    recent = [event for event in events if event.time and event.time >= since]
    return History(recent, sorted(outages, key=attrgetter("start")))
