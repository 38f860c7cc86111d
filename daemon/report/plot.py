"""Draws one recording: amplitude, Doppler, motion, packet timing and events."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from ...drivers.packets import Packets
from ...models.frontend.frames import DOPPLER_HZ, FRAME_RATE_HZ, GATE_DB, N_SHOWN, WINDOW_S, Frames
from ...models.store.model import Model
from ..process.extras import needs_extra
from ..process.text import plain
from ..recording.sidecar import Sidecar
from .columns import Columns
from .intervals import Intervals
from .palette import MISSING, MOTION, in_drawing_order, look_of
from .plot_file import check_plot_path, save_plot
from .recordings import RecordedStream
from .track import Track

with needs_extra("view"):
    from matplotlib import rc_context
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_INK: Final = "#1f62a8"
_STYLE: Final[dict[Any, Any]] = {
    "font.size": 9,
    "text.parse_math": False,  # names are text, even with dollar signs
    "axes.edgecolor": "#8794a2",
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "hatch.linewidth": 0.5,
}


class _Signal:
    """Gathers what is drawn, in memory that does not grow with the recording."""

    def __init__(self) -> None:
        # A frame is drawn at its middle. Each column keeps its highest value, so that a short
        # movement or gap still shows in an hour.
        self.amplitude_db = Columns(N_SHOWN, 1 / FRAME_RATE_HZ)
        self.doppler_db = Columns(len(DOPPLER_HZ), 1 / FRAME_RATE_HZ)
        self.motion_db = Columns(1, 1 / FRAME_RATE_HZ)
        self.wait_ms = Columns(1, 1e-3)
        self.n_packets, self._last_s = 0, np.nan

    def add_frames(self, frames: Frames) -> None:
        time_s = frames.time_s - WINDOW_S / 2
        self.amplitude_db.add(time_s, frames.amplitude_db)
        self.doppler_db.add(time_s, np.where(frames.is_real, frames.doppler_db, np.nan))
        self.motion_db.add(time_s, frames.motion_db[:, None])

    def add_packets(self, packets: Packets, _n_bytes: int) -> None:
        self.wait_ms.add(
            packets.time_s, 1e3 * np.diff(packets.time_s, prepend=self._last_s)[:, None]
        )
        self.n_packets += len(packets.time_s)
        self._last_s = packets.time_s[-1]


def plot_recording(
    path: str, out: Path, models: Sequence[Model], sender: int | None = None
) -> None:
    """Play a recording through the models, and save the picture of it."""
    check_plot_path(out, [path])
    with rc_context(_STYLE):
        save_plot(draw_recording(path, models, sender), out)


def draw_recording(path: str, models: Sequence[Model], sender: int | None = None) -> Figure:
    """The five panels, on one axis of stream time."""
    signal, undated = _Signal(), Sidecar(source=path)
    stream = RecordedStream(path, undated, models, sender)
    stream.sensor.on_frames = signal.add_frames
    stream.play(path, undated, signal.add_packets)
    if stream.sensor.failure:
        raise stream.sensor.failure
    capture = stream.finish()
    track = Track(capture.source, [capture])
    n_rows = len(track.activities) + len({label for _, label in track.gestures}) + 2
    heights = [2, 2, 1.1, 1.1, max(0.8, 0.22 * n_rows)]
    figure = Figure((12, sum(heights) + 2), layout="constrained")
    amplitude, doppler, motion, timing, events = figure.subplots(
        5, sharex=True, height_ratios=heights
    )
    rate_hz = (signal.n_packets - 1) / track.end_s if track.end_s else 0
    facts = f"{signal.n_packets:,} packets, {track.end_s:.1f} s, {rate_hz:.1f} Hz"
    if track.origin == "simulated":
        facts = f"SIMULATED: {facts}"
    figure.suptitle(f"{plain(track.name)}\n{facts}", fontsize=11)

    amplitude.set(title="Amplitude", ylabel="Subcarrier")
    rows = (0.5, N_SHOWN + 0.5)
    levels = signal.amplitude_db.highest
    limits = np.nanpercentile(levels, [1, 99.5]) if np.isfinite(levels).any() else (-1, 1)
    _heat(amplitude, signal.amplitude_db, levels, rows, limits, "viridis", "dB, against the mean")

    doppler.set(title="Doppler", ylabel="Shift (Hz)")
    levels, rows = signal.doppler_db.highest, (DOPPLER_HZ[0] - 1, DOPPLER_HZ[-1] + 1)
    _heat(doppler, signal.doppler_db, levels, rows, (0, 35), "magma", "dB above the noise")
    highest_hz = np.abs(DOPPLER_HZ[np.isfinite(levels).any(axis=0)]).max(initial=8) + 1
    doppler.set_ylim(-highest_hz, highest_hz)
    motion.set(title="Motion", ylabel="dB above\nthe noise")
    motion.plot(signal.motion_db.middles_s, signal.motion_db.highest, color=_INK, linewidth=0.8)
    motion.axhline(GATE_DB, color="#1b2430", linestyle="--", linewidth=0.8, label="gate")
    motion.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)

    _draw_timing(timing, signal.wait_ms)
    _draw_events(events, track)
    events.set(xlabel="Time since the first packet (s)", xlim=(0, max(track.end_s, 1e-3)))
    return figure


def _heat(
    axes: Axes,
    columns: Columns,
    levels: NDArray[np.float64],
    rows: tuple[float, float],
    limits: NDArray[np.float64] | tuple[float, float],
    colours: str,
    unit: str,
) -> None:
    extent = (0, len(levels) * columns.width_s, *rows)
    image = axes.imshow(
        levels.T, colours, vmin=limits[0], vmax=limits[1], aspect="auto", origin="lower",
        extent=extent, interpolation="nearest",
    )  # fmt: skip
    axes.figure.colorbar(image, axes.inset_axes((1.01, 0, 0.012, 1)), label=unit)


def _draw_timing(axes: Axes, wait_ms: Columns) -> None:
    axes.set(title="Packet timing", ylabel="Longest wait\n(ms)", yscale="log")
    waits = wait_ms.highest[wait_ms.highest > 0]
    axes.set_ylim(waits.min(initial=10) / 2, waits.max(initial=100) * 2)
    axes.plot(wait_ms.middles_s, wait_ms.highest, ".", color=_INK, markersize=2.5)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")


def _draw_events(axes: Axes, track: Track) -> None:
    def bars(spans: Intervals, colour: str, hatch: str | None = None) -> None:
        axes.broken_barh(
            [(start_s, end_s - start_s) for start_s, end_s in spans],
            (len(names) - 0.35, 0.7),
            facecolor="none" if hatch else colour,
            edgecolor=colour,  # keeps a short span in sight
            linewidth=0.6,
            hatch=hatch,
        )

    names: list[str] = []
    if missing := (~track.watched).within(0, track.end_s):
        bars(missing, MISSING.colour, hatch="/////")
        only_freezes = track.motion_watched.total_s > track.watched.total_s + 1
        names.append(MISSING.name + " for freezes" * only_freezes)
    if track.moving:
        bars(track.moving, MOTION.colour)
        names.append(MOTION.name)
    for label in in_drawing_order([it for it, spans in track.activities.items() if spans]):
        bars(track.activities[label], look_of(label).colour)
        names.append(look_of(label).name)
    for label in sorted({label for _, label in track.gestures}):
        times_s = [at_s for at_s, found in track.gestures if found == label]
        axes.plot(times_s, [len(names)] * len(times_s), "D", color="#1d8a5b", markersize=4)
        names.append(plain(label))
    axes.set_yticks(range(len(names)), names)
    axes.set(title="Events", ylim=(-0.6, max(len(names), 1) - 0.4), axisbelow=True)
    axes.grid(axis="y", color="#eef2f6")
    if any("fog" in model.simulated_labels for model in track.captures[0].models) and track.watched:
        note = "The model knows freezing only from simulation"
        axes.set_title(note, loc="right", fontsize=8, fontweight="normal", color="#5d6b7a")
