"""Makes the journal's lines on what one stream's models could see, and when that was."""

import math
from datetime import UTC, datetime

from ...drivers.anchors import Anchors
from ..bus.pipeline import Pipeline
from ..journal.account import Account
from ..journal.lines import WatchedNote
from ..recording.sidecar import Anchor


class Bookkeeper:
    """Follows one pipeline. A live one has `anchors`."""

    def __init__(self, pipeline: Pipeline, anchors: Anchors | None = None) -> None:
        self.pipeline, self._anchors = pipeline, anchors or Anchors()
        self._account, self._n_packets = Account(pipeline.sensor), 0

    def take_note(self) -> WatchedNote:
        """The line on the time since the last one."""
        spans, anchors, builder = self._account.take(), self._anchors, self.pipeline.builder
        since_s = min([anchors.changed_s, *(own[0][1] for own in spans.values())])
        anchors.changed_s = math.inf
        n_before, self._n_packets = self._n_packets, self.pipeline.sensor.n_packets
        return WatchedNote(
            run=builder.run.id,
            time=datetime.now(UTC),
            source=builder.source,
            origin=builder.origin,
            packets=self._n_packets - n_before,
            spans=spans,
            anchors=[Anchor.of(*it) for it in anchors.points[anchors.index(since_s) :]],
        )
