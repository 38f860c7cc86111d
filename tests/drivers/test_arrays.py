import numpy as np
import pytest
from scipy.io import loadmat

from csid.daemon import CsiArrays, detect, read_csi, replay
from csid.drivers.errors import CsidError
from csid.drivers.radios.intel5300.encoder import encode
from csid.drivers.radios.intel5300.records import HT40_FLAG, to_bytes
from csid.drivers.simulator.recording import Link, simulate
from support import disturbed, still_bytes, still_channel


def essence(events):
    return [(it.topic, it.label, it.start_s, it.end_s, it.decided_s) for it in events]


@pytest.mark.parametrize("name", ["example", "log.all_csi.6.7.6"])
def test_csi_is_matlabs_and_absent_streams_are_nan(data, name):
    expected = loadmat(data / "format" / f"{name}.mat")["csi_scaled"].ravel()

    csi = read_csi(data / "format" / f"{name}.dat").csi

    for packet, matlab in zip(csi, expected, strict=True):
        np.testing.assert_allclose(packet[..., : len(matlab)], matlab.T, rtol=1e-6)
        assert np.isnan(packet[..., len(matlab) :]).all()


@pytest.mark.parametrize("name", ["format/wibasl_1.dat", "esp32/moving", "nexmon/walk"])
def test_every_radios_arrays_give_the_events_of_its_file(data, name):
    path = data / name if "." in name else min((data / name).iterdir())

    assert essence(detect(read_csi(path))) == essence(replay(path)) != []


def test_each_cell_stands_at_its_own_frequency_and_antenna(tmp_path):
    csi = still_channel(1).round()
    wide = encode(csi, 2000)
    wide["rate"] |= HT40_FLAG
    parts = encode(csi, 0), encode(csi, 1000, antenna_order=(0, 2, 1), n_rx=2), wide
    (path := tmp_path / "mixed.dat").write_bytes(b"".join(map(to_bytes, parts)))

    arrays = read_csi(path, scaled=False)

    live = ~np.isnan(arrays.csi[..., 0])
    assert live.any(axis=1).tolist() == [[1, 1, 1], [1, 0, 1], [1, 1, 1]]
    assert [arrays.subcarrier_hz[it].max() / 312_500 for it in live[..., 0]] == [28, 28, 58]
    for packet, own in zip(arrays.csi, live, strict=True):
        np.testing.assert_array_equal(packet[own[:, 0], ::2], csi[0, :, ::2])


@pytest.mark.parametrize("seed", range(3))
def test_changes_of_layout_and_clock_survive_the_way_back_to_packets(tmp_path, seed):
    csi = still_channel(5000, n_tx=2, seed=seed)
    csi[1500:3500] += 6 * np.exp(0.6j * np.arange(2000))[:, None, None, None]
    (path := tmp_path / "hard.dat").write_bytes(disturbed(csi, 250, seed))

    assert essence(detect(read_csi(path, scaled=False))) == essence(replay(path)) != []


@pytest.mark.parametrize("unit", [2.0**-80, 2.0**70])
def test_plain_arrays_may_have_any_unit_origin_and_carrier(tmp_path, unit):
    (path := tmp_path / "a.dat").write_bytes(simulate("still:2,slow_walk:4", Link(50))[0])
    read = read_csi(path)

    csi = read.csi[..., 0].astype(complex) * unit
    found = detect(CsiArrays(list(read.time_s + 64), csi, read.subcarrier_hz + 5.18e9))

    assert essence(found) == essence(replay(path))


def test_damage_and_a_link_too_slow_are_warned_of(tmp_path, caplog):
    data = bytearray(still_bytes(20, rate_hz=5))
    data[215 * 10 + 2 :: 215 * 5] = bytes(18)
    (path := tmp_path / "a.dat").write_bytes(data)

    assert detect(read_csi(path)) == []
    assert "too slow" in caplog.text
    assert "damaged" in caplog.text


@pytest.mark.parametrize(
    ("time_s", "csi", "hz", "message"),
    [
        ([0, 1], np.ones((2, 3)), [1, 2, 3], "must be complex"),
        ([0, 1], np.ones((3, 2), complex), [1, 2, 3], r"the shape \(3, 2\)"),
        ([1, 0], np.ones((2, 3), complex), [1, 2, 3], "never decrease"),
        ([0, 1], np.ones((2, 3), complex), [0, 1, -1], "rising"),
        ([0, 1], np.full((2, 3), np.nan, complex), [1, 2, 3], "nothing but NaN"),
    ],
)
def test_arrays_that_cannot_be_csi_are_refused(time_s, csi, hz, message):
    with pytest.raises(CsidError, match=message):
        detect(CsiArrays(time_s, csi, hz))
