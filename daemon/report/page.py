"""The report as one HTML file that needs nothing else."""

from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Final

import numpy as np

from ..process.extras import needs_extra
from ..process.text import printable
from . import palette, timeline
from .accuracy import accuracies
from .figures import Figures, by_day, whole
from .local_time import clock_text, local
from .track import SHORTEST_GAP_S, Track
from .trials import Trial

with needs_extra("view"):
    import jinja2

MAX_UNFOLDED: Final = 100  # episodes or gaps of a track; more are folded by day
MAX_GAPS: Final = 100  # of a day; beyond that, the longest
_LENGTH_EDGES_S: Final = (0, 3, 10, 30)


def render(tracks: Sequence[Track], trials: Sequence[Trial], problems: Sequence[str]) -> str:
    """The page. Whatever came from a file is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"duration": duration, "local": local, "clock_text": clock_text}
    environment.globals |= {
        "by_day": by_day,
        "length_classes": _length_classes,
        "palette": palette,
        "timeline": timeline,
        "accuracies": accuracies,
        "max_unfolded": MAX_UNFOLDED,
        "max_gaps": MAX_GAPS,
        "shortest_gap_s": SHORTEST_GAP_S,
    }
    models = {
        it.model_dump_json(): it for t in tracks for capture in t.captures for it in capture.models
    }
    page = environment.get_template("report.html").render(
        wholes=[whole(track) for track in tracks],
        trials=trials,
        problems=problems,
        models=models.values(),
        simulated_freezes=any("fog" in model.simulated_labels for model in models.values())
        or any(it.event.simulated_training for track in tracks for it in track.episodes),
        made=datetime.now(UTC).astimezone(),
        version=version("csid"),
    )
    return printable(page)  # a folder's name need not be UTF-8


def duration(seconds: float | None) -> str:
    """A length of time, as exact as its size deserves."""
    if seconds is None:
        return "\N{EN DASH}"
    if round(seconds, 1) < 60:
        return f"{seconds:.1f} s" if seconds else "0 s"
    if round(seconds) < 3600:
        return "{} min {:02} s".format(*divmod(round(seconds), 60))
    return "{} h {:02} min".format(*divmod(round(seconds / 60), 60))


def _length_classes(figures: Figures) -> dict[str, int]:
    names = [f"{low} to {high} s" for low, high in pairwise(_LENGTH_EDGES_S)]
    lengths_s = [round(episode.length_s, 3) for episode in figures.episodes]
    counts, _ = np.histogram(lengths_s, [*_LENGTH_EDGES_S, np.inf])
    return dict(zip([*names, f"{_LENGTH_EDGES_S[-1]} s or more"], counts.tolist(), strict=True))
