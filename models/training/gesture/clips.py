"""Turns recordings into training clips, each also as other links would have seen it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....drivers.clock import Packets
from ....drivers.decoder import decode
from ....drivers.encoder import encode
from ....drivers.files import load_packets
from ....drivers.records import live_antennas, take
from ....drivers.simulator.recording import Link, simulate
from ....drivers.stream import PacketStream
from ...frontend import WINDOW_S, Frames, frames_of
from ...gesture.action import action_times, find_action
from ...gesture.features import GestureFeatures
from ...gesture.scoring import NO_GESTURE, is_negative
from ...labels import Recording

_MARGIN_S: Final = 2.0  # kept round a marked span
_MAX_VARIED_S: Final = 60.0
_EVERYDAY: Final = (
    "still:2,slow_walk:4,stop,still:3",
    "still:2,fast_walk:3,turn,fast_walk:3,stop,still:2",
    "slow_walk:3,turn,slow_walk:2,stop,still:3",
    "still:2,slow_walk:3,fog:3,slow_walk:2,stop,still:2",
    "still:2,sit_down,still:4,stand_up,still:2",
    "still:2,slow_walk:2,stop,sit_down,still:3",
    "still:3,fidget,still:3",
    "still:9",
)


class View(NamedTuple):
    """A clip's features, [frame, spectrum, bin], and the first and last frame of its action."""

    features: NDArray[np.float32]
    action: tuple[int, int] | None


@dataclass
class Clip:
    """One labelled action, or a stretch with no gesture in it."""

    label: str
    views: list[View]  # as recorded, then varied
    recording: Recording | None = None  # None for a clip that training simulated


def clips_of(
    recording: Recording, n_varied: int, rng: np.random.Generator, *, whole: bool = False
) -> list[Clip]:
    """A clip for each mark of a recording. A `whole` one is all background, with no action."""
    packets, clips = load_packets(recording.path), []
    for label, start_s, end_s in recording.marks:
        background = whole or is_negative(label)
        span_s = None if start_s is None or end_s is None else (start_s, end_s)
        margin_s = 0 if background else _MARGIN_S
        part = _between(packets, span_s[0] - margin_s, span_s[1] + margin_s) if span_s else packets
        views = list(_views(part, span_s, n_varied, rng, background=background))
        clips.append(Clip(NO_GESTURE if background else label, views, recording))
    return clips


def simulated_clips(scripts: dict[str, str], n_each: int, rng: np.random.Generator) -> list[Clip]:
    """Clips of scripted scenes, by label, each in another room."""
    clips = []
    for script, label in list(scripts.items()) * n_each:
        link = Link(float(rng.choice([20, 30, 50])), str(rng.choice(["2.4", "5", "5"])))
        data, _ = simulate(script, link, int(rng.integers(2**31, 2**32)))
        views = _views(PacketStream().feed(data), None, 0, rng, background=label == NO_GESTURE)
        clips.append(Clip(label, list(views)))
    return [clip for clip in clips if clip.views]


def everyday_clips(n_each: int, rng: np.random.Generator) -> list[Clip]:
    """Simulated walking, sitting and stillness, so that users need record no negatives."""
    return simulated_clips(dict.fromkeys(_EVERYDAY, NO_GESTURE), n_each, rng)


def _views(
    packets: Packets,
    span_s: tuple[float, float] | None,
    n_varied: int,
    rng: np.random.Generator,
    *,
    background: bool,
) -> Iterator[View]:
    """The clip as recorded and then varied; nothing if it is too short or its action is missing."""
    for turn in range(1 + n_varied):
        stretch = float(np.exp(rng.normal(0, 0.13))) if turn else 1.0
        stretches = frames_of([_vary(packets, stretch, rng) if turn else packets])
        if not stretches:
            return
        frames = Frames.join(stretches)
        features = np.concatenate([GestureFeatures().push(part) for part in stretches])
        if background:
            yield View(features, None)
            continue
        if span_s is None:
            if (found := find_action(features)) is None:
                return
            span_s = action_times(frames.time_s, found)
        middles_s = (frames.time_s - WINDOW_S / 2) / stretch
        first, after = middles_s.searchsorted(span_s).tolist()
        if after > first:
            yield View(features, (first, after - 1))


def _between(packets: Packets, start_s: float, end_s: float) -> Packets:
    span = slice(*packets.time_s.searchsorted([start_s, end_s]))
    return Packets(packets.records[span], packets.time_s[span], packets.breaks[span])


def _vary(packets: Packets, stretch: float, rng: np.random.Generator) -> Packets:
    """The same motion at another pace, over a slower link or with fewer antennas."""
    records, time_s, breaks = _between(packets, 0, packets.time_s[0] + _MAX_VARIED_S)
    time_s = time_s * stretch
    rate_hz = rng.choice([20, 45], p=[0.3, 0.7])
    grid_s = np.arange(time_s[0], time_s[-1], 1 / rate_hz) + rng.uniform(-0.02, 0)
    kept = np.unique(time_s.searchsorted(grid_s))
    records, time_s, breaks = take(records, kept), time_s[kept], breaks[kept]
    n_rx = int(rng.choice([1, 2, 3], p=[0.08, 0.3, 0.62]))
    if n_rx < 3 and len(records) and (live_antennas(records) == 0b111).all():
        order = rng.permutation(3)
        records = encode(decode(records), 0, antenna_order=order, n_rx=n_rx, rate=records["rate"])
    return Packets(records, time_s, breaks)
