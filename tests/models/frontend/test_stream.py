from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from echo_support import SEEDS, frames, impaired, interleave, room, times, tone
from hypothesis import given, settings
from hypothesis import strategies as st

from csid.drivers.packets import Packets
from csid.drivers.recordings import find_recordings, read_packets
from csid.models.frontend.frames import Frames
from csid.models.frontend.stream import frames_of


@cache
def troubled():
    """A link that changes its rate and layout, with a second sender, a hole and a gap."""
    fast_s, slow_s = times(2, 600), times(2, 30)
    fast = room(fast_s, tone(fast_s, 30, from_s=1), n_streams=2)
    packets = Packets.join(
        [
            interleave(fast[(fast_s < 1.2) | (fast_s > 1.5)], room(slow_s + 1e-4, seed=1)),
            room(2 + slow_s, tone(slow_s, 4), n_antennas=1),
            room(5 + slow_s, tone(slow_s, 4), n_streams=3, mhz=40),
        ]
    )
    return impaired(packets, 0)


def assert_same(found, expected):
    for name in Frames.__slots__:
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), name)


def assert_finite(result):
    assert [name for name in result.__slots__ if not np.isfinite(getattr(result, name)).all()] == []


@settings(max_examples=20)
@given(st.lists(st.integers(0, len(troubled())), max_size=40))
def test_frames_do_not_depend_on_how_the_packets_are_blocked(cuts):
    blocks = [troubled()[start:end] for start, end in pairwise([0, *sorted(cuts), None])]

    assert_same(Frames.join(frames_of(blocks)), frames(troubled()))


def test_nor_when_they_come_one_by_one():
    blocks = [troubled()[at : at + 1] for at in range(len(troubled()))]

    assert_same(Frames.join(frames_of(blocks)), frames(troubled()))


def test_a_frame_knows_nothing_of_the_packets_after_its_decision():
    whole = frames(troubled())

    early = frames(troubled().between(0, whole.decided_s[9] + 1e-6))

    assert_same(early, whole[:10])


def test_a_gap_starts_a_new_segment():
    before, after = frames_of([troubled()])

    assert before.time_s[-1] < 4
    assert after.time_s[0] > 5


@given(
    SEEDS,
    st.integers(1, 4),
    st.integers(1, 4),
    st.sampled_from([1, 2, 5, 30, 52, 114, 242]),
    st.sampled_from([2, 12, 100]),
    st.sampled_from([0, 0.3, 0.97, 1]),
)
def test_any_layout_with_any_cells_zero_gives_finite_frames(
    seed, n_antennas, n_streams, n_subcarriers, rate_hz, zero_share
):
    time_s, rng = times(2, rate_hz), np.random.default_rng(seed)
    layout = {"n_antennas": n_antennas, "n_streams": n_streams, "n_subcarriers": n_subcarriers}
    packets = room(time_s, tone(time_s, 4), seed=seed, mhz=rng.choice([20, 40, 80]), **layout)
    shape = [rng.choice([1, size]) for size in packets.csi.shape]

    assert_finite(frames(replace(packets, csi=packets.csi * (rng.random(shape) >= zero_share))))


@pytest.mark.parametrize("scale", [1e-3, 3e4])
def test_the_radios_units_do_not_matter(scale):
    scaled = replace(troubled(), csi=troubled().csi * np.float32(scale))

    assert frames(scaled).motion_db == pytest.approx(frames(troubled()).motion_db, abs=0.1)


def test_every_odd_real_recording_gives_finite_frames(data):
    paths = find_recordings([data / "format"])

    segments = [segment for path in paths for segment in frames_of(read_packets(path))]

    assert len(segments) >= len(paths)
    assert_finite(Frames.join(segments))
