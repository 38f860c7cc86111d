"""Scores a model of any task on labelled recordings, by group and in all."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...drivers.errors import UsageError
from ..datasets.labels import LabelledRecording, fingerprint
from ..store.model import Model
from ..tasks import TASKS
from ..watched import Sight
from .figures import Evaluation
from .observation import Observation, observe_recording


class Group(NamedTuple):
    """The figures for some recordings."""

    name: str
    n_files: int
    n_simulated: int
    seen: list[Path]  # those that the model was trained on
    evaluation: Evaluation
    duration_s: float
    unwatched_s: dict[Sight, float]  # by cause; what happened meanwhile counts as missed


def score_groups(
    model: Model, recordings: Iterable[LabelledRecording], by: str | None = None
) -> list[Group]:
    """A group for each `person` or `setup`, and last one for all recordings."""
    score = TASKS[model.card.task].code.score
    if score is None:
        raise UsageError(f"a {model.card.task} model cannot be scored: its task has no scorer")
    trained_on = set(model.card.training_files)
    rows = [(r, observe_recording(model, r), fingerprint(r.path) in trained_on) for r in recordings]

    def group(name: str, own: list[tuple[LabelledRecording, Observation, bool]]) -> Group:
        seen = [recording.path for recording, _, known in own if known]
        n_simulated = sum(recording.simulated for recording, _, _ in own)
        observations = [observation for _, observation, _ in own]
        unwatched_s: dict[Sight, float] = defaultdict(float)
        for observation in observations:
            for sight, seconds in observation.unwatched_s.items():
                unwatched_s[sight] += seconds
        duration_s = sum(it.duration_s for it in observations)
        return Group(
            name, len(own), n_simulated, seen, score(observations), duration_s, unwatched_s
        )

    groups: list[Group] = []
    for key in [by] if by else ["person", "setup"]:
        values = sorted({getattr(row[0], key) for row in rows})
        if not groups and (by or len(values) > 1):
            for value in values:
                own = [row for row in rows if getattr(row[0], key) == value]
                groups.append(group(f"{key} {value or '(not given)'}", own))
    return [*groups, group("all", rows)]
