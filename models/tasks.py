"""The one list of tasks. It imports none of them, so that a subscriber loads no model."""

from importlib import import_module
from typing import TYPE_CHECKING, Final, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from .detector import TaskCode

FREEZE: Final = "fog"  # the kind of episode that cues act on
FreezeSetting: TypeAlias = Literal["watch", "test"]  # an unattended room; a supervised gait test
ACTIVITY: Final = "activity"  # the topic whose latest label stands in `status`


class Task(NamedTuple):
    """Something that csid detects. The package `models/<name>` has its code, as `CODE`."""

    name: str
    single_topics: tuple[str, ...] = ()  # of events that stand alone
    episode_kinds: tuple[str, ...] = ()  # each has the topics KIND.start and KIND.end
    has_default: bool = True  # else it runs only with a model folder that the user names

    @property
    def code(self) -> "TaskCode":
        """Its detector and its scorer."""
        code: TaskCode = import_module(f".{self.name}", __package__).CODE
        return code


TASKS: Final = {
    task.name: task
    for task in [
        Task("gait", single_topics=(ACTIVITY,), episode_kinds=(FREEZE,)),
        Task("gesture", single_topics=("gesture",)),
        Task("motion", episode_kinds=("motion",)),
        Task("custom", episode_kinds=("custom",), has_default=False),
    ]
}
SINGLE_TOPICS: Final = tuple(topic for task in TASKS.values() for topic in task.single_topics)
EPISODE_KINDS: Final = tuple(kind for task in TASKS.values() for kind in task.episode_kinds)
