from pathlib import Path

import pytest

from csid.drivers.span import Span
from csid.models.datasets.labels import LabelledRecording
from csid.models.training.gesture.clips import Clip
from csid.models.training.gesture.training_set import TrainingSet, held_out_parts


def parts(people, trials, setups=("",)):
    clips = [
        Clip(
            label,
            Span(label),
            [],
            [],
            LabelledRecording(Path(), [], person, setup, str(trial)),
        )
        for person in people
        for setup in setups
        for trial in trials
        for label in ("wave", "push")
    ]
    training_set = TrainingSet(clips, ["(none)", "push", "wave"], ["push", "wave"], [])
    return {name: [c.recording for c in own] for name, own in held_out_parts(training_set).items()}


def test_one_persons_last_trials_are_held_out():
    (held_out,) = parts(["a"], [10, 1, 9, 2, 3, 4, 5, 6, 7, 8]).values()

    assert sorted(int(recording.trial) for recording in held_out) == [8, 8, 9, 9, 10, 10]


def test_several_people_are_each_held_out_whole():
    found = parts(["a", "b", "unknown"], range(4))

    assert {name: [r.person for r in own] for name, own in found.items()} == {
        "a": ["a"] * 8,
        "b": ["b"] * 8,
    }


@pytest.mark.parametrize("person", ["a", "unknown"])
def test_with_one_person_each_setup_is_held_out_whole(person):
    found = parts([person], range(2), ["hall", "lab"])

    assert {name: [r.setup for r in own] for name, own in found.items()} == {
        "set-up hall": ["hall"] * 4,
        "set-up lab": ["lab"] * 4,
    }
