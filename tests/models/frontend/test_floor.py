import numpy as np
import pytest
from echo_support import SEEDS, frames, motion_spans, room, times, tone
from hypothesis import given
from hypothesis import strategies as st

from csid.models.frontend.floor import MotionGate
from csid.models.frontend.frames import GATE_DB, decibels


@given(SEEDS, st.sampled_from([20, 100, 500]), st.sampled_from([0.01, 0.1]), st.integers(2, 3))
def test_the_floor_is_the_noise_of_a_still_room_from_the_start(seed, rate_hz, noise, n_antennas):
    result = frames(room(times(2, rate_hz), seed=seed, noise=noise, n_antennas=n_antennas))

    floor = result.floor * result.is_real
    assert decibels(result.doppler.sum() / floor.sum()) == pytest.approx(1, abs=3)


def test_one_antenna_in_a_still_room_is_seldom_motion():
    rooms = [room(times(3, 30), seed=seed, n_antennas=1) for seed in range(100)]

    assert sum(map(bool, map(motion_spans, rooms))) <= 4


def test_a_fan_is_learned_and_a_person_beside_it_is_still_seen():
    time_s = times(60, 100)

    result = frames(room(time_s, tone(time_s, 30, from_s=2) + tone(time_s, -8, from_s=55)))

    assert result.moving[(result.time_s > 3) & (result.time_s < 6)].all()
    assert not result.moving[(result.time_s > 45) & (result.time_s < 55)].any()
    assert result.moving[result.time_s > 55.6].all()


def test_the_gate_passes_over_one_loud_frame_and_holds_for_half_a_second():
    is_loud = np.array([0, 1, 0, 0, 1, 1, 0, 0, 0, 0, 0])

    is_open = MotionGate().push(np.float32(2 * GATE_DB * is_loud))

    assert np.flatnonzero(is_open).tolist() == [5, 6, 7, 8]
