"""Plays recordings into captures: their events, and when the models had something to go on."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Final

from ...drivers.anchors import Anchors
from ...drivers.clock import StreamClock
from ...drivers.packets import Packets
from ...drivers.recordings import read_packets
from ...drivers.stream import PacketStream
from ...models.detection import Detection
from ...models.sensor import Sensor
from ...models.store.model import Model
from ..bus.event_builder import EventBuilder
from ..bus.publisher import Run
from ..journal.account import Account
from ..journal.lines import ModelInfo
from ..process.text import printable
from ..recording.provenance import is_simulated
from ..recording.sidecar import Sidecar
from .capture import Capture, CaptureBuilder, RecordedFile
from .intervals import Intervals
from .track import NOT_RECORDING

_NUMBERED: Final = re.compile(r"\d{8}T\d{6}Z-(\d+)\.")  # as `csid record` names its files
_ADJOINING_S: Final = 0.5


class RecordedStream:
    """One recording, or several that follow each other, on its way through the models."""

    def __init__(
        self, path: str, sidecar: Sidecar, models: Sequence[Model], sender: int | None = None
    ) -> None:
        """Begin with this recording, which is dated if its sidecar has anchors."""
        self.sensor, self.files = Sensor(models), list[RecordedFile]()
        self._account, self._clock, self._anchors = Account(self.sensor), StreamClock(), Anchors()
        self._sender, self._found = sender, list[Detection]()
        self._capture = Capture(
            source=sidecar.source if sidecar.anchors else printable(path),
            origin="simulated" if is_simulated(path) else "replay",
            folder=Path(path).resolve().parent,
            dated=bool(sidecar.anchors),
            models=[ModelInfo.of(it.card, it.setting) for it in models],
            files=self.files,
            anchors=self._anchors,
            ending=NOT_RECORDING,
        )

    def goes_on_in(self, path: str, sidecar: Sidecar) -> bool:
        """Whether a recording is the next of this stream, by its name or by its time."""
        capture, began = self._capture, sidecar.to_utc(0)
        if not self.files or Path(path).resolve().parent != capture.folder:
            return False
        if bool(began) != capture.dated or (began and sidecar.source != capture.source):
            return False
        last, this = (_NUMBERED.match(Path(it).name) for it in (self.files[-1].path, path))
        if last and this and int(this[1]) == int(last[1]) + 1:
            return True
        ended_s = self._anchors.to_posix(self.sensor.last_s)
        return began is not None and abs(began.timestamp() - ended_s) < _ADJOINING_S

    def play(self, path: str, sidecar: Sidecar, on_packets: Callable[[Packets, int], None]) -> None:
        """Take a recording, or as much as can be read before it raises.

        `on_packets` gets each block, and how many bytes have been read.
        """
        stream, start_s = PacketStream(self._sender), None
        stream.clock = self._clock
        try:
            for packets in filter(len, read_packets(path, stream)):
                if start_s is None:
                    start_s = float(packets.time_s[0]) if self.files else 0.0
                on_packets(packets, stream.n_bytes)
                self._found += self.sensor.push(packets)
        finally:
            self._clock.restart()
            if start_s is not None:
                self.files.append(RecordedFile(path, start_s, self.sensor.last_s))
                for it in sidecar.anchors:
                    at_s, offset_s = start_s + it.stream_s, it.offset_s - start_s
                    self._anchors.tie(at_s, offset_s, it.time.timestamp(), after_gap=True)

    def finish(self) -> Capture:
        """What the models found."""
        capture, seen = self._capture, CaptureBuilder()
        builder = EventBuilder(
            Run(), self.files[0].path, "replay", lambda _: None, self.files[0].path
        )
        for event in builder.build(self._found + self.sensor.interrupt("stream_ended")):
            # Each is told of in the file in which it began.
            index = bisect_right(self.files, event.start_s, key=attrgetter("start_s")) - 1
            file = self.files[max(index, 0)]
            own = {
                name: round(at_s - file.start_s, 3)
                for name in ("start_s", "end_s", "decided_s")
                if (at_s := getattr(event, name)) is not None
            }
            own_event = event.model_copy(update={**own, "source": printable(file.path)})
            seen.add(own_event, event.start_s)
        seen.add_spans(self._account.take())
        seen.place(capture, self._anchors)
        capture.n_packets = self.sensor.n_packets
        capture.start_s, capture.end_s = map(
            self._anchors.to_posix, (0, round(self.sensor.last_s, 3))
        )
        capture.running = Intervals([(capture.start_s, capture.end_s)])
        return capture
