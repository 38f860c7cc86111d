from dataclasses import replace

import numpy as np
import pytest
from echo_support import SEEDS, impaired, room, times
from hypothesis import given
from hypothesis import strategies as st

from csid.models.frontend.covariance import CROSS, FIRST, OWN, SECOND, SHARE, to_covariances


def test_the_values_are_those_of_the_equation():
    packets = room(times(1, 4), n_streams=2)
    groups = packets.csi.reshape(4, 6, 5, 3, 2)  # [packet, group, member, antenna, stream]
    matrix = np.einsum("pgfas,pgfbs->psgab", groups, groups.conj())
    power = np.einsum("psgaa->psg", matrix).real
    matrix /= power[..., None, None]

    values = to_covariances(packets).values.T

    cross = values[..., CROSS].copy().view(np.complex64)
    np.testing.assert_allclose(cross, matrix[..., FIRST, SECOND], atol=1e-6)
    np.testing.assert_allclose(values[..., OWN], np.einsum("...aa->...a", matrix).real, atol=1e-6)
    shares = power / power.sum(axis=(1, 2), keepdims=True)
    np.testing.assert_allclose(values[..., SHARE], shares, atol=1e-6)


@given(SEEDS, st.integers(1, 3), st.sampled_from([30, 52, 114]))
def test_gain_carrier_phase_and_timing_slope_cancel(seed, n_antennas, n_subcarriers):
    clean = room(times(1, 8), seed=seed, n_antennas=n_antennas, n_subcarriers=n_subcarriers)

    values = to_covariances(impaired(clean, seed, quarter_turns=False)).values

    np.testing.assert_allclose(values, to_covariances(clean).values, atol=1e-3)


def test_a_dead_antenna_does_not_count_whichever_it_is():
    two = room(times(1, 8), n_antennas=2)
    layout = replace(two.layout[0], antennas=(0, 2))
    spread = replace(two, csi=np.insert(two.csi, 1, 0, axis=2), layout=np.full(8, layout))

    assert to_covariances(spread).values == pytest.approx(to_covariances(two).values)


@pytest.mark.parametrize("n_antennas", [1, 3])
def test_a_large_block_rounds_as_a_small_one_does(n_antennas):
    packets = room(times(2, 1000), n_antennas=n_antennas, n_subcarriers=104)

    whole, part = to_covariances(packets), to_covariances(packets[:9])

    np.testing.assert_array_equal(whole.values[..., :9], part.values)
