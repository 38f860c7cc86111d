import numpy as np
import pytest

from csid.models.gait.activities import FOG, SLOW_WALK
from csid.models.gait.features import HISTORY_FRAMES, N_FEATURES
from csid.models.training.gait.examples import Example, ExampleOrigin
from csid.models.training.gait.tape import Tape


def example(person, classes):
    """Each frame's features are its decision's class."""
    rows = np.tile(np.float32(classes).repeat(2)[:, None], N_FEATURES)
    allowed = np.eye(7, dtype=bool)[classes]
    return Example(
        ExampleOrigin("walking", person, person), rows, np.ones(len(classes), bool), allowed
    )


def test_targets_stay_with_their_frames_and_time_between_examples_does_not_count():
    rng = np.random.default_rng(0)
    tape = Tape([example("a", rng.integers(1, 7, size)) for size in (5, 40, 300)], rng)

    rows, allowed, weights = tape.draw(50, varied=False)

    last_frames = rows[:, HISTORY_FRAMES - 1 :: 2, 0]
    assert ((weights > 0) == (last_frames > 0)).all()
    assert (allowed.float().argmax(dim=2) == last_frames)[weights > 0].all()


def test_a_patient_who_freezes_much_does_not_drown_one_who_freezes_little():
    much = example("much", [FOG] * 4000 + [SLOW_WALK] * 1000)
    little = example("little", [FOG] * 400 + [SLOW_WALK] * 4600)
    little.rows[:, 1] = -1

    rows, allowed, weights = Tape([much, little], np.random.default_rng(0)).draw(2000, varied=False)

    frozen = weights * allowed[..., FOG]
    share = frozen[rows[:, HISTORY_FRAMES - 1 :: 2, 1] < 0].sum() / frozen.sum()
    assert share == pytest.approx(0.35, abs=0.17)  # of the freezes' time it has 0.09
