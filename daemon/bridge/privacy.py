"""Takes freezes out of messages, since they are health data."""

from typing import Final

from ...models.gait.activities import activity_of
from ...models.tasks import FREEZE
from ..bus.client import Message
from ..events import Activity, Event, FogEnd, FogStart, SourceStatus, Status

_IN_PLACE_OF_FREEZE: Final = "other"


def without_freezes(message: Message) -> Message | None:
    """A message as it would be if csid took each freeze for some other activity."""
    match message:
        case FogStart() | FogEnd():
            return None
        case Activity(label=label) if label == FREEZE:
            return message.model_copy(update={"label": _IN_PLACE_OF_FREEZE})
        case Event(label=label) if activity_of(label) == FREEZE:  # of a user's own model
            return None
        case Status(sources=sources):
            sources = {name: _source_without_freezes(it) for name, it in sources.items()}
            return message.model_copy(update={"sources": sources})
    return message


def _source_without_freezes(source: SourceStatus) -> SourceStatus:
    models = {
        name: model.model_copy(
            update={"labels": [it for it in model.labels if activity_of(it) != FREEZE]}
        )
        for name, model in source.models.items()
    }
    activity = _IN_PLACE_OF_FREEZE if source.activity == FREEZE else source.activity
    return source.model_copy(update={"episode": None, "activity": activity, "models": models})
