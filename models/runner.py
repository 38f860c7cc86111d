"""One model on one stream: when it is on, and which of its episodes are open."""

import time
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import groupby
from typing import Final

from .detection import Detection, Interruption
from .frontend import v1
from .frontend.frames import FRAMES_PER_DECISION, Frames
from .frontend.link_quality import LinkQuality, Shortfall, find_shortfall, other_radio
from .store.model import Model, ModelError
from .tasks import ACTIVITY, TASKS
from .watched import Sight, WatchedTime

_TURNED_OFF: Final = Shortfall(Sight.TURNED_OFF, "turned off in the config")


class ModelRunner:
    """Switches a detector off while the link is too poor for it, and for good if it fails."""

    def __init__(self, model: Model) -> None:
        code = TASKS[model.card.task].code
        self.card, self.enabled, self.ignored = model.card, model.enabled, model.ignored
        self.detector, self._ignored_as = code.new_detector(model), code.ignored_as
        self.watched = WatchedTime()
        self.busy_s = 0.0  # of the host's time, in the detector
        self.shortfall = None if model.enabled else _TURNED_OFF  # why it is off
        self.activity: str | None = None
        self._open: dict[str, Detection] = {}  # the starts of episodes, by kind

    @property
    def sight(self) -> Sight:
        """What the model can see, given a signal."""
        return self.shortfall.sight if self.shortfall else Sight.WATCHED

    def push(self, frames: Frames | v1.Frames, radio: str = "") -> Iterator[Detection]:
        """Take the next frames, in whole decisions."""
        start = 0
        for is_on, run in groupby(self._judge(frames, radio), key=lambda it: it is None):
            shortfalls = list(run)
            part = frames[start : (start := start + FRAMES_PER_DECISION * len(shortfalls))]
            began_s = time.perf_counter()
            try:
                if is_on and self.sight is not Sight.FAILED:
                    self.shortfall = None
                    yield from self._follow(self.detector.push(part))
            except ModelError as error:
                shortfalls = [Shortfall(Sight.FAILED, f"the model failed: {error}")]
            self.busy_s += time.perf_counter() - began_s if is_on else 0
            if shortfalls[-1]:
                last_s, decided_s = float(part.time_s[0]), float(part.decided_s[0])
                yield from self._switch_off(shortfalls[-1], last_s, decided_s)
            self.watched.extend(self.sight, float(part.time_s[-1]))

    def note_sparse(self, rate_hz: float) -> None:
        """Between segments: packets are too far apart to make frames."""
        if self.enabled and self.sight is not Sight.FAILED:
            self.shortfall = find_shortfall(self.card, LinkQuality(rate_hz), is_on=False)

    def _switch_off(self, why: Shortfall, last_s: float, decided_s: float) -> list[Detection]:
        found = [] if self.shortfall else self.interrupt("signal_lost", last_s, decided_s)
        if self.sight is not Sight.FAILED:
            self.shortfall = why
        return found

    def interrupt(self, reason: Interruption, last_s: float, decided_s: float) -> list[Detection]:
        """The signal stopped at `last_s`: decide what is pending, and end the open episodes."""
        found = [
            replace(it, reason=reason) if it.topic.endswith(".end") else it
            for it in self._follow(self.detector.interrupt(decided_s))
        ]
        found += [start.ended(reason, last_s, decided_s) for start in self._open.values()]
        self._open, self.activity = {}, None
        return found

    def pause(self, last_s: float) -> tuple[list[Detection], Callable[[], list[Detection]]]:
        """Interrupt, and give a way to go on from here should the signal prove unbroken."""
        detector = deepcopy(self.detector, {id(self.card): self.card})
        activity, starts = self.activity, dict(self._open)
        found = self.interrupt("signal_lost", last_s, last_s)

        def resume() -> list[Detection]:
            if found != [start.ended("signal_lost", last_s, last_s) for start in starts.values()]:
                return []  # the detector has decided something, which it must not do twice
            self.detector, self.activity = detector, activity
            for kind, start in starts.items():
                self._open[kind] = replace(start, start_s=last_s, decided_s=last_s)
            return list(self._open.values())

        return found, resume

    def _judge(self, frames: Frames | v1.Frames, radio: str) -> list[Shortfall | None]:
        """For each decision, what the link lacks."""
        if not (self.enabled and self.card.suits(radio)):
            why = other_radio(radio) if self.enabled else _TURNED_OFF
            return [why] * (len(frames) // FRAMES_PER_DECISION)
        shortfalls = [self.shortfall]
        for link in frames.link_qualities():
            shortfalls.append(find_shortfall(self.card, link, is_on=shortfalls[-1] is None))
        return shortfalls[1:]

    def _follow(self, detections: Iterable[Detection]) -> Iterator[Detection]:
        for detection in filter(None, map(self._unless_ignored, detections)):
            if detection.topic.endswith(".start"):
                self._open[detection.kind] = detection
            elif detection.topic.endswith(".end"):
                start_s = self._open.pop(detection.kind).start_s
                if detection.start_s < start_s:  # it was taken up again after a pause
                    yield replace(
                        detection, start_s=start_s, end_s=max(start_s, detection.end_s or 0)
                    )
                    continue
            elif detection.topic == ACTIVITY:
                self.activity = detection.label
            yield detection

    def _unless_ignored(self, detection: Detection) -> Detection | None:
        """An ignored activity gets another label, or the one before it would seem to go on."""
        if detection.topic != ACTIVITY or not self._ignored_as:
            return None if detection.label in self.ignored else detection
        if detection.label in self.ignored:
            detection = replace(detection, label=self._ignored_as)
        return None if detection.label == self.activity else detection
