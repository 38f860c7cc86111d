"""Plays a recording into a take: its events, and when the models had something to go on."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Final

import numpy as np

from ...drivers.clock import Packets
from ...drivers.files import read_packets
from ...models.bundle import Bundle
from ...models.frontend.stream import MAX_GAP_S
from ...models.picture import Picture
from ...models.sensor import Sensor
from ..bus import Run
from ..channel import Narrator
from ..journal_format import ModelInfo
from ..provenance import is_simulated
from ..sidecar import Sidecar
from ..terminal import printable
from .spans import Spans
from .track import Take

_STEP_S: Final = 2.0  # how often the sensor is asked which models are on


def read_take(
    path: str,
    bundles: Sequence[Bundle],
    sidecar: Sidecar,
    on_packets: Callable[[Packets], None],
    on_picture: Callable[[Picture], None] | None = None,
) -> Take:
    """What the models find in a recording. It is dated if the sidecar has anchors."""
    dated = bool(sidecar.anchors)
    take = Take(
        source=sidecar.source if dated else printable(path),
        origin="simulated" if is_simulated(path) else "replay",
        folder=Path(path).resolve().parent,
        dated=dated,
        path=Path(path),
        models=[ModelInfo.model_validate(it.card, from_attributes=True) for it in bundles],
        anchors=[(anchor.stream_s, anchor.time.timestamp()) for anchor in sidecar.anchors],
    )
    sensor, narrator = Sensor(bundles), Narrator(Run(), path, "replay", sidecar.to_utc)
    sensor.on_picture = on_picture
    signal, model_on = [], defaultdict(list)
    take.start_s = take.end_s = take.to_axis(0)
    for packets, after_gap in _steps(path, on_packets):
        if after_gap:
            take.activity.change(take.end_s, None)
        before = sensor.model_states
        for event in narrator.tell(sensor.push(packets)):
            take.add(event)
        start_s = take.to_axis(float(packets.time_s[0])) if after_gap else take.end_s
        take.end_s = take.to_axis(float(packets.time_s[-1]))
        signal.append((start_s, take.end_s))
        after = sensor.model_states
        for model in take.models:
            if not (before[model.name] or after[model.name]):
                model_on[model.task].append(signal[-1])
            elif model.task == "gait" and after[model.name]:
                take.activity.change(take.end_s, None)
    for event in narrator.tell(sensor.interrupt("stream_ended")):
        take.add(event)
    if sensor.failure:
        raise sensor.failure
    take.running, take.signal = Spans([(take.start_s, take.end_s)]), Spans(signal)
    take.model_on = {task: Spans(pairs) for task, pairs in model_on.items()}
    return take


def _steps(path: str, on_packets: Callable[[Packets], None]) -> Iterator[tuple[Packets, bool]]:
    """Short unbroken blocks, each with whether a gap lies before it."""
    last_s = 0.0
    for block in read_packets(path):
        if not len(block.records):
            continue
        on_packets(block)
        gaps = block.breaks | (np.diff(block.time_s, prepend=last_s) > MAX_GAP_S)
        starts = np.flatnonzero(gaps | (np.diff(block.time_s // _STEP_S, prepend=-1) > 0))
        for start, end in pairwise([*starts.tolist(), len(gaps)]):
            step = slice(start, end)
            yield Packets(block.records[step], block.time_s[step], block.breaks[step]), gaps[start]
        last_s = block.time_s[-1]
