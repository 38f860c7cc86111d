from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csid.drivers.radios.intel5300.encoder import encode
from csid.drivers.radios.intel5300.records import HT40_FLAG, SUBCARRIERS_HT20, take, to_bytes
from csid.drivers.stream import PacketStream
from csid.models.frontend.v1 import DOPPLER_HZ, Frames, frames_of
from support import disturbed, records_in, still_channel


def segments(records, size=1 << 20):
    data, stream = to_bytes(records), PacketStream()
    blocks = [stream.feed(data[at : at + size]) for at in range(0, len(data), size)]
    return frames_of([*blocks, stream.finish()])


def frames(records):
    return Frames.join(segments(records))


def echo(time_s, doppler_hz, size=4.0):
    """One reflector's echo, [packet, subcarrier, antenna, stream]."""
    across = np.exp(-0.12j * SUBCARRIERS_HT20)[:, None, None] * np.exp([[0j], [1j], [2.5j]])
    return size * np.exp(2j * np.pi * doppler_hz * time_s)[:, None, None, None] * across


def scene(rate_hz, doppler_hz, *, from_s=2, duration_s=5, **header):
    time_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    moving = echo(time_s, doppler_hz) * (time_s >= from_s)[:, None, None, None]
    return encode(still_channel(len(time_s)) + moving, np.round(time_s * 1e6), **header)


@pytest.mark.parametrize("rate_hz", [20, 30, 100, 1000, 2000])
@pytest.mark.parametrize(("doppler_hz", "seen_hz"), [(4, 4), (26, 6)])
def test_a_shift_shows_in_the_same_bin_and_as_high_at_any_rate(rate_hz, doppler_hz, seen_hz):
    spectrum = frames(scene(rate_hz, doppler_hz)).doppler_db[-12:].mean(axis=0)
    slow_link = frames(scene(20, doppler_hz)).doppler_db[-12:].mean(axis=0)

    if (rate_hz, doppler_hz) != (30, 26):  # a 30 Hz link has its own alias, at 4 Hz
        assert abs(DOPPLER_HZ[spectrum.argmax()]) == seen_hz
    assert spectrum.max() == pytest.approx(slow_link.max(), abs=2)


@pytest.mark.parametrize("header", [{}, {"n_rx": 1}, {"n_rx": 2}, {"rate": HT40_FLAG | 0x101}])
def test_the_gate_opens_with_the_motion_and_not_before(header):
    result = frames(scene(100, 4, **header))

    assert not result.moving[result.time_s < 2].any()
    assert result.moving[result.time_s > 2.6].all()


def test_a_stream_that_begins_in_motion_opens_the_gate_at_once():
    assert frames(scene(100, 4, from_s=0)).moving[1:].all()


def test_the_gate_learns_a_steady_flicker():
    time_s = np.arange(30 * 90) / 30
    flicker = echo(time_s, 10, 1.2) * (time_s > 5)[:, None, None, None]

    result = frames(encode(still_channel(len(time_s)) + flicker, np.round(time_s * 1e6)))

    assert result.moving[(result.time_s > 6) & (result.time_s < 8)].all()
    assert not result.moving[result.time_s > 80].any()


@given(st.integers(0, 2**16), st.sampled_from([20, 33, 100, 500]))
def test_hardware_impairments_are_no_motion(seed, rate_hz):
    data = disturbed(still_channel(6 * rate_hz, n_tx=2, seed=seed), rate_hz, seed)

    assert not frames(records_in(data)).moving.any()


@pytest.mark.parametrize("share", [0.05, 0.5])
def test_a_second_transmitter_is_no_motion(share):
    other = np.random.default_rng(0).random(1000) < share
    csi = np.where(other[:, None, None, None], still_channel(1000, seed=1), still_channel(1000))

    result = frames(encode(csi, np.arange(1000) * 10_000))

    assert not result.moving.any()


def test_a_gap_starts_a_new_segment():
    records = scene(100, 4, duration_s=8)

    assert len(segments(take(records, np.r_[:300, 450:800]))) == 2


LOSSY = take(scene(200, 4, duration_s=11), np.r_[:500, 600:1200, 1400:2200])


@given(st.integers(1500, 200_000))
def test_frames_do_not_depend_on_chunks(size):
    whole, chunked = frames(LOSSY), Frames.join(segments(LOSSY, size))

    for field in fields(Frames):
        np.testing.assert_array_equal(getattr(chunked, field.name), getattr(whole, field.name))
