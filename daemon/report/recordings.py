"""Plays a recording into a capture: its events, and when the models had something to go on."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from ...drivers.packets import Packets
from ...drivers.recordings import read_packets
from ...drivers.stream import PacketStream
from ...models.frontend.frames import Frames
from ...models.sensor import Sensor
from ...models.store.model import Model
from ...models.tasks import TASKS
from ...models.watched import Sight
from ..bus.event_builder import EventBuilder
from ..bus.publisher import Run
from ..journal.lines import ModelInfo
from ..process.text import printable
from ..recording.provenance import is_simulated
from ..recording.sidecar import Sidecar
from .intervals import Intervals
from .track import Capture


def read_capture(
    path: str,
    models: Sequence[Model],
    sidecar: Sidecar,
    on_packets: Callable[[Packets, int], None],
    on_frames: Callable[[Frames], None] | None = None,
) -> Capture:
    """What the models find in a recording. It is dated if the sidecar has anchors.

    `on_packets` gets each block, and how many bytes have been read.
    """
    dated = bool(sidecar.anchors)
    capture = Capture(
        source=sidecar.source if dated else printable(path),
        origin="simulated" if is_simulated(path) else "replay",
        folder=Path(path).resolve().parent,
        dated=dated,
        path=Path(path),
        models=[ModelInfo.of(it.card, it.setting) for it in models],
        anchors=[(anchor.stream_s, anchor.time.timestamp()) for anchor in sidecar.anchors],
    )
    sensor, builder = Sensor(models), EventBuilder(Run(), path, "replay", sidecar.to_utc)
    sensor.on_frames = on_frames
    sights: defaultdict[tuple[str, Sight], list[tuple[float, float]]] = defaultdict(list)

    def note(task: str, sight: Sight, start_s: float, end_s: float) -> None:
        sights[task, sight].append((capture.to_axis(start_s), capture.to_axis(end_s)))

    for runner in sensor.runners:
        runner.watched.on_span = partial(note, runner.card.task)
    events = builder.build(sensor.run(_blocks(path, on_packets)))
    capture.start_s, capture.end_s = capture.to_axis(0), capture.to_axis(sensor.last_s)
    capture.running = Intervals([(capture.start_s, capture.end_s)])
    capture.signal = capture.running - Intervals(sights["gait", Sight.NO_SIGNAL])
    capture.model_on = {task: Intervals(sights[task, Sight.WATCHED]) for task in TASKS}
    # An activity is not known again, after time that was not watched, until its next event.
    blind_since = deque(start_s for start_s, _ in capture.running - capture.model_on["gait"])
    for event in events:
        while blind_since and blind_since[0] < capture.to_axis(event.start_s):
            capture.activity.change(blind_since.popleft(), None)
        capture.add(event)
    if blind_since:
        capture.activity.change(blind_since[0], None)
    return capture


def _blocks(path: str, on_packets: Callable[[Packets, int], None]) -> Iterator[Packets]:
    stream = PacketStream()
    for packets in filter(len, read_packets(path, stream)):
        on_packets(packets, stream.n_bytes)
        yield packets
