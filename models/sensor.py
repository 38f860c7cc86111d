"""All that csid knows about one stream: packets in, detections out."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from operator import attrgetter
from typing import Final

from ..drivers.errors import CsidError
from ..drivers.packets import Packets
from .detection import Detection, Interruption
from .frontend import v1
from .frontend.frames import Frames
from .frontend.segments import split_at_gaps
from .frontend.stream import FrontEnd
from .runner import ModelRunner
from .store.model import Model
from .watched import Sight

_RATE_SPAN_S: Final = 2.0
_FOREIGN_FRAMES: Final = 40
_MAX_SPARSE_WAIT_S: Final = 10.0  # a longer one is no signal, rather than a slow link
_MAX_EMPTY_SEGMENTS: Final = 2  # in a row; packets so far apart make no frames


class Sensor:
    """The front end and the detectors of one stream. Sensors can share their models."""

    def __init__(self, models: Sequence[Model]) -> None:
        self.runners = [ModelRunner(model) for model in models]
        self.moving = False
        self.last_s = 0.0  # stream time of the latest packet
        self.on_frames: Callable[[Frames], None] | None = None
        self._front_end = FrontEnd()
        self._on_v1 = [it for it in self.runners if it.enabled and it.card.front_end.version == 1]
        self._front_end_v1 = v1.FrontEnd() if self._on_v1 else None
        self._in_segment = self._has_frames = False
        self._n_empty_segments = 0
        self._arrivals: deque[tuple[float, int]] = deque()  # stream time, packets until then
        self._resume: Callable[[], list[Detection]] | None = None  # undoes a `pause`
        self._foreign: deque[float] = deque(maxlen=_FOREIGN_FRAMES)

    @property
    def next_decision_s(self) -> float:
        """The stream time before which a push can decide nothing."""
        return self._front_end.next_decision_s if self._in_segment else self.last_s

    @property
    def activity(self) -> str | None:
        """The present one; None with no signal, or with no model on that tells activities."""
        return next((runner.activity for runner in self.runners if runner.activity), None)

    @property
    def n_packets(self) -> int:
        """How many have been pushed."""
        return self._arrivals[-1][1] if self._arrivals else 0

    @property
    def rate_hz(self) -> float:
        """Packets a second, over the last seconds of stream time."""
        if not self._arrivals:
            return 0.0
        (first_s, before), (last_s, total) = self._arrivals[0], self._arrivals[-1]
        return (total - before) / (last_s - first_s) if last_s > first_s else 0.0

    @property
    def foreign_share(self) -> float:
        """The recent share of packets that were set aside as another transmitter's."""
        return sum(self._foreign) / max(len(self._foreign), 1)

    @property
    def model_states(self) -> dict[str, str | None]:
        """For each model None if it is on, else why it is off."""
        return {it.card.name: it.shortfall.reason if it.shortfall else None for it in self.runners}

    @property
    def failure(self) -> CsidError | None:
        """The error for a model that has failed, if one has."""
        for runner in self.runners:
            if runner.shortfall and runner.sight is Sight.FAILED:
                name, reason = runner.card.name, runner.shortfall.reason
                return CsidError(f"{name}: {reason}; copy or train it again")
        return None

    def push(self, packets: Packets) -> list[Detection]:
        """Take the next packets, and return what they decide, in order."""
        found = []
        self._count(packets)
        for after_gap, block in split_at_gaps(packets, self.last_s):
            if after_gap:
                found += self.interrupt("signal_lost")
            elif self._resume:
                found += self._resume()
            self._resume = None
            if not self._in_segment:
                self._begin_segment(float(block.time_s[0]))
            self.last_s = float(block.time_s[-1])
            found += self._detect(block)
        return found

    def interrupt(self, reason: Interruption) -> list[Detection]:
        """The packets have stopped: decide what is pending. More may be pushed later."""
        self._resume = None
        if not self._in_segment:
            return []
        self._end_segment()
        # Stream time stands still without packets, so live and replay date this alike.
        last_s = self.last_s
        return [it for runner in self.runners for it in runner.interrupt(reason, last_s, last_s)]

    def pause(self) -> list[Detection]:
        """A live stream has fallen silent: interrupt it, but be ready for a mere stall.

        If the next packets follow on unbroken, they are seen as if there had been no silence,
        and the episodes that were ended here begin again.
        """
        if not self._in_segment:
            return []
        state = copy(self._front_end), copy(self._front_end_v1), self.moving, self._n_empty_segments
        self._end_segment()
        paused = [runner.pause(self.last_s) for runner in self.runners]

        def resume() -> list[Detection]:
            self._front_end, self._front_end_v1, self.moving, self._n_empty_segments = state
            self._in_segment = True
            return [it for _, resume_runner in paused for it in resume_runner()]

        self._resume = resume
        return [it for found, _ in paused for it in found]

    def pass_over(self, sight: Sight, until_s: float) -> None:
        """Account for packets that were kept from an interrupted sensor."""
        self._resume = None
        for runner in self.runners:
            runner.watched.extend(sight, until_s)

    def _end_segment(self) -> None:
        self._front_end.restart()
        if self._front_end_v1:
            self._front_end_v1.restart()
        self._in_segment = self.moving = False
        self._n_empty_segments = 0 if self._has_frames else self._n_empty_segments + 1
        for runner in self.runners:
            runner.watched.extend(runner.sight if self._has_frames else Sight.TOO_SLOW, self.last_s)

    def run(self, blocks: Iterable[Packets]) -> Iterator[Detection]:
        """The detections of a whole recording. Episodes are ended even if it turns out damaged."""
        try:
            for packets in blocks:
                yield from self.push(packets)
        except CsidError:
            yield from self.interrupt("stream_ended")
            raise
        yield from self.interrupt("stream_ended")
        if self.failure:
            raise self.failure

    def _begin_segment(self, first_s: float) -> None:
        self._in_segment, self._has_frames = True, False
        is_sparse = self._n_empty_segments and first_s - self.last_s <= _MAX_SPARSE_WAIT_S
        for runner in self.runners:
            runner.watched.extend(Sight.TOO_SLOW if is_sparse else Sight.NO_SIGNAL, first_s)
            if self._n_empty_segments >= _MAX_EMPTY_SEGMENTS:
                runner.note_sparse(min(self.rate_hz, 1))

    def _count(self, packets: Packets) -> None:
        if not len(packets):
            return
        last_s = float(packets.time_s[-1])
        total = len(packets) + self.n_packets
        if not self._arrivals:
            self._arrivals.append((float(packets.time_s[0]), 1))
        self._arrivals.append((last_s, total))
        while self._arrivals[1][0] <= last_s - _RATE_SPAN_S:
            self._arrivals.popleft()

    def _detect(self, block: Packets) -> list[Detection]:
        frames, radio = self._front_end.push(block), block.layout[0].radio
        on_v1 = [runner for runner in self._on_v1 if runner.card.suits(radio)]
        frames_v1 = self._front_end_v1.push(block) if self._front_end_v1 and on_v1 else None
        found: list[Detection] = []
        for runner in self.runners:
            if own := frames_v1 if runner in on_v1 else frames:
                found += runner.push(own, radio)
        if frames:
            self._has_frames, self.moving = True, bool(frames.moving[-1])
            self._foreign.extend(frames.foreign.tolist())
            if self.on_frames:
                self.on_frames(frames)
        return sorted(found, key=attrgetter("decided_s"))
