import numpy as np
import pytest
from echo_support import impaired, room, times, tone

from csid.daemon import CsiArrays, preprocess


def arrays_of(packets):
    return CsiArrays(packets.time_s, packets.csi, packets.layout[0].subcarrier_hz)


@pytest.mark.parametrize(("n_antennas", "n_streams"), [(1, 1), (2, 1), (3, 2)])
@pytest.mark.parametrize("seed", range(3))
def test_a_still_room_is_constant_once_it_is_cleaned(seed, n_antennas, n_streams):
    packets = room(times(4, 100), seed=seed, n_antennas=n_antennas, n_streams=n_streams)

    clean = preprocess(arrays_of(impaired(packets, seed))).clean_csi

    assert np.mean(np.abs(clean) ** 2) == pytest.approx(1, abs=1e-3)
    assert clean.std(axis=0).mean() < 0.035  # the noise is 0.03


@pytest.mark.parametrize("doppler_hz", [-24, 10])
def test_an_echo_has_its_own_shift_in_the_cleaned_csi_and_in_the_spectrogram(doppler_hz):
    time_s = times(4, 100)

    result = preprocess(arrays_of(impaired(room(time_s + 7, tone(time_s, doppler_hz)), 1)))

    power = np.square(np.abs(np.fft.fft(result.clean_csi, axis=0))).sum(axis=(1, 2, 3))
    assert power[4 * doppler_hz] == power[1:].max() > 10 * power[-4 * doppler_hz]
    assert set(result.doppler_hz[result.doppler_db.argmax(axis=1)]) == {doppler_hz}
    assert result.frame_s[[0, -1]] == pytest.approx([7.4, 10.8], abs=0.1)
    assert np.abs(result.doppler_hz[result.doppler_resolved[-1]]).max() == pytest.approx(50, abs=2)


def test_a_link_without_quarter_turns_keeps_the_phases_between_its_antennas():
    time_s = times(4, 20)
    packets = room(time_s, tone(time_s, 1.5, size=1.2))

    clean = preprocess(arrays_of(impaired(packets, 0, quarter_turns=False))).clean_csi

    before, after = (it[:, :, 1:] * it[:, :, :1].conj() for it in (packets.csi, clean))
    assert np.abs(np.angle(after * before.conj())).max() < 1e-3


def test_absent_cells_stay_absent_and_a_short_stream_has_no_frames():
    arrays = arrays_of(room(times(0.2, 100)))
    arrays.csi[5:9, :, 1] = arrays.csi[12] = np.nan

    result = preprocess(arrays)

    np.testing.assert_array_equal(np.isnan(result.clean_csi), np.isnan(arrays.csi))
    assert result.doppler_db.shape == (0, 100)
