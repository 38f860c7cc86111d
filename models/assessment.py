"""Scores a model of either task on labelled recordings, by group and in all."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

from .bundle import Bundle
from .evaluation import Evaluation
from .gait import scoring as gait
from .gesture import scoring as gesture
from .labels import Recording, fingerprint

_Outcome = TypeVar("_Outcome")


class Group(NamedTuple):
    """The figures for some recordings."""

    name: str
    n_files: int
    n_simulated: int
    seen: list[Path]  # those that the model was trained on
    evaluation: Evaluation


def assess(bundle: Bundle, recordings: Iterable[Recording], by: str | None = None) -> list[Group]:
    """A group for each `person` or `setup`, and last one for all recordings."""
    if bundle.card.task == "gait":
        return _assess(bundle, recordings, by, gait.observe, gait.evaluate)
    evaluate = partial(gesture.evaluate, labels=bundle.card.labels)
    return _assess(bundle, recordings, by, gesture.observe, lambda own: evaluate(chain(*own)))


def _assess(
    bundle: Bundle,
    recordings: Iterable[Recording],
    by: str | None,
    observe: Callable[[Bundle, Recording], _Outcome],
    evaluate: Callable[[list[_Outcome]], Evaluation],
) -> list[Group]:
    trained_on = set(bundle.card.training_files)
    rows = [(r, observe(bundle, r), fingerprint(r.path) in trained_on) for r in recordings]

    def group(name: str, own: list[tuple[Recording, _Outcome, bool]]) -> Group:
        seen = [recording.path for recording, _, known in own if known]
        n_simulated = sum(recording.simulated for recording, _, _ in own)
        return Group(name, len(own), n_simulated, seen, evaluate([row[1] for row in own]))

    for key in [by] if by else ["person", "setup"]:
        values = sorted({getattr(row[0], key) for row in rows})
        if by or len(values) > 1:
            return [
                *(
                    group(
                        f"{key} {v or '(not given)'}", [r for r in rows if getattr(r[0], key) == v]
                    )
                    for v in values
                ),
                group("all", rows),
            ]
    return [group("all", rows)]
