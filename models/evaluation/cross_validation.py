"""Scores each recording with a model that has seen nothing of its person, or of its set-up."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, TypeAlias

from ...drivers.errors import CsidError
from ..datasets.labels import LabelledRecording
from ..datasets.names import name_key
from ..datasets.survey import Survey
from ..store.model import Model
from .groups import Replayed, replay_all


class Fold(NamedTuple):
    """The people or set-ups that one model is kept from."""

    key: str  # person or setup
    names: Sequence[str]

    def holds(self, recording: LabelledRecording) -> bool:
        """Whether a recording is held out."""
        return name_key(getattr(recording, self.key)) in map(name_key, self.names)

    def __str__(self) -> str:
        return f"{self.key} {', '.join(self.names)}"


TrainWithout: TypeAlias = Callable[[Fold], Model]


def make_folds(
    recordings: Sequence[LabelledRecording], key: str, most: int, needed: Collection[str] = ()
) -> list[Fold]:
    """Deal the names out in order. The `needed` labels must be left to learn in every fold."""
    if unnamed := [it.path for it in recordings if not getattr(it, key)]:
        raise CsidError(f"{unnamed[0]} has no {key}: give each a {key} in a labels.csv")
    names = sorted({getattr(it, key) for it in recordings})
    if len(names) < 2:
        raise CsidError(f"cross-validation by {key} needs two or more, and there are {len(names)}")
    n_folds = min(most, len(names))
    folds = [Fold(key, names[at::n_folds]) for at in range(n_folds)]
    for fold in folds:
        left = {span.label for it in recordings if not fold.holds(it) for span in it.spans}
        if missing := sorted(set(needed) - left):
            raise CsidError(
                f"only {fold} has {missing[0]!r}, so it cannot be both learned and scored: "
                f"record more, or use --map '{missing[0]}=other'"
            )
    return folds


def cross_validate(
    surveys: Sequence[Survey], folds: Sequence[Fold], train_without: TrainWithout
) -> list[Replayed]:
    """Every recording once, as the model of its fold saw it."""
    replayed = []
    for fold in folds:
        try:
            model = train_without(fold)
        except CsidError as error:
            raise CsidError(f"without {fold}: {error}") from error
        replayed += replay_all(model, (it for it in surveys if fold.holds(it.recording)))
    return replayed
