"""Turns recordings into training clips, each also as other links would have seen it."""

from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....drivers.packets import Packets
from ....drivers.recordings import load_packets
from ....drivers.simulator.recording import Link, simulate
from ....drivers.span import Span
from ....drivers.stream import PacketStream
from ...datasets.labels import LabelledRecording
from ...frontend.v1 import WINDOW_S, Frames, frames_of
from ...gesture.action import MAX_ACTION_FRAMES, action_times, find_action
from ...gesture.features import GestureFeatures, action_level_db
from ...gesture.scoring import NO_GESTURE, is_negative
from ...store.card import MIN_RATE_HZ
from ..augment import at_pace, thinned, with_antennas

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
    """One labelled action, or a time with no gesture in it."""

    label: str  # its class
    span: Span
    packets: Packets  # as recorded, for scoring
    segments: list[Frames]
    views: list[View]  # as recorded, then varied
    recording: LabelledRecording | None = None  # None for a clip that training simulated

    @property
    def fault(self) -> str | None:
        """Why nothing can be learned from this clip."""
        if not self.segments:
            return f"{self.span.label!r} has under half a second of unbroken signal"
        rate_hz = float(np.median(np.concatenate([part.rate_hz for part in self.segments])))
        if rate_hz < 0.8 * MIN_RATE_HZ:
            return f"it has {rate_hz:.0f} packets a second, and models need {MIN_RATE_HZ:g}"
        if self.views and (action := self.views[0].action) and action[1] - action[0] > _LONGEST:
            return f"{self.span.label!r} is marked for longer than a gesture can last, 6 s"
        return None if self.views else f"no motion was found for {self.span.label!r}"


def clips_of(
    recording: LabelledRecording, n_varied: int, rng: np.random.Generator, *, whole: bool = False
) -> list[Clip]:
    """A clip for each mark of a recording. A `whole` one is all background, with no action."""
    wide = [Span(label, a - _MARGIN_S, b + _MARGIN_S) for label, a, b in recording.spans]
    packets, clips = load_packets(recording.path, wide), []
    for span in recording.spans:
        label, part = NO_GESTURE if whole or is_negative(span.label) else span.label, packets
        if not span.is_whole_clip:
            margin_s = 0 if label == NO_GESTURE else _MARGIN_S
            part = packets.between(span.start_s - margin_s, span.end_s + margin_s)
        clips.append(_clip(label, span, part, n_varied, rng))
        clips[-1].recording = recording
    return clips


def everyday_clips(n_each: int, rng: np.random.Generator) -> list[Clip]:
    """Simulated walking, sitting and stillness, so that users need record no negatives."""
    clips = []
    for script in _EVERYDAY * n_each:
        link = Link(float(rng.choice([20, 30, 50])), str(rng.choice(["2.4", "5", "5"])))
        data, _ = simulate(script, link, int(rng.integers(2**31, 2**32)))
        clips.append(_clip(NO_GESTURE, Span(NO_GESTURE), PacketStream().feed(data), 0, rng))
    return [clip for clip in clips if not clip.fault]


def _clip(
    label: str, span: Span, packets: Packets, n_varied: int, rng: np.random.Generator
) -> Clip:
    clip = Clip(label, span, packets, frames_of([packets]), [])
    span_s = None if span.is_whole_clip else (span.start_s, span.end_s)
    for turn in range(1 + n_varied if clip.segments else 0):
        pace = float(np.exp(rng.normal(0, 0.13))) if turn else 1.0
        segments = frames_of([_vary(packets, pace, rng)]) if turn else clip.segments
        if not segments:
            continue
        time_s = np.concatenate([part.time_s for part in segments])
        features = np.concatenate([GestureFeatures().push(part) for part in segments])
        if label == NO_GESTURE:
            clip.views.append(View(features, None))
            continue
        if span_s is None:
            if (found := find_action(action_level_db(features))) is None:
                break
            span_s = action_times(time_s, found)
        first, after = ((time_s - WINDOW_S / 2) / pace).searchsorted(span_s).tolist()
        if after > first:
            clip.views.append(View(features, (first, after - 1)))
    return clip


def _vary(packets: Packets, pace: float, rng: np.random.Generator) -> Packets:
    """The same motion at another pace, over a slower link or with fewer antennas."""
    packets = at_pace(packets.between(0, packets.time_s[0] + _MAX_VARIED_S).of_usual_layout(), pace)
    antennas = rng.permutation(packets.layout[0].antennas).tolist()
    n_antennas = int(rng.choice([1, 2, 3], p=[0.08, 0.3, 0.62]))
    packets = thinned(packets, rng.choice([20, 45], p=[0.3, 0.7]))
    return with_antennas(packets, antennas[:n_antennas], [0]) if n_antennas < 3 else packets
