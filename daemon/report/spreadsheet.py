"""The episodes as CSV."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Final

from ...drivers.outputs import FileKind
from ..process.text import plain
from .local_time import local
from .track import Track
from .trials import Trial

_HEADINGS: Final = (
    "origin source episode start end start_s end_s duration_s reason confidence model "
    "simulated_training trials setting"
)
EPISODES_TABLE: Final = FileKind(
    "a table of episodes",
    lambda head: head.decode("utf-8-sig", "replace").startswith("origin,source,episode,start,end,"),
)
# Where a formula could begin: at a cell's start, or after a semicolon, at which many locales split.
_FORMULA: Final = re.compile(r'(?:^|(?<=;))(?=[ "]*[-=+@])')


def episodes_csv(tracks: Sequence[Track], trials: Sequence[Trial]) -> str:
    """A row for each freeze, whole, with the trials that it reaches into."""
    names: dict[str, list[str]] = {}
    for trial in trials:
        for episode in trial.figures.episodes:
            names.setdefault(episode.event.episode, []).append(trial.name)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_HEADINGS.split())
    for track in tracks:
        for episode in track.episodes:
            event, edges_s = episode.event, (episode.start_s, episode.end_s)
            row = [
                track.origin,
                event.source if event.origin == "replay" else track.name,
                event.episode,
                *(
                    local(it).isoformat(" ", "milliseconds") if track.dated else ""
                    for it in edges_s
                ),
                event.start_s,
                round(event.start_s + episode.length_s, 3),
                round(episode.length_s, 3),
                episode.reason,
                event.confidence,
                event.model,
                str(event.simulated_training).lower(),
                " | ".join(names.get(event.episode, ())),
                event.setting or "",
            ]
            writer.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue()


def as_text(cell: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    return _FORMULA.sub("'", plain(cell))
