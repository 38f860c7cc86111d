"""The times in a row of a `labels.csv`, and spans that overlap."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Final, TypeAlias

from ...drivers.errors import CsidError
from ...drivers.span import Span
from .tables import looks_like_time, read_span

Times: TypeAlias = tuple[float, float]  # start and end, in seconds of stream time
# Given a recording, a row and its place: the row's times, if they are times of day.
ClockReader: TypeAlias = Callable[[Path, dict[str, str], str], Times | None]

EDGES: Final = ("start", "end")
_ELAPSED: Final = re.compile(r"(?:(\d{1,3}):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")
_DAYS_BELOW: Final = 0.05  # a span so short is no number of seconds
_END_SLACK_S: Final = 5.0  # a video may run on for so long, or for a tenth of the recording


def read_times(
    recording: Path, cells: dict[str, str], where: str, by_clock: ClockReader | None = None
) -> Times | None:
    """The span of a row; None if it labels the whole recording."""
    if cells["start_s"] or cells["end_s"]:
        return read_span(cells, where)
    if ":" in cells["start"] + cells["end"]:
        times = (by_clock and by_clock(recording, cells, where)) or elapsed_times(cells)
        if times is None:
            raise CsidError(
                f"{where}: start {cells['start']!r} and end {cells['end']!r} are no times within "
                f"{recording.name}; write 00:12.5 or 12.5. Times of day need the sidecar that "
                "`csid record` writes"
            )
        if times[1] <= times[0]:
            raise CsidError(f"{where}: end {cells['end']} is not after start {cells['start']}")
        return times
    if cells["start"] or cells["end"]:
        times = read_span({f"{edge}_s": cells[edge] for edge in EDGES}, where)
        if times and times[1] - times[0] < _DAYS_BELOW:
            raise CsidError(
                f"{where}: start and end are {cells['start']} and {cells['end']}, as a spreadsheet "
                "counts in days; format them as times, or write seconds"
            )
        return times
    if unread := [name for name, cell in cells.items() if cell and looks_like_time(name)]:
        raise CsidError(
            f"{where}: {' and '.join(unread)} may be times, which csid would not read; name the "
            "columns of a span start_s and end_s, in seconds, and rename or remove others"
        )
    return None


def elapsed_times(cells: dict[str, str]) -> Times | None:
    """A row's `start` and `end` as a video player shows them: 01:12.5, or 1:01:12."""
    times = []
    for edge in EDGES:
        if not (parts := _ELAPSED.fullmatch(cells[edge])):
            return None
        hours, minutes, seconds = (float(it.replace(",", ".")) for it in parts.groups("0"))
        times.append(3600 * hours + 60 * minutes + seconds)
    return times[0], times[1]


def lies_within(times: Times, duration_s: float) -> bool:
    """Whether a span can be of a recording that lasts so long."""
    start_s, end_s = times
    slack_s = max(_END_SLACK_S, duration_s / 10)
    return -slack_s <= start_s <= duration_s and 0 < end_s <= duration_s + slack_s


def check_within(spans: Iterable[Span], duration_s: float, recording: Path) -> None:
    """Refuse spans that cannot be of a recording."""
    for span in spans:
        if not (span.is_whole_clip or lies_within(span[1:], duration_s)):
            raise CsidError(
                f"{recording} lasts {duration_s:.1f} s, but {span.label!r} is marked from "
                f"{span.start_s:.10g} to {span.end_s:.10g} s: give seconds since its first packet, "
                "not milliseconds or frames. Times of day need its sidecar"
            )


def join_overlaps(spans: Iterable[Span]) -> list[Span]:
    """The spans in order of time, with those of one label that overlap made one."""
    joined: list[Span] = []
    latest: dict[str, int] = {}  # by label, its place in `joined`
    for span in sorted(spans, key=lambda span: span.start_s):
        at = latest.get(span.label)
        if at is not None and span.start_s < joined[at].end_s:
            joined[at] = joined[at]._replace(end_s=max(span.end_s, joined[at].end_s))
        else:
            latest[span.label] = len(joined)
            joined.append(span)
    return joined
