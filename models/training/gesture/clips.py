"""Turns recordings into training clips, each also as other links would have seen it."""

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
from ...card import MIN_RATE_HZ
from ...frontend import WINDOW_S, Frames, frames_of
from ...gesture.action import MAX_ACTION_FRAMES, action_times, find_action
from ...gesture.features import GestureFeatures
from ...gesture.scoring import NO_GESTURE, is_negative
from ...labels import Mark, Recording
from ...sensor import OFF_BELOW

_MARGIN_S: Final = 2.0  # kept round a marked span
_LONGEST: Final = MAX_ACTION_FRAMES + 8  # marks are seldom tight
_MAX_VARIED_S: Final = 60.0
_EVERYDAY: Final = (
    "still:2,slow_walk:4,stop,still:3",
    "still:2,slow_walk:2,stop,still:3",
    "still:2,fast_walk:3,stop,still:3",
    "still:2,slow_walk:3,fast_walk:3,slow_walk:2,stop,still:2",
    "still:2,turn,still:3",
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

    label: str  # its class
    mark: Mark
    stretches: list[Frames]  # as recorded, for scoring
    views: list[View]  # as recorded, then varied
    recording: Recording | None = None  # None for a clip that training simulated

    @property
    def fault(self) -> str | None:
        """Why nothing can be learned from this clip."""
        if not self.stretches:
            return f"{self.mark.label!r} has under half a second of unbroken signal"
        rate_hz = float(np.median(np.concatenate([part.rate_hz for part in self.stretches])))
        if rate_hz < OFF_BELOW * MIN_RATE_HZ:
            return f"it has {rate_hz:.0f} packets a second, and models need {MIN_RATE_HZ:g}"
        if self.views and (action := self.views[0].action) and action[1] - action[0] > _LONGEST:
            return f"{self.mark.label!r} is marked for longer than a gesture can last, 6 s"
        return None if self.views else f"no motion was found for {self.mark.label!r}"


def clips_of(
    recording: Recording, n_varied: int, rng: np.random.Generator, *, whole: bool = False
) -> list[Clip]:
    """A clip for each mark of a recording. A `whole` one is all background, with no action."""
    packets, clips = load_packets(recording.path), []
    for mark in recording.marks:
        label, part = NO_GESTURE if whole or is_negative(mark.label) else mark.label, packets
        if mark.start_s is not None and mark.end_s is not None:
            margin_s = 0 if label == NO_GESTURE else _MARGIN_S
            part = _between(packets, mark.start_s - margin_s, mark.end_s + margin_s)
        clips.append(_clip(label, mark, part, n_varied, rng))
        clips[-1].recording = recording
    return clips


def everyday_clips(n_each: int, rng: np.random.Generator) -> list[Clip]:
    """Simulated walking, sitting and stillness, so that users need record no negatives."""
    clips = []
    for script in _EVERYDAY * n_each:
        link = Link(float(rng.choice([20, 30, 50])), str(rng.choice(["2.4", "5", "5"])))
        data, _ = simulate(script, link, int(rng.integers(2**31, 2**32)))
        clips.append(_clip(NO_GESTURE, Mark(NO_GESTURE), PacketStream().feed(data), 0, rng))
    return [clip for clip in clips if not clip.fault]


def _clip(
    label: str, mark: Mark, packets: Packets, n_varied: int, rng: np.random.Generator
) -> Clip:
    clip = Clip(label, mark, frames_of([packets]), [])
    span_s = None if mark.start_s is None or mark.end_s is None else (mark.start_s, mark.end_s)
    for turn in range(1 + n_varied if clip.stretches else 0):
        pace = float(np.exp(rng.normal(0, 0.13))) if turn else 1.0
        stretches = frames_of([_vary(packets, pace, rng)]) if turn else clip.stretches
        if not stretches:
            continue
        time_s = np.concatenate([part.time_s for part in stretches])
        features = np.concatenate([GestureFeatures().push(part) for part in stretches])
        if label == NO_GESTURE:
            clip.views.append(View(features, None))
            continue
        if span_s is None:
            if (found := find_action(features)) is None:
                break
            span_s = action_times(time_s, found)
        first, after = ((time_s - WINDOW_S / 2) / pace).searchsorted(span_s).tolist()
        if after > first:
            clip.views.append(View(features, (first, after - 1)))
    return clip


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
