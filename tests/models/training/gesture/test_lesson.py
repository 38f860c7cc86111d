from pathlib import Path

from csid.models.labels import Mark, Recording
from csid.models.training.gesture.clips import Clip
from csid.models.training.gesture.lesson import Lesson, held_out_parts


def parts(people, trials):
    clips = [
        Clip(label, Mark(label), [], [], Recording(Path(), [], person, trial=str(trial)))
        for person in people
        for trial in trials
        for label in ("wave", "push")
    ]
    lesson = Lesson(clips, ["(none)", "push", "wave"], ["push", "wave"], [])
    return {name: [c.recording for c in own] for name, own in held_out_parts(lesson).items()}


def test_one_persons_last_trials_are_held_out():
    (held_out,) = parts(["a"], [10, 1, 9, 2, 3, 4, 5, 6, 7, 8]).values()

    assert sorted(int(recording.trial) for recording in held_out) == [8, 8, 9, 9, 10, 10]


def test_several_people_are_each_held_out_whole():
    found = parts(["a", "b", "unknown"], range(4))

    assert {name: [r.person for r in own] for name, own in found.items()} == {
        "a": ["a"] * 8,
        "b": ["b"] * 8,
    }
