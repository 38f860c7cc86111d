"""The messages on the bus. Their topics and field names are the public contract."""

from functools import reduce
from operator import or_
from typing import Annotated, Any, Final, Literal, TypeAlias

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter, create_model

from ..models.tasks import EPISODE_KINDS, SINGLE_TOPICS

Origin: TypeAlias = Literal["live", "replay", "simulated"]

STATUS_INTERVAL_S: Final = 1.0
GONE_AFTER_S: Final = 3.0
_SIMULATED: Final = "The input is the demo, or a file of `csid simulate`"
_SETTING: Final = "`watch` or `test`; null from a model that has only one setting"


class Part(BaseModel):
    """Immutable data. Unknown fields are ignored, so that later versions may add some."""

    model_config = ConfigDict(
        frozen=True,
        populate_by_name=True,
        defer_build=True,
        protected_namespaces=(),
        json_schema_serialization_defaults_required=True,
    )


class Versioned(Part):
    """One JSON object, on the bus or in the journal."""

    schema_version: Literal[1] = Field(default=1, alias="schema", description="Format version")
    topic: str

    def to_json(self) -> str:
        """The object as it is sent, on one line."""
        return self.model_dump_json(by_alias=True)


class Numbered(Versioned):
    """What every bus message has."""

    run: str = Field(description="An id of this start of the daemon")
    seq: int = Field(description="Counts each topic's messages from 0; a hole is a loss")


class Event(Numbered):
    """Something that a model saw in one source."""

    source: str = Field(description="The source's name; in a replay the file's path")
    origin: Origin
    simulated: bool = Field(default=False, description=_SIMULATED)
    time: AwareDatetime | None = Field(description="When `start_s` was, in UTC, if known")
    start_s: float = Field(description="Estimated onset, in seconds since the first packet")
    end_s: float | None = Field(description="Estimated end; null while it lasts")
    decided_s: float = Field(description="When csid knew")
    label: str
    confidence: float = Field(description="From 0 to 1: how sure the model was when it decided")
    model: str = Field(description="The name of the model")
    simulated_training: bool = Field(description="The model knows this label only from simulation")


class Gesture(Event):
    """One gesture."""

    topic: Literal["gesture"] = "gesture"


class Activity(Event):
    """The activity has changed to `label`."""

    topic: Literal["activity"] = "activity"


class EpisodeStart(Event):
    """Something that lasts has begun. Every start gets its end."""

    episode: str = Field(description="Shared with the end that will follow")

    @property
    def kind(self) -> str:
        """The topic without its `.start`."""
        return self.topic.removesuffix(".start")


class EpisodeEnd(Event):
    """An episode is over, or can no longer be followed."""

    episode: str = Field(description="Shared with its start")
    reason: str = Field(description="Why it ended; later versions may add reasons")


class FogStart(EpisodeStart):
    """A freeze of gait has begun."""

    topic: Literal["fog.start"] = "fog.start"
    setting: str | None = Field(default=None, description=_SETTING)


class FogEnd(EpisodeEnd):
    """A freeze of gait is over, or can no longer be followed."""

    topic: Literal["fog.end"] = "fog.end"
    setting: str | None = Field(default=None, description=_SETTING)


class MotionStart(EpisodeStart):
    """Something has begun to move."""

    topic: Literal["motion.start"] = "motion.start"


class MotionEnd(EpisodeEnd):
    """Nothing has moved since `end_s`, or motion can no longer be followed."""

    topic: Literal["motion.end"] = "motion.end"


class ModelStatus(Part):
    """Whether a model is at work."""

    on: bool
    reason: str | None = Field(default=None, description="Why it is off")


class SourceModelStatus(ModelStatus):
    """A model's work on one source."""

    task: str | None = Field(default=None, description="Such as `gesture`")
    enabled: bool = Field(default=True, description="False if the config turns its task off")
    labels: list[str] = Field(default=[], description="Those that it gives; not the ignored ones")
    watched_s: float = Field(default=0, description="Stream time that it has watched so far")
    busy_s: float = Field(default=0, description="The host's time that it has taken so far")


