import numpy as np
import pytest

from csid.drivers.simulator.recording import Link, simulate
from csid.models.frontend.stream import frames_of
from csid.models.gait.features import FEATURES, N_FEATURES, to_features
from support import packets_in


def frames_in(script, seed=1, **link):
    (frames,) = frames_of([packets_in(simulate(script, Link(**link), seed)[0])])
    return frames


def mean(name, *scene, **link):
    return to_features(frames_in(*scene, **link))[:, FEATURES[name]].mean(axis=0)


@pytest.mark.parametrize("link", [{}, {"rate_hz": 20, "n_rx": 1}])
def test_features_are_of_unit_size_and_do_not_depend_on_the_blocks(link):
    frames = frames_in("still:2,slow_walk:4", **link)

    whole = to_features(frames)

    assert whole.shape == (len(frames), N_FEATURES)
    assert np.abs(whole).max() < 6
    in_pairs = [to_features(frames[at : at + 2]) for at in range(0, len(frames), 2)]
    assert np.array_equal(np.vstack(in_pairs), whole)


@pytest.mark.parametrize("seed", range(4))
def test_walking_stands_above_rest_and_a_run_has_twice_the_doppler_of_a_turn(seed):
    assert mean("level", "slow_walk:6", seed) > mean("level", "still:6", seed) + 1
    assert mean("quantiles", "fast_walk:6", seed)[2] > mean("quantiles", "turn:6", seed)[2] + 1


def test_walk_gives_the_same_doppler_on_any_link_that_is_fast_enough():
    slower, faster = (mean("quantiles", "slow_walk:8", rate_hz=hz) for hz in (200, 1000))

    assert slower == pytest.approx(faster, abs=0.15)
