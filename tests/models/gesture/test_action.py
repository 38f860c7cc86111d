import numpy as np
import pytest

from csid.models.gesture.action import action_times, find_action


def levels(*bursts, n_frames=80):
    level = np.zeros(n_frames, np.float32)
    for first, last, height_db in bursts:
        level[first : last + 1] = height_db
    return level


@pytest.mark.parametrize(
    ("bursts", "expected"),
    [
        pytest.param([(20, 35, 15)], (20, 35), id="one burst"),
        pytest.param([(20, 26, 15), (48, 54, 13)], (20, 54), id="a pause of 2.6 s"),
        pytest.param([(10, 18, 15), (60, 64, 13)], (10, 18), id="a later motion"),
        pytest.param([(20, 35, 20), (45, 50, 10)], (20, 35), id="a fidget"),
        pytest.param([(0, 2, 16), (20, 35, 15)], (20, 35), id="taking one's place"),
        pytest.param([(20, 35, 2)], None, id="nothing moves"),
    ],
)
def test_the_action_in_a_clip(bursts, expected):
    assert find_action(levels(*bursts)) == expected


def test_a_tight_clip_may_be_in_motion_from_its_first_frame():
    assert find_action(levels((0, 14, 15), n_frames=22)) == (0, 14)


def test_times_are_those_of_the_windows_middles():
    assert action_times(np.arange(80) / 8, (16, 24)) == (1.6875, 2.8125)
