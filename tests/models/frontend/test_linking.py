import numpy as np
import pytest
from echo_support import SEEDS, impaired, interleave, room, times, tone
from hypothesis import given
from hypothesis import strategies as st

from csid.models.frontend.covariance import CROSS, SHARE, to_covariances
from csid.models.frontend.linking import APART, Linker

TIME_S = times(2, 100)


def linked(packets):
    covariances = to_covariances(packets)
    return Linker().push(packets, covariances), covariances.values.T


@given(SEEDS)
def test_quarter_turns_are_undone_but_for_one_that_all_packets_share(seed):
    clean = room(TIME_S, tone(TIME_S, 5), seed=seed)

    (_, expected), (_, found) = linked(clean), linked(impaired(clean, seed))

    expected, found = (it[:, 0, :, CROSS].copy().view(np.complex64) for it in (expected, found))
    shared = np.vecdot(expected[0], found[0], axis=0)
    error = np.abs(found - expected * shared / np.abs(shared))
    assert np.mean(error**2) < 1e-3 * np.mean(np.abs(expected) ** 2)


@given(SEEDS)
def test_each_packet_is_linked_to_the_last_of_its_own_sender(seed):
    packets = interleave(room(TIME_S, seed=seed), room(TIME_S + 0.004, seed=seed + 1))

    links, _ = linked(packets)

    assert (links.lag[2:] == 2).all()
    assert (links.distance[2:] < links.step[2:] / 8).all()


def test_named_senders_are_apart_even_with_one_channel():
    packets = room(TIME_S)
    packets.sender[::2] = 7

    links, _ = linked(packets)

    assert (links.step == APART).all()
    assert (links.lag[2:] == 2).all()


@given(SEEDS, st.sampled_from([0.01, 0.03, 0.1]))
def test_the_receivers_noise_is_measured_in_motion_as_it_is_at_rest(seed, noise):
    _, still = linked(room(TIME_S, seed=seed, noise=noise))
    variance = still[:, 0, :, :SHARE].var(axis=0) @ ([1] * 6 + [0.5] * 3)
    true_noise = variance @ still[:, 0, :, SHARE].mean(axis=0)

    links, _ = linked(room(TIME_S, tone(TIME_S, 5), seed=seed, noise=noise))

    assert 10 * np.log10(np.median(links.noise) / true_noise) == pytest.approx(0, abs=1.5)
