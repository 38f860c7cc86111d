import numpy as np
import pytest
from echo_support import SEEDS, frames, impaired, room, times, tone
from hypothesis import given

from csid.drivers.packets import Packets
from csid.drivers.simulator.recording import Link, simulate
from csid.models.frontend.covariance import to_covariances
from csid.models.frontend.frames import DOPPLER_HZ
from csid.models.frontend.linking import Linker
from support import packets_in


def test_strong_motion_on_a_slow_link_is_not_taken_for_turns():
    time_s, n_spoilt = times(6, 20), 0
    for seed in range(20):
        packets = room(time_s, tone(time_s, 7, size=0.8, from_s=1.5), seed=seed)
        covariances = to_covariances(packets)

        Linker().push(packets, covariances)

        n_spoilt += not np.array_equal(covariances.values, to_covariances(packets).values)
    assert n_spoilt <= 2


@given(SEEDS)
def test_doppler_keeps_its_sign_after_a_turning_link_changes_its_channel(seed):
    time_s = times(2, 100)
    changed = room(2 + time_s, tone(time_s, 12), seed=seed + 1)

    power = frames(impaired(Packets.join([room(time_s, seed=seed), changed]), seed)).doppler[-4:]

    assert power[:, DOPPLER_HZ == 12].sum() > 20 * power[:, DOPPLER_HZ == -12].sum()


@pytest.mark.parametrize("band", ["2.4", "5"])
@pytest.mark.parametrize("link", [{"rate_hz": 20}, {"rate_hz": 200, "n_rx": 2}])
def test_quarter_turns_tell_the_band(band, link):
    scenes = [
        simulate("still:1,fast_walk:2", Link(band=band, **link), seed)[0] for seed in range(10)
    ]

    told = np.concatenate([frames(packets_in(it)).quarter_turns for it in scenes])

    assert (told == (band == "2.4")).mean() > 0.95
