"""What is known of one source, as the states of its entities."""

import json
import math
from collections import defaultdict
from typing import Final

from ...models.tasks import ACTIVITY, FREEZE, TASKS
from ..events import Activity, EpisodeEnd, EpisodeStart, Event, SourceStatus

GESTURE: Final = "gesture"
MOTION: Final = "motion"
LINK: Final = "link"
_TASK_OF: Final = {
    kind: task.name for task in TASKS.values() for kind in task.single_topics + task.episode_kinds
}
_SEEN_ENDS: Final = ("still", "recovered")  # after any other, nobody knows whether it goes on
_SETTLE_S: Final = 0.9  # a model that has just come on has not yet had time to see anything
_FIGURES_EVERY_S: Final = 10.0  # Home Assistant stores every change


class Device:
    """One source in one run of the daemon. Times are the host's monotonic seconds."""

    def __init__(self) -> None:
        self.labels: defaultdict[str, list[str]] = defaultdict(list)  # by task
        self._turned_off: set[str | None] = set()
        self._on_since_s: dict[str, float] = {}  # by task
        self._open: set[str] = set()  # kinds of episodes
        self._activity: str | None = None
        self._state, self._link, self._link_s = "", "", -math.inf

    def note_status(self, source: SourceStatus, now_s: float) -> None:
        """Take this source's part of a status."""
        models = {model.task: model for model in source.models.values()}
        self._turned_off = {task for task, model in models.items() if not model.enabled}
        for task in TASKS:
            model = models.get(task)
            self._declare(task, model.labels if model else [])
            if model.on if model else source.state == "ok":
                self._on_since_s.setdefault(task, now_s)
            else:
                self._on_since_s.pop(task, None)
        self._open = {*source.episodes, *([FREEZE] if source.episode else [])}
        self._activity = source.activity
        if source.state != self._state or now_s - self._link_s >= _FIGURES_EVERY_S:
            self._state, self._link, self._link_s = source.state, _link_figures(source), now_s

    def note_event(self, event: Event) -> None:
        """Take an event, which also shows that its model is at work."""
        kind = event.topic.partition(".")[0]
        self._declare(task := _TASK_OF[kind], [event.label])
        self._on_since_s[task] = -math.inf
        if isinstance(event, Activity):
            self._activity = event.label
        elif isinstance(event, EpisodeStart):
            self._open.add(kind)
        elif isinstance(event, EpisodeEnd):
            self._open.discard(kind)
            if event.reason not in _SEEN_ENDS:
                del self._on_since_s[task]

    def states(self, now_s: float) -> dict[str, str | None]:
        """For each entity its payload, which is empty for an event; None if it is unavailable."""
        states: dict[str, str | None] = {
            MOTION: self._episode(MOTION, now_s),
            GESTURE: "",
            ACTIVITY: self._activity,
        }
        if FREEZE in self.labels[_TASK_OF[FREEZE]]:
            states[FREEZE] = self._episode(FREEZE, now_s)
        return {LINK: self._link} | {
            kind: state if _TASK_OF[kind] in self._on_since_s else None
            for kind, state in states.items()
            if _TASK_OF[kind] not in self._turned_off
        }

    def _episode(self, kind: str, now_s: float) -> str | None:
        if kind in self._open:
            return "ON"
        return "OFF" if now_s - self._on_since_s.get(_TASK_OF[kind], now_s) >= _SETTLE_S else None

    def _declare(self, task: str, labels: list[str]) -> None:
        self.labels[task] = list(dict.fromkeys(self.labels[task] + labels))


def _link_figures(source: SourceStatus) -> str:
    rss_dbm = max((round(it) for it in source.rss_dbm if it is not None), default=None)
    figures = source.model_dump(include={"state", "rate_hz", "dropped"})
    return json.dumps(figures | {"rss_dbm": rss_dbm})
