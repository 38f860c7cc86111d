"""Examples from labelled recordings, as they are and as other links might have heard them."""

from typing import Final

import numpy as np

from ....drivers.errors import CsidError
from ....drivers.packets import Packets
from ....drivers.recordings import read_packets
from ....drivers.simulator.background import Background
from ....drivers.span import Span
from ...datasets.labels import LabelledRecording
from ...frontend.v1 import FRAME_RATE_HZ, Frames, frames_of
from ...gait.activities import activity_of
from ...store.card import MIN_RATE_HZ
from ..augment import at_pace, thinned, with_antennas, with_noise
from .examples import Example, Kind
from .targets import from_clip, from_spans

_BACKGROUND_S: Final = (10, 120)  # the least stillness that makes one, and the most that is kept
_PIECE_S: Final = 120  # of a long recording; pieces are varied and held back one by one
_N_VARIANTS: Final = {"slow_walk": 3, "fast_walk": 3, "sit_stand": 3, "fog": 3}  # else 1


def recorded_examples(
    recording: LabelledRecording, rng: np.random.Generator
) -> tuple[list[Example], list[Background]]:
    """A recording's examples and, where it shows a real room at rest, backgrounds."""
    examples, backgrounds, fastest_hz = [], [], 0.0
    activities = [activity_of(span.label) for span in recording.spans]
    n_variants = 0 if recording.simulated else max(_N_VARIANTS.get(a, 1) for a in activities)
    for number, packets in enumerate(_pieces(recording)):
        segments, spans = frames_of([packets]), recording.spans
        fastest_hz = max([fastest_hz, *(float(frames.rate_hz.max()) for frames in segments)])
        group = f"{recording.path} {number}"
        examples += [_example(recording, frames, spans, group) for frames in segments]
        if not recording.simulated:
            backgrounds += [b for frames in segments if (b := _background(packets, frames))]
        for _ in range(n_variants):
            pace = rng.uniform(0.85, 1.1)
            variant = _variant(packets, pace, rng)
            slowed = [Span(label, pace * start_s, pace * end_s) for label, start_s, end_s in spans]
            examples += [_example(recording, f, slowed, group) for f in frames_of([variant])]
    if fastest_hz < 0.8 * MIN_RATE_HZ:
        raise CsidError(
            f"{recording.path} is too short or too slow to learn from: it needs a second or more "
            f"at {MIN_RATE_HZ:g} packets a second; leave it out"
        )
    return examples, backgrounds


def _pieces(recording: LabelledRecording) -> list[Packets]:
    """Of each 10 ms the first packet, since the front end reads no more, in pieces of time."""
    whole = Packets.join([thinned(block, 100) for block in read_packets(recording.path)])
    return list(whole.in_steps(_PIECE_S))


def _example(
    recording: LabelledRecording, frames: Frames, spans: list[Span], group: str
) -> Example:
    is_clip = len(recording.spans) == 1 and recording.spans[0].is_whole_clip
    allowed = from_clip(frames, recording.label) if is_clip else from_spans(frames, spans)
    kind: Kind = "scripted" if recording.simulated else "real"
    person = f"{recording.person} {recording.setup}"
    return Example.of(frames, allowed, kind=kind, person=person, group=group, spans=spans)


def _variant(packets: Packets, pace: float, rng: np.random.Generator) -> Packets:
    """The same scene at another pace, on fewer antennas, fewer packets or a noisier link."""
    packets = packets.of_usual_layout()
    layout, rate_hz = packets.layout[0], len(packets) / max(np.ptp(packets.time_s), 1)
    packets = at_pace(packets[:: rng.integers(1, max(int(rate_hz / 20), 1) + 1)], pace)
    antennas = rng.permutation(layout.antennas)[: rng.choice([1, 2, 3], p=[0.15, 0.45, 0.4])]
    packets = with_antennas(packets, antennas.tolist(), [int(rng.integers(layout.n_streams))])
    return with_noise(packets, rng.choice([0, 0, 0.5, 1]), rng)


def _background(packets: Packets, frames: Frames) -> Background | None:
    """The longest part in which the motion gate stays shut."""
    stirs = np.flatnonzero(np.r_[True, frames.moving, True])
    longest = np.diff(stirs).argmax()
    n_frames = stirs[longest + 1] - stirs[longest] - 1
    if n_frames < _BACKGROUND_S[0] * FRAME_RATE_HZ:
        return None
    start_s = frames.time_s[stirs[longest]]
    end_s = start_s + min(n_frames / FRAME_RATE_HZ - 1, _BACKGROUND_S[1])
    return Background(packets.between(start_s, end_s))
