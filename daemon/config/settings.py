"""The daemon's settings. `config.yaml` shows each of them with its default."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Final, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ...drivers.errors import UsageError
from ...drivers.senders import parse_mac
from ...drivers.sources import Source, check_address, is_path, open_source
from ...drivers.sources.netlink import DEFAULT_BUFFER_MB
from ...models.tasks import TASKS, FreezeSetting
from ..bridge.addresses import split_broker, split_listener
from ..bus.endpoints import check_endpoint
from .yaml_file import cause, read_yaml

if TYPE_CHECKING:
    from ...models.store.model import Model
    from ..bus.curve import ServerKeys

MAX_SOURCES: Final = 32
MAX_HOLD_S: Final = 86_400
DEFAULT_ENDPOINT: Final = "default"


def _located(path: Path, info: ValidationInfo) -> Path:
    """A path in a config file counts from that file's folder."""
    if "\0" in str(path):
        raise ValueError("a path cannot hold a zero byte")
    return Path(info.context or "", os.path.expanduser(path))  # noqa: PTH111


def _endpoint(endpoint: str) -> str:
    try:
        return check_endpoint(endpoint)
    except UsageError as error:
        raise ValueError(str(error)) from error


def _model(path: Path, info: ValidationInfo) -> Path:
    """A task's name stands for its bundled model, unless a folder has that name."""
    located = _located(path, info)
    return path if str(path) in TASKS and not located.exists() else located


def _endpoint_or_default(endpoint: str) -> str:
    return DEFAULT_ENDPOINT if endpoint.lower() == DEFAULT_ENDPOINT else _endpoint(endpoint)


def _check_topic(topic: str) -> None:
    if not re.fullmatch(r"[\w.-]{1,100}(/[\w.-]{1,100}){0,9}", topic):
        raise ValueError(f"{topic!r} is no topic to publish under: write it as in Home Assistant")


def _checked_by(check: Callable[[str], object]) -> AfterValidator:
    """Keeps text as it is, if `check` raises no ValueError."""

    def checked(text: str) -> str:
        check(text)
        return text

    return AfterValidator(checked)


_OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str | dict) else value)
_AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_Path = Annotated[Path, AfterValidator(_located)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _default_for_blank(cls, given: object) -> object:
        """A key with nothing after it, as when its list is commented out, keeps its default."""
        if not isinstance(given, dict):
            return given
        return {
            key: it for key, it in given.items() if it is not None or key not in cls.model_fields
        }

    def with_options(self, **options: object) -> Self:
        """These settings, with those `options` that are not empty on top."""
        try:
            given = self.model_validate({key: value for key, value in options.items() if value})
        except ValidationError as error:
            raise UsageError(cause(error.errors()[0])) from error
        return self.model_copy(update={key: getattr(given, key) for key in given.model_fields_set})


class TaskConfig(_Section):
    """How one task detects. It may be written as a bare `on` or `off`."""

    enabled: bool = True
    sensitivity: Annotated[float, Field(ge=0, le=1)] | None = None
    hold_s: Annotated[float, Field(gt=0, le=MAX_HOLD_S)] | None = None
    ignore: Annotated[list[str], _OneOrMore] = []

    @model_validator(mode="before")
    @classmethod
    def _on_or_off(cls, given: object) -> object:
        return {"enabled": given} if isinstance(given, str | bool) else given or {}


def _task(name: str) -> str:
    if name.lower() not in TASKS:
        raise ValueError(f"there is no such task: choose from {', '.join(TASKS)}")
    return name.lower()


def _each_task_once(given: object) -> object:
    names = Counter(map(str.lower, given) if isinstance(given, dict) else [])
    if twice := [name for name, times in names.items() if times > 1]:
        raise ValueError(f"{min(twice)} is given twice: keep one")
    return given


_Detect = Annotated[
    dict[Annotated[str, AfterValidator(_task)], TaskConfig], BeforeValidator(_each_task_once)
]


class SourceConfig(_Section):
    """One source. Written as a bare address, it is named after that."""

    address: str
    name: Annotated[str, Field(min_length=1, max_length=4096)]
    sender: Annotated[int, BeforeValidator(lambda mac: parse_mac(str(mac)))] | None = None
    detect: _Detect = {}  # key by key, in place of the general one

    @model_validator(mode="before")
    @classmethod
    def _name_after_address(cls, given: object) -> object:
        given = {"address": given} if isinstance(given, str) else given
        if isinstance(given, dict) and given.get("name") is None:
            address = given.get("address") or "unnamed"
            return given | {"name": "stdin" if address == "-" else address}
        return given

    @field_validator("address")
    @classmethod
    def _check_address(cls, address: str, info: ValidationInfo) -> str:
        address = check_address("netlink" if address.lower() == "netlink" else address)
        return str(_located(Path(address), info)) if is_path(address) else address


class NetlinkConfig(_Section):
    """For the `netlink` source."""

    group: Annotated[int, Field(ge=1, le=64)] | None = None
    buffer_mb: Annotated[float, Field(gt=0, le=512)] = DEFAULT_BUFFER_MB


class CurveConfig(_Section):
    """Encryption and the allowed clients, for every `tcp://` endpoint."""

    secret_key: _Path
    clients: Annotated[list[_Path], _OneOrMore, Field(min_length=1)]

    def load(self) -> "ServerKeys":
        """Read the key files."""
        from ..bus.curve import ServerKeys, read_key

        return ServerKeys(read_key(self.secret_key, secret=True), {*map(read_key, self.clients)})


class JournalConfig(_Section):
    """Where events are kept."""

    enabled: bool = True
    folder: _Path | None = None


class LogConfig(_Section):
    """What goes to standard error."""

    level: Annotated[Literal["debug", "info", "warning", "error"], _AnyCase] = "info"
    format: Annotated[Literal["text", "json"], _AnyCase] = "text"


class BridgeConfig(_Section):
    """For `csid bridge`."""

    mqtt: Annotated[str, _checked_by(split_broker)] | None = None
    password_file: _Path | None = None
    ca_file: _Path | None = None
    name: str | None = None  # in topics and ids; else the host's
    discovery_prefix: Annotated[str, _checked_by(_check_topic)] = "homeassistant"
    metrics: Annotated[str, _checked_by(split_listener)] | None = None
    share_freezes: bool = False
    allow_replays: bool = False
    connect: Annotated[str, AfterValidator(_endpoint)] | None = None
    server_key: _Path | None = None
    client_key: _Path | None = None

    @property
    def is_set(self) -> bool:
        """Whether there is anything to serve."""
        return bool(self.mqtt or self.metrics)


class Config(_Section):
    """Everything that `csid run` and `csid bridge` can be told."""

    version: Annotated[int, Field(ge=1, le=1)] = 1
    sources: Annotated[list[SourceConfig], _OneOrMore, Field(min_length=1)] = [
        SourceConfig(address="netlink", name="netlink")
    ]
    netlink: NetlinkConfig = NetlinkConfig()
    models: Annotated[list[Annotated[Path, AfterValidator(_model)]], _OneOrMore] = []
    freezes: Annotated[FreezeSetting, _AnyCase] = "watch"
    detect: _Detect = {}
    publish: Annotated[
        list[Annotated[str, AfterValidator(_endpoint_or_default)]], _OneOrMore, Field(min_length=1)
    ] = [DEFAULT_ENDPOINT]
    bulk: Annotated[list[Annotated[str, AfterValidator(_endpoint)]], _OneOrMore] = []
    curve: CurveConfig | None = None
    journal: JournalConfig = JournalConfig()
    bridge: BridgeConfig = BridgeConfig()
    log: LogConfig = LogConfig()

    @field_validator("sources")
    @classmethod
    def _check_sources(cls, sources: list[SourceConfig]) -> list[SourceConfig]:
        if len(sources) > MAX_SOURCES:
            raise ValueError(f"one daemon takes at most {MAX_SOURCES} sources")
        for values in ([it.address for it in sources], [it.name for it in sources]):
            value, times = Counter(values).most_common(1)[0]
            if times > 1:
                raise ValueError(f"{value!r} is used by {times} sources: each needs its own")
        return sources

    @classmethod
    def load(cls, path: Path | None, **options: object) -> Self:
        """The file's settings or the defaults, with `options` on top."""
        return (read_yaml(path, cls) if path else cls()).with_options(**options)

    def tune(self, models: Sequence["Model"], source: SourceConfig | None) -> list["Model"]:
        """The models as `detect` has them for one source, or for any that has none of its own."""
        from ...models.tuning import tune

        sections = [self.detect, *([source.detect] if source else [])]
        tuned = []
        for model in models:
            task, keys = model.card.task, dict[str, Any]()
            for section in sections:
                keys |= section.get(task, TaskConfig()).model_dump(exclude_unset=True)
            try:
                tuned.append(tune(model, **keys))
            except UsageError as error:
                where = f"the source {source.name}: " if source and task in source.detect else ""
                raise UsageError(f"{where}detect.{task}.{error}") from error
        return tuned

    def source_named(self, name: str | None) -> SourceConfig | None:
        """The source of that name. Without a name it is the only one, if there is only one."""
        by_name = {source.name: source for source in self.sources}
        if name is not None and name not in by_name:
            raise UsageError(f"the config has no source {name!r}: choose from {', '.join(by_name)}")
        return by_name[name] if name else self.sources[0] if len(self.sources) == 1 else None

    @property
    def endpoint(self) -> str | None:
        """Where a subscriber on this machine finds the daemon; None for the default place."""
        return None if DEFAULT_ENDPOINT in self.publish else min(self.publish)  # ipc before tcp

    def open(self, address: str) -> Source:
        """Open a source with these settings."""
        return open_source(address, group=self.netlink.group, buffer_mb=self.netlink.buffer_mb)


def parse_source(option: str) -> dict[str, str]:
    """The settings for `--source ADDRESS` or `--source NAME=ADDRESS`."""
    named = re.fullmatch(r"([^/=]+)=(.+)", option)
    if named and not os.path.exists(option):  # noqa: PTH110
        return {"name": named[1], "address": named[2]}
    return {"address": option}
