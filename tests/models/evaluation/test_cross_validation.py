from pathlib import Path

import pytest

from csid.drivers.errors import CsidError
from csid.drivers.span import Span
from csid.models.datasets.labels import LabelledRecording
from csid.models.evaluation.cross_validation import make_folds


def clips(*people, label="wave"):
    return [LabelledRecording(Path("a.dat"), [Span(label)], person) for person in people]


def test_each_person_is_held_out_once_and_whole():
    folds = make_folds(clips(*"edcbaabcde"), "person", 3)

    assert [*map(str, folds)] == ["person a, d", "person b, e", "person c"]
    assert [fold.holds(*clips("D")) for fold in folds] == [True, False, False]


@pytest.mark.parametrize(
    ("recordings", "message"),
    [
        (clips("a", "a"), "needs two or more"),
        (clips("a", "b", ""), "has no person"),
        (clips("a") + clips("b", label="still"), "only person a has 'wave'"),
    ],
)
def test_what_cannot_be_held_out_is_refused_before_any_training(recordings, message):
    with pytest.raises(CsidError, match=message):
        make_folds(recordings, "person", 5, ["wave"])
