import numpy as np
import pytest
from echo_support import frames, interleave, room, times, tone

from csid.models.frontend.averaging import Averager
from csid.models.frontend.covariance import to_covariances
from csid.models.frontend.linking import Linker


def averaged(packets):
    covariances = to_covariances(packets)
    links = Linker().push(packets, covariances)
    slots = (packets.time_s * 200 + 0.01).astype(np.int64)
    return Averager().push(packets, covariances, links, slots), covariances.values.T


def test_a_sample_is_the_mean_of_every_packet_of_its_slot():
    samples, values = averaged(room(times(0.5, 1000), noise=0.01))

    assert (samples.n_packets == 5).all()
    assert samples.time_s == pytest.approx(times(0.5, 200) + 0.002)
    means = values.reshape(100, 5, *values.shape[1:]).mean(axis=1)
    np.testing.assert_allclose(samples.values, means, atol=1e-6)


def test_two_senders_are_not_averaged_together():
    time_s = times(0.5, 500)

    samples, _ = averaged(interleave(room(time_s), room(time_s + 0.001, seed=1)))

    assert (samples.n_packets == 1).all()


@pytest.mark.parametrize("rate_hz", [100, 400, 2000])
def test_ten_times_the_packets_lift_an_echo_10_db_further_above_the_noise(rate_hz):
    def margin_db(rate_hz):
        time_s = times(4, rate_hz)
        power = frames(room(time_s, tone(time_s, 12))).doppler[2:].mean(axis=0)
        return 10 * np.log10(power.max() / power[47:49].mean())  # at -4 and -2 Hz

    assert margin_db(rate_hz) - margin_db(40) == pytest.approx(10 * np.log10(rate_hz / 40), abs=1.5)
