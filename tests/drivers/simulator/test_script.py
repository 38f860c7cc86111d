import numpy as np
import pytest

from csid.drivers.errors import CsidError
from csid.drivers.simulator.body import FORWARD, LEFT_KNEE, MOTION_RATE_HZ, PELVIS, UP
from csid.drivers.simulator.moves import MOVES
from csid.drivers.simulator.script import ACTIONS, parse_script, perform, random_script


def performed(text, seed=0):
    return perform(parse_script(text), np.random.default_rng(seed))


def test_steps_become_spans():
    motion = performed("Still:1, slow_walk:2.5 stop")

    assert motion.spans == [("still", 0, 1), ("slow_walk", 1, 3.5), ("stop", 3.5, 5)]
    assert motion.duration_s == 5


@pytest.mark.parametrize("seed", range(4))
def test_knees_swing_below_3_hz_in_a_walk_and_tremble_above_it_in_a_freeze(seed):
    def peak_hz(text, above_hz=0):
        knee = performed(text, seed).joints[:, LEFT_KNEE, FORWARD]
        spectrum = np.abs(np.fft.rfft(knee - knee.mean()))
        hz = np.fft.rfftfreq(len(knee), 1 / MOTION_RATE_HZ)
        return hz[(spectrum * (hz > above_hz)).argmax()]

    assert 0.5 < peak_hz("slow_walk:10") < peak_hz("fast_walk:10") < 3
    assert 3 <= peak_hz("fog:10", above_hz=2.7) <= 8  # below that, some freezes shuffle


def test_freezes_differ_as_patients_do_from_standing_to_shuffling_and_in_their_lead_in():
    speeds = np.array([performed("slow_walk:5,fog:4", seed).speed for seed in range(60)])

    walking, leading_in, frozen = (speeds[:, round(s * MOTION_RATE_HZ)] for s in (2, 4.3, 7))

    assert np.percentile(frozen, 20) < 0.03 < 0.15 < np.percentile(frozen, 90) < 0.45
    assert (
        np.percentile(leading_in / walking, 20)
        < 0.4
        < 0.7
        < np.percentile(leading_in / walking, 90)
    )


def test_someone_who_first_stands_up_begins_seated():
    height = performed("still,stand_up,still").joints[:, PELVIS, UP]

    assert height[[0, -1]] == pytest.approx([-0.42, 0], abs=0.01)


def test_random_scripts_hold_every_activity_and_never_make_a_joint_jump():
    rng = np.random.default_rng(0)

    motion = perform(random_script(rng, 3000), rng)

    assert {span.label for span in motion.spans} >= {*ACTIONS} - {*MOVES, "trembling_fog"} | {
        "clap"
    }
    assert motion.duration_s == pytest.approx(3000, abs=0.2)
    assert np.abs(np.diff(motion.joints, axis=0)).max() * MOTION_RATE_HZ < 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dance", "no action 'dance'"),
        ("still:soon", "at least 0.2 seconds"),
        ("still:-1", "at least 0.2 seconds"),
        ("still:inf", "the limit is"),
        (" , ", "empty"),
        ("sit_down,slow_walk", "needs stand_up before slow_walk"),
        ("slow_walk,stand_up", "needs sit_down before stand_up"),
    ],
)
def test_impossible_script_is_refused_with_its_cause(text, cause):
    with pytest.raises(CsidError, match=cause):
        performed(text)
