import numpy as np
import pytest
from echo_support import SEEDS, frames, interleave, room, times, tone
from hypothesis import given, settings

from csid.models.frontend.frames import DOPPLER_HZ, GATE_DB


@pytest.mark.parametrize("rate_hz", [10, 20, 50, 100, 1000])
def test_the_real_bins_reach_half_the_rate_and_the_others_hold_nothing(rate_hz):
    result = frames(room(times(3, rate_hz)))[2:]

    assert result.rate_hz == pytest.approx(min(rate_hz, 200), rel=0.02)
    assert DOPPLER_HZ[result.is_real[-1]].max() == pytest.approx(min(rate_hz / 2, 100), abs=2)
    assert ((result.doppler > 0) == result.is_real).all()


def test_a_hole_gets_no_weight_and_leaves_the_rate_alone():
    time_s = times(4, 100)

    result = frames(room(time_s)[(time_s < 2) | (time_s > 2.3)])

    assert result.coverage.min() < 0.2
    assert result.coverage[[2, -1]] == pytest.approx(1, abs=0.01)
    assert result.link_rate_hz == pytest.approx(100, rel=0.02)


@settings(max_examples=10)
@given(SEEDS)
def test_jitter_and_loss_leave_the_shift_where_it_is(seed):
    rng = np.random.default_rng(seed)
    time_s = np.sort(rng.uniform(0, 3, 450))

    result = frames(room(time_s, tone(time_s, -16), seed=seed))

    assert DOPPLER_HZ[result.doppler.mean(axis=0).argmax()] == -16


@settings(max_examples=10)
@given(SEEDS)
def test_the_busier_of_two_senders_is_followed(seed):
    time_s, other_s = times(3, 100), times(3, 25) + 0.004
    other = room(other_s, tone(other_s, 6), seed=seed + 1)

    result = frames(interleave(room(time_s, seed=seed), other))

    assert result.foreign.mean() == pytest.approx(0.2, abs=0.02)
    assert result.motion_db.max() < GATE_DB


def test_one_damaged_packet_is_set_aside():
    packets = room(times(3, 100))
    packets.csi[150] = room(times(1, 1), seed=1).csi[0]

    result = frames(packets)

    assert result.motion_db.max() < GATE_DB
    assert 0 < result.foreign.max() < 0.03
