"""Numbers and dates one stream's detections, which makes them events."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, TypeAlias

from ...models.detection import Detection
from ...models.tasks import FREEZE
from ..events import EVENT_CLASSES, EpisodeStart, Event, Origin
from ..process.text import printable
from ..recording.provenance import is_simulated
from .publisher import Run

ToUtc: TypeAlias = Callable[[float], datetime | None]  # from stream time


class EventBuilder:
    """Builds the events of one stream, and gives each episode its id."""

    def __init__(
        self, run: Run, source: str, origin: Origin, to_utc: ToUtc, path: str | None = None
    ) -> None:
        """`path` is that of the recording, if the stream is one."""
        self.run, self.source, self.origin, self._to_utc = run, printable(source), origin, to_utc
        self.simulated = origin == "simulated" or bool(path and is_simulated(path))
        self.open_episodes: dict[str, EpisodeStart] = {}  # by kind

    def build(self, detections: Iterable[Detection]) -> list[Event]:
        """The events of the next detections."""
        return [self._event(detection) for detection in detections]

    def _event(self, found: Detection) -> Event:
        seq = self.run.next_seq(found.topic)
        fields: dict[str, Any] = {"time": self._to_utc(found.start_s)}
        if found.topic.endswith(".start"):
            kind = [] if found.kind == FREEZE else [found.kind]  # as freezes' ids have always been
            fields["episode"] = "-".join([self.run.id, *kind, str(seq)])
        elif found.topic.endswith(".end"):
            start = self.open_episodes.pop(found.kind)
            # The start's own time, since the host's clock may have been set meanwhile.
            fields = {"time": start.time, "episode": start.episode, "reason": found.reason}
        fields["setting"] = found.setting  # a field of freezes only
        event = EVENT_CLASSES[found.topic](
            run=self.run.id,
            seq=seq,
            source=self.source,
            origin=self.origin,
            simulated=self.simulated,
            start_s=round(found.start_s, 3),
            end_s=None if found.end_s is None else round(found.end_s, 3),
            decided_s=round(found.decided_s, 3),
            label=found.label,
            confidence=round(found.confidence, 3),
            model=found.model,
            simulated_training=found.simulated_training,
            **fields,
        )
        if isinstance(event, EpisodeStart):
            self.open_episodes[found.kind] = event
        return event
