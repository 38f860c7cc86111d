"""Gathers a sensor's account of watched time, for the journal and for reports."""

from collections import defaultdict
from functools import partial

from ...models.sensor import Sensor
from ...models.watched import Sight
from .lines import SightSpan


class Account:
    """What each task could see since this was last taken. Time with no signal is left out."""

    def __init__(self, sensor: Sensor) -> None:
        self._spans: defaultdict[str, list[SightSpan]] = defaultdict(list)
        for runner in sensor.runners:
            runner.watched.on_span = partial(self._add, runner.card.task)

    def take(self) -> dict[str, list[SightSpan]]:
        """The spans by task, in stream time."""
        taken, self._spans = self._spans, defaultdict(list)
        return {
            task: [(sight, round(start_s, 3), round(end_s, 3)) for sight, start_s, end_s in spans]
            for task, spans in taken.items()
        }

    def _add(self, task: str, sight: Sight, start_s: float, end_s: float) -> None:
        if sight is Sight.NO_SIGNAL:
            return
        spans = self._spans[task]
        if spans and spans[-1][0] == sight and spans[-1][2] == start_s:
            start_s = spans.pop()[1]
        spans.append((sight.value, start_s, end_s))
