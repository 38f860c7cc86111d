"""Finds the times of day in a `labels.csv` in their recordings, through the sidecars."""

from bisect import bisect_right
from pathlib import Path

from ...drivers.errors import CsidError
from ...drivers.recordings import read_packets
from ...models.datasets.spans import EDGES, Times, elapsed_times, lies_within
from ..recording.sidecar import Anchor, Sidecar
from ..report.clock_times import read_moment_s
from ..report.local_time import local


class ClockTimes:
    """A `ClockReader`. 10:15:30 is a time of day, or so long into the file: whichever fits."""

    def __init__(self) -> None:
        self._known: dict[Path, tuple[list[Anchor], float]] = {}  # with the duration

    def __call__(self, recording: Path, cells: dict[str, str], where: str) -> Times | None:
        """The stream times of a row, or None unless its times are times of day."""
        anchors, duration_s = self._timing(recording)
        if not anchors:
            return None
        elapsed = elapsed_times(cells)
        is_elapsed = elapsed is not None and lies_within(elapsed, duration_s)
        began = local(anchors[0].time.timestamp())
        ended = local(anchors[-1].time.timestamp() + duration_s - anchors[-1].stream_s)
        days = [cells["date"]] if cells["date"] else sorted({f"{began:%F}", f"{ended:%F}"})
        try:
            readings = [
                [
                    _stream_s(anchors, read_moment_s(cells[edge], day, f"{where}: {edge}"))
                    for day in days
                ]
                for edge in EDGES
            ]
        except CsidError:
            if is_elapsed:
                return None
            raise
        # Of a recording that crosses midnight, each end takes the day that is nearest.
        start_s, end_s = (min(own, key=lambda it: abs(it - duration_s / 2)) for own in readings)
        if not lies_within((start_s, end_s), duration_s):
            if is_elapsed:
                return None
            raise CsidError(
                f"{where}: {cells['start']} to {cells['end']} lies outside {recording.name}, "
                f"{began:%F %T} to {ended:%T %Z}; check the date and the time zone"
            )
        if elapsed and is_elapsed and abs(elapsed[0] - start_s) > 0.1:
            raise CsidError(
                f"{where}: {cells['start']} could be a time of day, or so long into "
                f"{recording.name}; add the date, or write seconds"
            )
        return max(start_s, 0), end_s

    def _timing(self, recording: Path) -> tuple[list[Anchor], float]:
        if recording not in self._known:
            anchors = Sidecar.beside(recording).anchors
            blocks = filter(len, read_packets(recording)) if anchors else ()
            duration_s = max((float(it.time_s[-1]) for it in blocks), default=0)
            self._known[recording] = anchors, duration_s
        return self._known[recording]


def _stream_s(anchors: list[Anchor], posix_s: float) -> float:
    after = bisect_right(anchors, posix_s, key=lambda anchor: anchor.time.timestamp())
    anchor = anchors[max(after - 1, 0)]
    stream_s = anchor.stream_s + posix_s - anchor.time.timestamp()
    # Stream time may stand still while the clock runs on.
    return round(min(stream_s, anchors[after].stream_s) if after < len(anchors) else stream_s, 3)
