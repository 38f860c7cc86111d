"""Turns recordings into training clips, each also as other links would have seen it."""

from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np

from ....drivers.packets import Packets
from ....drivers.recordings import load_packets
from ....drivers.simulator.recording import Link, simulate
from ....drivers.span import Span
from ....drivers.stream import PacketStream
from ...datasets.labels import LabelledRecording
from ...evaluation.classes import is_negative
from ...evaluation.figures import NO_EVENT
from ...frontend.frames import WINDOW_S, Frames, Values
from ...frontend.stream import frames_of
from ...gesture.action import MAX_ACTION_FRAMES, action_times, find_action
from ...gesture.features import features_of, level_db
from ..augment import at_pace, thinned, with_antennas
from ..least_link import link_fault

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
    """A clip's features, [frame, feature], and the first and last frame of its action."""

    features: Values
    action: tuple[int, int] | None


class Variety(NamedTuple):
    """How else each clip is to be seen."""

    n_views: int = 0  # besides the recorded one
    other_links: bool = False  # slower, or with fewer antennas


@dataclass
class Clip:
    """One labelled action, or a time with no gesture in it."""

    label: str  # its class
    span: Span
    segments: list[Frames]  # as recorded, for scoring
    views: list[View]  # as recorded, then varied
    recording: LabelledRecording | None = None  # None for a clip that training simulated
    radio: str = ""

    @property
    def fault(self) -> str | None:
        """Why nothing can be learned from this clip."""
        if fault := link_fault([link for it in self.segments for link in it.link_qualities()]):
            return f"for {self.span.label!r}, {fault}"
        if self.views and (action := self.views[0].action) and action[1] - action[0] > _LONGEST:
            return f"{self.span.label!r} is marked for longer than a gesture can last, 6 s"
        return None if self.views else f"no motion was found for {self.span.label!r}"


def clips_of(
    recording: LabelledRecording, variety: Variety, rng: np.random.Generator, *, whole: bool = False
) -> list[Clip]:
    """A clip for each mark of a recording. A `whole` one is all background, with no action."""
    wide = [Span(label, a - _MARGIN_S, b + _MARGIN_S) for label, a, b in recording.spans]
    packets, clips = load_packets(recording.path, wide), []
    for span in recording.spans:
        label, part = NO_EVENT if whole or is_negative(span.label) else span.label, packets
        if not span.is_whole_clip:
            margin_s = 0 if label == NO_EVENT else _MARGIN_S
            part = packets.between(span.start_s - margin_s, span.end_s + margin_s)
        clips.append(_clip(label, span, part, variety, rng))
        clips[-1].recording, clips[-1].radio = recording, packets.layout[0].radio if packets else ""
    return clips


def everyday_clips(n_each: int, rng: np.random.Generator) -> list[Clip]:
    """Simulated walking, sitting and stillness, so that users need record no negatives."""
    clips = []
    for script in _EVERYDAY * n_each:
        data, _ = simulate(script, random_link(rng), int(rng.integers(2**31, 2**32)))
        clips.append(_clip(NO_EVENT, Span(NO_EVENT), PacketStream().feed(data), Variety(), rng))
    return [clip for clip in clips if not clip.fault]


def random_link(rng: np.random.Generator) -> Link:
    """A simulated link that the bundled model is meant for."""
    rate_hz, band = float(rng.choice([20, 30, 50, 100])), str(rng.choice(["2.4", "5", "5"]))
    return Link(rate_hz, band, n_rx=int(rng.choice([2, 3, 3, 3])))


def _clip(
    label: str, span: Span, packets: Packets, variety: Variety, rng: np.random.Generator
) -> Clip:
    clip = Clip(label, span, frames_of([packets]), [])
    span_s = None if span.is_whole_clip else (span.start_s, span.end_s)
    for turn in range(1 + variety.n_views if clip.segments else 0):
        pace, segments = 1.0, clip.segments
        if turn:
            pace = float(np.exp(rng.normal(0, 0.13 if variety.other_links else 0.08)))
            varied = at_pace(packets.between(0, packets.time_s[0] + _MAX_VARIED_S), pace)
            segments = frames_of([_other_link(varied, rng) if variety.other_links else varied])
        if not segments:
            continue
        time_s = np.concatenate([part.time_s for part in segments])
        features = np.concatenate([features_of(part) for part in segments])
        if label == NO_EVENT:
            clip.views.append(View(features, None))
            continue
        if span_s is None:
            found = find_action(level_db(features))
            if found is None or not any(part.moving.any() for part in segments):
                break
            span_s = action_times(time_s, found)
        first, after = ((time_s - WINDOW_S / 2) / pace).searchsorted(span_s).tolist()
        if after > first:
            clip.views.append(View(features, (first, after - 1)))
    return clip


def _other_link(packets: Packets, rng: np.random.Generator) -> Packets:
    """The same motion over a slower link, or with two of its antennas."""
    packets = packets.of_usual_layout()
    antennas = rng.permutation(packets.layout[0].antennas).tolist()
    if rng.random() < 0.15:
        packets = thinned(packets, 20)
    return with_antennas(packets, antennas[:2], [0]) if rng.random() < 0.15 else packets
