"""All that csid knows about one stream: packets in, detections out."""

from collections import deque
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Final

import numpy as np

from ..drivers.clock import Packets
from ..drivers.errors import CsidError
from .bundle import Bundle, ModelError
from .detection import Detection, Interruption
from .detectors import DETECTORS
from .frontend import DOPPLER_HZ, FRAMES_PER_DECISION, GATE_DB, Frames, FrontEnd
from .frontend.frames import SLOT_RATE_HZ
from .picture import Picture

# Shares of a model's lowest rate. Real links lose packets, and the two differ so as not to flap.
OFF_BELOW: Final = 0.6
_ON_FROM: Final = 0.8
_RATE_SPAN_S: Final = 2.0
_FOREIGN_FRAMES: Final = 40


class _Model:
    """A detector, switched off while the link is too slow for it, and for good if it fails."""

    def __init__(self, bundle: Bundle) -> None:
        self.card = bundle.card
        self.detector = DETECTORS[bundle.card.task](bundle)
        self.too_slow_hz: float | None = None
        self.failure: str | None = None

    def push(self, frames: Frames) -> list[Detection]:
        if self.failure:
            return []
        try:
            return self._push(frames)
        except ModelError as error:
            self.failure = f"the model failed: {error}"
            last_s, decided_s = float(frames.time_s[0]), float(frames.decided_s[0])
            return self.detector.interrupt("signal_lost", last_s, decided_s)

    def _push(self, frames: Frames) -> list[Detection]:
        needed_hz = min(self.card.min_rate_hz, SLOT_RATE_HZ)
        found = []
        start = 0
        for decision, rate_hz in enumerate(frames.rate_hz[::FRAMES_PER_DECISION].tolist()):
            at, on = decision * FRAMES_PER_DECISION, self.too_slow_hz is None
            if rate_hz >= needed_hz * (OFF_BELOW if on else _ON_FROM):
                self.too_slow_hz = None
                continue
            if on:
                found += self.detector.push(frames[start:at]) if at > start else []
                last_s, decided_s = float(frames.time_s[at]), float(frames.decided_s[at])
                found += self.detector.interrupt("signal_lost", last_s, decided_s)
            self.too_slow_hz, start = rate_hz, at + FRAMES_PER_DECISION
        if start < len(frames):
            found += self.detector.push(frames[start:] if start else frames)
        return found


class Sensor:
    """The front end and the detectors of one stream. Sensors can share their bundles."""

    def __init__(self, bundles: Sequence[Bundle]) -> None:
        self.activity: str | None = None  # None while unknown: no signal, or no gait model on
        self.moving = False
        self.on_picture: Callable[[Picture], None] | None = None
        self.on_frames: Callable[[Frames], None] | None = None
        self._front_end = FrontEnd()
        self._models = [_Model(bundle) for bundle in bundles]
        self._arrivals: deque[tuple[float, int]] = deque()  # stream time, packets until then
        self._foreign: deque[float] = deque(maxlen=_FOREIGN_FRAMES)

    @property
    def next_decision_s(self) -> float:
        """The stream time before which a push can decide nothing."""
        return self._front_end.next_decision_s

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
        states: dict[str, str | None] = {}
        for model in self._models:
            rate_hz = min(self.rate_hz, 1.0) if self._front_end.starved else model.too_slow_hz
            states[model.card.name] = model.failure or (
                None
                if rate_hz is None
                else f"the link is too slow: it gives {rate_hz:.0f} evenly spaced packets a "
                f"second, and the model needs {model.card.min_rate_hz:g}"
            )
        return states

    @property
    def failure(self) -> CsidError | None:
        """The error for a model that has failed, if one has."""
        failed = next((model for model in self._models if model.failure), None)
        if failed is None:
            return None
        return CsidError(f"{failed.card.name}: {failed.failure}; copy or train it again")

    def push(self, packets: Packets) -> list[Detection]:
        """Take the next packets, and return what they decide, in order."""
        if not len(packets.records):
            return []
        self._count(packets)
        found = []
        for part in self._front_end.push(packets):
            if isinstance(part, Frames):
                found += self._detect(part)
            else:
                found += self._interrupt("signal_lost", part.last_s)
        return found

    def interrupt(self, reason: Interruption) -> list[Detection]:
        """The packets have stopped: decide what is pending. More may be pushed later."""
        self._front_end.reset()
        return self._interrupt(reason, self._front_end.last_s)

    def _count(self, packets: Packets) -> None:
        last_s = float(packets.time_s[-1])
        if not self._arrivals:
            self._arrivals.append((float(packets.time_s[0]), 1))
            total = len(packets.time_s)
        else:
            total = self._arrivals[-1][1] + len(packets.time_s)
        self._arrivals.append((last_s, total))
        while self._arrivals[1][0] <= last_s - _RATE_SPAN_S:
            self._arrivals.popleft()

    def _detect(self, frames: Frames) -> list[Detection]:
        found = [detection for model in self._models for detection in model.push(frames)]
        found.sort(key=attrgetter("decided_s"))
        for detection in found:
            if detection.topic == "activity":
                self.activity = detection.label
        if any(
            m.card.task == "gait" and (m.failure or m.too_slow_hz is not None) for m in self._models
        ):
            self.activity = None
        self.moving = bool(frames.moving[-1])
        self._foreign.extend(frames.foreign.tolist())
        if self.on_frames:
            self.on_frames(frames)
        if self.on_picture:
            self.on_picture(self._picture(frames))
        return found

    def _interrupt(self, reason: Interruption, last_s: float) -> list[Detection]:
        # Stream time stands still without packets, so a live source and a replay date this alike.
        self.activity, self.moving = None, False
        return [
            detection
            for model in self._models
            for detection in model.detector.interrupt(reason, last_s, last_s)
        ]

    def _picture(self, frames: Frames) -> Picture:
        return Picture(
            time_s=frames.time_s,
            amplitude_db=frames.amplitude_db,
            doppler_db=np.subtract(frames.doppler_db, frames.floor_db),
            doppler_hz=DOPPLER_HZ,
            motion_db=frames.motion_db,
            gate_db=GATE_DB,
            probabilities={m.card.name: m.detector.probabilities for m in self._models},
        )
