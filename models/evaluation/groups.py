"""Scores a model of any task on labelled recordings, by group and in all."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...drivers.errors import UsageError
from ..datasets.labels import fingerprint
from ..datasets.survey import Survey
from ..store.model import Model
from ..tasks import TASKS
from ..watched import Sight
from .figures import Evaluation
from .observation import Observation, observe_recording


class Replayed(NamedTuple):
    """One recording, and what a model found in it."""

    survey: Survey
    observation: Observation
    was_trained_on: bool


class Group(NamedTuple):
    """The figures for some recordings."""

    name: str
    n_files: int
    n_simulated: int
    seen: list[Path]  # those that the model was trained on
    evaluation: Evaluation
    duration_s: float
    unwatched_s: dict[Sight, float]  # by cause; what happened meanwhile counts as missed
    damaged_s: float


def scorer_of(task: str) -> Callable[[Sequence[Observation]], Evaluation]:
    """What scores a task's observations."""
    if (score := TASKS[task].code.score) is None:
        raise UsageError(f"a {task} model cannot be scored: its task has no scorer")
    return score


def replay_all(model: Model, surveys: Iterable[Survey]) -> list[Replayed]:
    """Stream each recording through the model."""
    trained_on = set(model.card.training_files)
    return [
        Replayed(
            it,
            observe_recording(model, it.recording, it.sender),
            bool(trained_on) and fingerprint(it.recording.path) in trained_on,
        )
        for it in surveys
    ]


def score_groups(replayed: Sequence[Replayed], by: str | None = None) -> list[Group]:
    """A group for each `person` or `setup`, and last one for all recordings."""
    groups: list[Group] = []
    for key in [by] if by else ["person", "setup"]:
        members = defaultdict[str, list[Replayed]](list)
        for it in replayed:
            members[getattr(it.survey.recording, key)].append(it)
        if not groups and (by or len(members) > 1):
            groups = [_group(f"{key} {it or '(not given)'}", members[it]) for it in sorted(members)]
    return [*groups, _group("all", replayed)]


def _group(name: str, members: Sequence[Replayed]) -> Group:
    observations = [it.observation for it in members]
    unwatched_s: dict[Sight, float] = defaultdict(float)
    for observation in observations:
        for sight, seconds in observation.unwatched_s.items():
            unwatched_s[sight] += seconds
    return Group(
        name=name,
        n_files=len(members),
        n_simulated=sum(it.survey.recording.simulated for it in members),
        seen=[it.survey.recording.path for it in members if it.was_trained_on],
        evaluation=scorer_of(observations[0].card.task)(observations),
        duration_s=sum(it.duration_s for it in observations),
        unwatched_s=unwatched_s,
        damaged_s=sum(it.survey.damaged_s for it in members),
    )
