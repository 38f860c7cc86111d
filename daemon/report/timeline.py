"""Lays a stretch of a track out as a strip, in a size that does not grow with its events."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Final

import numpy as np
from numpy.typing import NDArray

from .figures import Figures
from .intervals import Intervals
from .local_time import clock_s, clock_text, local
from .palette import in_drawing_order, look_of

WIDTH: Final = 720  # columns, and units of the strip's SVG
_HEIGHT: Final = 20
_MAX_TICKS: Final = 8
_TICK_STEPS_S: Final = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)


@dataclass(frozen=True)
class Strip:
    """SVG paths on the line y = 0. Activities are filled; the others are stroked."""

    activities: list[tuple[str, str]]  # colour, path
    missing: str
    freezes: str
    ticks: list[tuple[float, str]]  # percent of the width, text


def stretch_strip(figures: Figures) -> Strip:
    """A strip that the figures' stretch fills."""
    start_s, end_s, dated = figures.start_s, figures.end_s, figures.track.dated
    least_s = (end_s - start_s) / _MAX_TICKS
    step_s = next((it for it in _TICK_STEPS_S if it >= least_s), math.ceil(least_s / 3600) * 3600)
    zero_s = clock_s(local(start_s).date()) if dated else 0
    steps = range(math.ceil((start_s - zero_s) / step_s), int((end_s - zero_s) // step_s) + 1)
    form = "%H:%M" if step_s >= 60 else "%H:%M:%S"
    ticks = {
        at_s: clock_text(at_s, form) if dated else f"{at_s:.0f} s"
        for at_s in (zero_s + step * step_s for step in steps)
    }
    return _strip(figures, start_s, max(end_s, start_s + 1e-3), ticks)


def day_strip(first: date, last: date, figures: Figures) -> Strip:
    """A strip from midnight to midnight, blank before the track begins and after it ends."""
    ticks = {clock_s(first, hour): f"{hour:02}:00" for hour in (6, 12, 18) if first == last}
    return _strip(figures, clock_s(first), clock_s(last + timedelta(1)), ticks)


def _strip(figures: Figures, left_s: float, right_s: float, ticks: dict[float, str]) -> Strip:
    track, scale = figures.track, WIDTH / (right_s - left_s)

    def placed(spans: Intervals) -> Intervals:
        return Intervals((spans.within(figures.start_s, figures.end_s).edges - left_s) * scale)

    # In each column the activities are stacked by their shares. Each hides the foot of the last.
    labels = in_drawing_order(figures.activity_s.keys() - {"fog"})
    activities: list[tuple[str, str]] = []
    stack = np.zeros(WIDTH)
    for label in reversed(labels):
        edges = placed(track.activities[label]).edges
        filled = np.column_stack([np.zeros(len(edges)), np.diff(edges)]).cumsum()
        stack += np.diff(np.interp(np.arange(WIDTH + 1), edges.ravel(), filled))
        activities.insert(0, (look_of(label).colour, _area(stack)))
    return Strip(
        activities=activities,
        missing=_path(placed(~track.watched)),
        freezes=_path(placed(track.frozen)),
        ticks=[(100 * (at_s - left_s) * scale / WIDTH, text) for at_s, text in ticks.items()],
    )


def _path(spans: Intervals) -> str:
    """Each span at least a column wide, so that no freeze or gap is left out."""
    starts = np.minimum(spans.edges[:, 0], WIDTH - 1)
    wide = Intervals(np.column_stack([starts, np.maximum(spans.edges[:, 1], starts + 1)]))
    return "".join(f"M{round(start, 1):g} 0H{round(end, 1):g}" for start, end in wide)


def _area(shares: NDArray[np.float64]) -> str:
    """The outline of columns that are filled to these shares."""
    heights = np.append(np.round(shares * _HEIGHT), 0).astype(int)
    steps = np.flatnonzero(np.diff(heights, prepend=0))
    return "M0 0" + "".join(f"H{x}V{-heights[x]}" for x in steps.tolist()) + "Z"
