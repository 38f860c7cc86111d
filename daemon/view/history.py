"""The last day of a journal, as a message for the page."""

import os
from collections import defaultdict, deque
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Final

from ...drivers.errors import CsidError
from ..events import Event
from ..journal.writer import SERVICE_STATE, default_folder
from ..process.text import printable
from ..report.history import read_history

_MOST: Final = 1001  # of each topic: one more than the page keeps, so it can tell that some are cut


def usual_journal() -> Path | None:
    """The journal of this user's daemon, else that of the service, if there is one."""
    return next(filter(os.path.isdir, (default_folder(), SERVICE_STATE / "journal")), None)


def history_message(folder: Path | None) -> dict[str, Any]:
    """Events and outages, or a note on why there are none."""
    if folder is None:
        return _without_journal("no journal was found")
    try:
        if not os.access(folder, os.R_OK | os.X_OK):
            return _without_journal(f"{folder} cannot be read")
        history = read_history(folder, datetime.now(UTC) - timedelta(days=1))
    except (CsidError, OSError) as error:
        return _without_journal(str(error))
    latest = defaultdict[str, deque[Event]](lambda: deque(maxlen=_MOST))
    for event in history.events:
        latest[event.topic].append(event)
    return {
        "topic": "view.history",
        "note": "The last 24 hours",
        "events": [it.model_dump(mode="json") for own in latest.values() for it in own],
        "outages": [
            it._asdict() | {"start": it.start.isoformat(), "end": it.end and it.end.isoformat()}
            for it in history.outages[-_MOST:]
        ],
    }


def _without_journal(why: str) -> dict[str, Any]:
    return {"topic": "view.history", "note": printable(f"Since this page was opened: {why}")}
