from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat

from csid.drivers.radios.intel5300.decoder import decode, unpack
from csid.drivers.radios.intel5300.encoder import encode
from csid.drivers.radios.intel5300.records import RECORD
from support import records_in, still_channel


@pytest.mark.parametrize("name", ["example", "log.all_csi.6.7.6"])
def test_scaled_csi_equals_matlab(data, name):
    records = records_in((data / "format" / f"{name}.dat").read_bytes())
    expected = loadmat(data / "format" / f"{name}.mat")["csi_scaled"].ravel()

    csi = decode(records, scaled=True)

    assert len(csi) == len(expected)
    for packet, matlab in zip(csi, expected, strict=True):
        n_tx = len(matlab)
        np.testing.assert_allclose(packet[..., :n_tx], matlab.T, rtol=0, atol=1e-9)
        assert not packet[..., n_tx:].any()


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize(("n_rx", "n_tx"), [(1, 1), (2, 2), (3, 1), (3, 3)])
def test_values_come_back_on_their_own_antennas(order, n_rx, n_tx):
    csi = still_channel(3, n_tx=n_tx).round()
    live = np.isin(range(3), order[:n_rx])

    decoded = decode(encode(csi, [0, 1, 2], antenna_order=order, n_rx=n_rx))

    np.testing.assert_array_equal(decoded, csi * live[:, None])


def test_a_small_record_after_a_large_one_holds_nothing_of_it():
    small = encode(still_channel(1), 1, n_rx=2)

    both = decode(
        np.concatenate([encode(still_channel(1, n_tx=3), 0), small], dtype=RECORD), scaled=True
    )

    np.testing.assert_array_equal(both[1, ..., :1], decode(small, scaled=True)[0])
    assert not both[1, ..., 1:].any()


def test_weak_signals_scale_the_same_every_time():
    records = encode(still_channel(1), 0, rssi_db=(15, 12, 10))

    first, *later = (decode(records, scaled=True) for _ in range(5))

    assert np.isfinite(first).all()
    assert all(np.array_equal(first, again) for again in later)


@given(st.lists(st.tuples(st.permutations(range(3)), st.integers(1, 3), st.integers(1, 3))))
def test_unpacking_agrees_with_csiread_on_any_mixture_of_records(kinds):
    rng = np.random.default_rng(0)
    parts = [
        encode(
            rng.integers(-128, 128, (2, 30, 3, n_tx, 2)) @ (1, 1j),
            0,
            antenna_order=order,
            n_rx=n_rx,
        )
        for order, n_rx, n_tx in kinds
    ]
    records = np.concatenate([np.empty(0, RECORD), *parts], dtype=RECORD)

    np.testing.assert_array_equal(unpack(records), decode(records))