class SourceStatus(Part):
    """The health of one source, and what is going on in front of it."""

    origin: Origin
    simulated: bool = Field(default=False, description=_SIMULATED)
    state: str = Field(description="`ok`, or what is amiss; later versions may add states")
    activity: str | None = Field(description="Null with no signal or with the gait model off")
    episode: str | None = Field(description="The freeze that is open")
    episodes: dict[str, str] = Field(default={}, description="Other open episodes, by kind")
    rate_hz: float = Field(description="Recent packets a second")
    packets: int = Field(description="Good CSI records so far")
    dropped: int = Field(description="Records that the radio made and the models did not get")
    lag_s: float = Field(description="How late packets arrive")
    rejected: int = Field(default=0, description="Damaged or cut records")
    overruns: int = Field(default=0, description="Times that the kernel's buffer overflowed")
    stream_s: float = Field(default=0, description="Stream time of the latest packet")
    radio: str | None = Field(default=None, description="Null until CSI has come")
    sender: str | None = Field(
        default=None, description="The MAC address that is followed, if the radio names senders"
    )
    senders: dict[str, int] = Field(default={}, description="Packets so far of the busiest senders")
    rss_dbm: list[float | None] = Field(
        default=[], description="For each antenna; null if unused or silent"
    )
    models: dict[str, SourceModelStatus] = Field(default={}, description="By name, for this source")


class JournalStatus(Part):
    """Whether events are reaching the disk."""

    error: str | None = Field(description="Why they are not")
    dropped: int = Field(description="Lines given up after waiting too long for the disk")
    folder: str | None = Field(default=None, description="Where it is, on the daemon's machine")


class Status(Numbered):
    """The heartbeat: each second, at once for a new subscriber, and when a state changes."""

    topic: Literal["status"] = "status"
    time: AwareDatetime = Field(description="When it was sent, in UTC")
    sources: dict[str, SourceStatus]
    models: dict[str, ModelStatus] = Field(description="By name; on if it is on for any source")
    journal: JournalStatus | None = Field(default=None, description="Null if there is none")
    bulk: list[str] = Field(default=[], description="Where pictures and raw records are served")
    stopping: bool = Field(default=False, description="True in the last status of a clean stop")


class DaemonGone(Versioned):
    """Made by `subscribe`, never sent: the daemon said goodbye or has been silent for 3 s."""

    topic: Literal["daemon.gone"] = "daemon.gone"
    reason: Literal["stopped", "silent"]


def _event_class(topic: str, base: type[Event]) -> type[Event]:
    """The class that is written for a topic above, or else one made for it."""
    for written in base.__subclasses__():
        if written.model_fields["topic"].default == topic:
            return written
    name = "".join(map(str.capitalize, topic.split(".")))
    return create_model(name, __base__=base, topic=(Literal[topic], topic))  # type: ignore[arg-type]


_BASES: Final[dict[str, type[Event]]] = {
    **dict.fromkeys(SINGLE_TOPICS, Event),
    **{f"{kind}.start": EpisodeStart for kind in EPISODE_KINDS},
    **{f"{kind}.end": EpisodeEnd for kind in EPISODE_KINDS},
}
EVENT_CLASSES: Final = {topic: _event_class(topic, base) for topic, base in _BASES.items()}
TOPICS: Final = (*sorted(EVENT_CLASSES), "status")


def by_topic(*others: type[Versioned]) -> TypeAdapter[Any]:
    """Reads JSON as the event class, or the one of `others`, that its topic names."""
    union = reduce(or_, [*EVENT_CLASSES.values(), *others])
    return TypeAdapter(Annotated[union, Field(discriminator="topic")])  # type: ignore[arg-type]
