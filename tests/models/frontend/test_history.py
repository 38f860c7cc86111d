import numpy as np
import pytest
from echo_support import ECHO, frames, room, times, tone

from csid.drivers.packets import Packets
from csid.models.frontend.frames import RHYTHM_EDGES_HZ

TIME_S = times(5, 200)


@pytest.mark.parametrize("rhythm_hz", [1, 2, 3, 5.5])
def test_a_band_that_swells_and_falls_shows_its_rhythm(rhythm_hz):
    swell = np.exp(0.5 * np.sin(2 * np.pi * rhythm_hz * TIME_S))
    steady, swelling = (
        frames(room(TIME_S, size * tone(TIME_S, 26))).rhythm_db[-8:, 1].mean(axis=0)
        for size in (1, swell)
    )

    own = np.searchsorted(RHYTHM_EDGES_HZ, rhythm_hz) - 1
    assert swelling.argmax() == own
    assert swelling[own] > steady[own] + 10


def test_travel_drifts_with_the_square_of_the_lag_and_trembling_does_not():
    trembling = ECHO * np.exp(1j * np.sin(2 * np.pi * 6 * TIME_S))

    travel, tremble = (
        frames(room(TIME_S, echo, noise=0.003)).drift[-8:].mean(axis=0)
        for echo in (tone(TIME_S, 0.1), trembling)
    )

    assert travel[1:] / travel[:-1] == pytest.approx(4, rel=0.15)
    assert tremble.max() < travel[-1] / 100


def test_drift_does_not_reach_back_to_another_channel():
    packets = Packets.join([room(TIME_S[:500]), room(TIME_S[500:], seed=1)])

    assert frames(packets).drift.max() < 3 * frames(room(TIME_S)).drift.max()


def test_the_links_rate_is_that_of_the_last_two_seconds():
    result = frames(room(np.concatenate([times(4, 100), 4 + times(4, 20)])))

    at_s = result.time_s.searchsorted([3.8, 5, 7])
    assert result.link_rate_hz[at_s] == pytest.approx([100, 60, 20], rel=0.15)
