"""Examples from labelled recordings, as they are and as other links might have heard them."""

from collections.abc import Iterator
from itertools import groupby
from typing import Final

import numpy as np

from ....drivers.errors import CsidError
from ....drivers.packets import Packets
from ....drivers.recordings import read_packets
from ....drivers.simulator.background import Background
from ....drivers.simulator.recording import Link
from ....drivers.span import Span
from ...datasets.labels import LabelledRecording
from ...frontend.frames import FRAME_RATE_HZ, Frames
from ...frontend.stream import frames_of
from ...gait.activities import activity_of
from ..augment import at_pace, with_antennas, with_holes, with_noise
from ..least_link import link_fault
from .examples import Example, ExampleOrigin
from .targets import from_clip, from_spans

_BACKGROUND_S: Final = (8, 60)  # the least stillness that makes one, and the most that is kept
_PIECE_S: Final = 120  # of a long recording; pieces are varied and held back one by one
_N_VARIANTS: Final = {"slow_walk": 4, "fast_walk": 4, "sit_stand": 4, "fog": 4}  # else 3
_FAST_HZ: Final = 120  # a faster link has more to vary, and gets three times the variants


def recorded_examples(
    recording: LabelledRecording, rng: np.random.Generator
) -> tuple[list[Example], list[Link]]:
    """A recording's examples and, where it shows a real room at rest, backgrounds."""
    examples, backgrounds, links = [], [], []
    activities = [activity_of(span.label) for span in recording.spans]
    n_variants = 0 if recording.simulated else max(_N_VARIANTS.get(a, 3) for a in activities)
    for number, packets in enumerate(_pieces(recording)):
        segments, spans = frames_of([packets]), recording.spans
        links += [link for frames in segments for link in frames.link_qualities()]
        examples += [_example(recording, number, frames, spans) for frames in segments]
        if not recording.simulated:
            backgrounds += [b for frames in segments if (b := _background(packets, frames))]
        for _ in range(n_variants * (3 if _rate_hz(packets) > _FAST_HZ else 1)):
            pace = rng.uniform(0.8, 1.15)
            variant = _variant(packets, pace, rng)
            slowed = [Span(label, pace * start_s, pace * end_s) for label, start_s, end_s in spans]
            examples += [_example(recording, number, f, slowed) for f in frames_of([variant])]
    if fault := link_fault(links):
        raise CsidError(f"{recording.path} cannot be learned from: {fault}; leave it out")
    return examples, backgrounds


def _pieces(recording: LabelledRecording) -> Iterator[Packets]:
    parts = (part for block in read_packets(recording.path) for part in block.in_steps(_PIECE_S))
    for _, own in groupby(filter(len, parts), lambda part: part.time_s[0] // _PIECE_S):
        yield Packets.join(list(own))


def _example(
    recording: LabelledRecording, piece: int, frames: Frames, spans: list[Span]
) -> Example:
    is_clip = len(recording.spans) == 1 and recording.spans[0].is_whole_clip
    allowed = from_clip(frames, recording.label) if is_clip else from_spans(frames, spans)
    name = f"{recording.path} {piece}"
    origin = ExampleOrigin(
        "real", recording.person, name, recording.setup, recording.label if is_clip else ""
    )
    if recording.simulated:
        origin = ExampleOrigin("scripted", recording.person, name)
    return Example.of(origin, frames, allowed)


def _rate_hz(packets: Packets) -> float:
    return len(packets) / max(float(np.ptp(packets.time_s)), 1)


def _variant(packets: Packets, pace: float, rng: np.random.Generator) -> Packets:
    """The same scene at another pace, on fewer antennas, fewer packets or a noisier link."""
    packets = packets.of_usual_layout()
    layout, stride = packets.layout[0], max(_rate_hz(packets) / 20, 1) ** rng.random()
    packets = with_holes(at_pace(packets[:: int(stride)], pace), rng)
    antennas = rng.permutation(layout.antennas)[: rng.choice([1, 2, 3], p=[0.15, 0.35, 0.5])]
    streams = rng.permutation(layout.n_streams)[: rng.integers(layout.n_streams) + 1]
    packets = with_antennas(packets, antennas.tolist(), streams.tolist())
    return with_noise(packets, rng.choice([0, 0, 0.5, 1]), rng)


def _background(packets: Packets, frames: Frames) -> Link | None:
    """The longest part in which the motion gate stays shut, in its own band."""
    stirs = np.flatnonzero(np.r_[True, frames.moving, True])
    longest = np.diff(stirs).argmax()
    n_frames = stirs[longest + 1] - stirs[longest] - 1
    if n_frames < _BACKGROUND_S[0] * FRAME_RATE_HZ:
        return None
    start_s = frames.time_s[stirs[longest]]
    end_s = start_s + min(n_frames / FRAME_RATE_HZ - 1, _BACKGROUND_S[1])
    band = "2.4" if frames.quarter_turns[-1] else "5"
    try:
        return Link(band=band, background=Background(packets.between(start_s, end_s)))
    except CsidError:  # another radio's, or too little of one layout
        return None
