import numpy as np
import pytest
from echo_support import ECHO, SEEDS, frames, impaired, room, times, tone
from hypothesis import given, settings
from hypothesis import strategies as st

from csid.models.frontend.frames import DOPPLER_HZ, PAIR_BAND_EDGES_HZ, decibels

LINKS = [(20, 4), (30, 12), (100, 40), (400, 64), (2000, 90)]  # a rate, and a shift within it


def of_tone(rate_hz, doppler_hz, size=ECHO, **link):
    time_s = times(1.6, rate_hz)
    return frames(room(time_s, tone(time_s, doppler_hz, size), noise=0.01, **link))[2:]


@given(SEEDS, st.sampled_from(LINKS), st.sampled_from([1, -1]), st.integers(2, 3))
def test_a_shortening_path_shows_at_its_true_positive_shift_alone(seed, link, sign, n_antennas):
    rate_hz, doppler_hz = link[0], sign * link[1]

    power = of_tone(rate_hz, doppler_hz, seed=seed, n_antennas=n_antennas).doppler.mean(axis=0)

    assert DOPPLER_HZ[power.argmax()] == doppler_hz
    assert power[-doppler_hz == DOPPLER_HZ] < power.max() / 10


@pytest.mark.parametrize(("rate_hz", "doppler_hz"), [*LINKS[:3], (400, 20), (2000, 20)])
def test_the_power_is_the_part_of_the_echo_across_the_static_channel(rate_hz, doppler_hz):
    static, moved = (room(np.zeros(1), size, noise=0).csi[0, :, :, 0] for size in (0, ECHO))
    echo = moved - static
    along = np.abs(np.vecdot(static, echo)) ** 2 / np.vecdot(static, static).real
    across = (np.vecdot(echo, echo).real - along).sum() / np.sum(np.abs(static) ** 2)

    power = of_tone(rate_hz, doppler_hz).doppler.sum(axis=1).mean()

    assert decibels(power / across) == pytest.approx(0, abs=1.5)


def test_averaging_weakens_a_fast_shift_as_a_5_ms_mean_does():
    slow, fast = (of_tone(2000, doppler_hz).doppler.sum() for doppler_hz in (10, 90))

    assert decibels(fast / slow) == pytest.approx(20 * np.log10(np.sinc(90 / 200)), abs=1.5)


def test_twice_the_amplitude_is_6_db():
    weak, strong = (of_tone(100, 20, size).doppler.max() for size in (0.03, 0.06))

    assert decibels(strong / weak) == pytest.approx(6, abs=0.3)


def test_shifts_6_hz_apart_are_resolved():
    time_s = times(2, 100)

    power = frames(room(time_s, tone(time_s, 4) + tone(time_s, 10))).doppler.mean(axis=0)

    assert sorted(DOPPLER_HZ[power.argsort()[-2:]]) == [4, 10]


def test_an_echo_in_the_last_stream_alone_counts():
    time_s = times(2, 100)
    packets = room(time_s, n_streams=3)
    packets.csi[..., 2] = room(time_s, tone(time_s, 20), n_streams=3).csi[..., 2]

    result = frames(packets)

    assert result.moving[1:].all()
    by_stream = result.pair_doppler.sum(axis=(0, 2, 3))
    assert by_stream[2] > 5 * by_stream[:2].max()


@pytest.mark.parametrize(("doppler_hz", "band"), [(-8, 0), (2, 0), (8, 0), (26, 1), (-56, 2)])
def test_the_bands_agree_with_the_shift(doppler_hz, band):
    result = of_tone(400, doppler_hz)

    assert result.band_power.sum(axis=(0, 1)).argmax() == band
    signed_band = np.searchsorted(PAIR_BAND_EDGES_HZ, doppler_hz) - 1
    assert result.pair_doppler.sum(axis=(0, 1, 2)).argmax() == signed_band


@settings(max_examples=15)
@given(SEEDS, st.sampled_from([30, 100, 500]))
def test_hardware_impairments_leave_the_spectrum_as_it_is(seed, rate_hz):
    time_s = times(2, rate_hz)
    clean = room(time_s, tone(time_s, 8), seed=seed, n_streams=2)

    found, expected = frames(impaired(clean, seed)), frames(clean)

    np.testing.assert_allclose(found.doppler, expected.doppler, atol=0.02 * expected.doppler.max())
