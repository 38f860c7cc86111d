"""Examples from labelled recordings, as they are and as other links might have heard them."""

from typing import Final

import numpy as np

from ....drivers.clock import Packets
from ....drivers.decoder import decode
from ....drivers.encoder import encode
from ....drivers.errors import CsidError
from ....drivers.files import read_packets
from ....drivers.records import N_ANTENNAS, RECORD, as_rows, live_antennas, take
from ....drivers.simulator.background import Background
from ....drivers.simulator.body import Span
from ...card import ModelCard
from ...frontend import FRAME_RATE_HZ, Frames, frames_of
from ...gait.activities import activity_of
from ...gait.scoring import spans_of
from ...labels import Recording
from ...sensor import OFF_BELOW
from .examples import Example, Kind
from .targets import from_clip, from_spans

_BACKGROUND_S: Final = (10, 120)  # the least stillness that makes one, and the most that is kept
_MIN_RATE_HZ: Final = ModelCard.model_fields["min_rate_hz"].default
_PIECE_S: Final = 120  # of a long recording; pieces are varied and held back one by one
_N_VARIANTS: Final = {"slow_walk": 3, "fast_walk": 3, "sit_stand": 3, "fog": 3}  # else 1


def recorded_examples(
    recording: Recording, rng: np.random.Generator
) -> tuple[list[Example], list[Background]]:
    """A recording's examples and, where it shows a real room at rest, backgrounds."""
    examples, backgrounds, fastest_hz = [], [], 0.0
    activities = [activity_of(mark.label) for mark in recording.marks]
    n_variants = 0 if recording.simulated else max(_N_VARIANTS.get(a, 1) for a in activities)
    for number, packets in enumerate(_pieces(recording)):
        stretches, spans = frames_of([packets]), spans_of(recording)
        fastest_hz = max([fastest_hz, *(float(frames.rate_hz.max()) for frames in stretches)])
        group = f"{recording.path} {number}"
        examples += [_example(recording, frames, spans, group) for frames in stretches]
        if not recording.simulated:
            backgrounds += [b for frames in stretches if (b := _background(packets, frames))]
        for _ in range(n_variants):
            pace = rng.uniform(0.85, 1.1)
            variant = _variant(packets, pace, rng)
            slowed = [Span(label, pace * start_s, pace * end_s) for label, start_s, end_s in spans]
            examples += [_example(recording, f, slowed, group) for f in frames_of([variant])]
    if fastest_hz < OFF_BELOW * _MIN_RATE_HZ:
        raise CsidError(
            f"{recording.path} is too short or too slow to learn from: it needs a second or more "
            f"at {_MIN_RATE_HZ:g} packets a second; leave it out"
        )
    return examples, backgrounds


def _pieces(recording: Recording) -> list[Packets]:
    """Of each 10 ms the first packet, since the front end reads no more, in pieces of time."""
    thinned = []
    for records, time_s, breaks in read_packets(recording.path):
        kept = (np.diff(time_s // 0.01, prepend=-1) > 0) | breaks
        thinned.append((as_rows(records)[kept], time_s[kept], breaks[kept]))
    rows, times_s, all_breaks = map(np.concatenate, zip(*thinned, strict=True))
    whole = Packets(rows.view(RECORD)[:, 0], times_s, all_breaks)
    starts = np.flatnonzero(np.diff(whole.time_s // _PIECE_S)) + 1
    return [Packets(*parts) for parts in zip(*(np.split(p, starts) for p in whole), strict=True)]


def _example(recording: Recording, frames: Frames, spans: list[Span], group: str) -> Example:
    is_clip = len(recording.marks) == 1 and recording.marks[0].start_s is None
    allowed = from_clip(frames, recording.label) if is_clip else from_spans(frames, spans)
    kind: Kind = "scripted" if recording.simulated else "real"
    person = f"{recording.person} {recording.setup}"
    return Example.of(frames, allowed, kind=kind, person=person, group=group, spans=spans)


def _variant(packets: Packets, pace: float, rng: np.random.Generator) -> Packets:
    """The same scene at another pace, on fewer antennas, fewer packets or a noisier link."""
    records, time_s, breaks = packets
    usual = records["n_tx"] == np.bincount(records["n_tx"]).argmax()
    rate_hz = usual.sum() / max(np.ptp(time_s), 1)
    usual[usual] = np.arange(usual.sum()) % rng.integers(1, max(rate_hz // 20, 1) + 1) == 0
    records = take(records, usual)
    csi = decode(records)
    csi = csi[..., [rng.integers(csi.shape[3])]]
    csi += rng.choice([0, 0, 0.5, 1]) * rng.normal(size=(*csi.shape, 2)) @ (1, 1j)
    is_dead = np.bincount(live_antennas(records)).argmax() >> np.arange(N_ANTENNAS) & 1 == 0
    order = np.argsort(is_dead + rng.random(N_ANTENNAS))
    n_rx = min(rng.choice([1, 2, 3], p=[0.15, 0.45, 0.4]), N_ANTENNAS - is_dead.sum())
    records = encode(csi, 0, antenna_order=order, n_rx=n_rx, rate=records["rate"])
    return Packets(records, pace * time_s[usual], breaks[usual])


def _background(packets: Packets, frames: Frames) -> Background | None:
    """The longest part in which the motion gate stays shut."""
    stirs = np.flatnonzero(np.r_[True, frames.moving, True])
    longest = np.diff(stirs).argmax()
    n_frames = stirs[longest + 1] - stirs[longest] - 1
    if n_frames < _BACKGROUND_S[0] * FRAME_RATE_HZ:
        return None
    start_s = frames.time_s[stirs[longest]]
    end_s = start_s + min(n_frames / FRAME_RATE_HZ - 1, _BACKGROUND_S[1])
    part = slice(*packets.time_s.searchsorted([start_s, end_s]))
    return Background(Packets(packets.records[part], packets.time_s[part], packets.breaks[part]))
