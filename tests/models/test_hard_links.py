"""What real links do that is not motion, or that hides it: frames and motion events."""

from dataclasses import replace

import numpy as np
import pytest
from echo_support import SEEDS, frames, interleave, motion_spans, room, times, tone
from hypothesis import given, settings
from hypothesis import strategies as st

from csid.drivers.packets import Packets
from csid.drivers.recordings import load_packets
from csid.models.frontend.frames import DOPPLER_HZ, GATE_DB
from csid.models.sensor import Sensor
from csid.models.store.folders import default_model
from csid.models.watched import Sight

TIME_S = times(8, 100)
few = settings(max_examples=12)


def walk(time_s, from_s=2, until_s=4):
    """A torso's echo and a slower limb's."""
    return tone(time_s, 14, 0.15, from_s, until_s) + tone(time_s, 2.7, 0.08, from_s, until_s)


def is_the_walk(spans):
    return len(spans) == 1 and spans[0] == pytest.approx((2, 4), abs=0.3)


def while_walking(result):
    return result[(result.time_s > 2.5) & (result.time_s < 4)]


def peak_hz(result):
    return DOPPLER_HZ[while_walking(result).doppler.mean(axis=0).argmax()]


@few
@given(SEEDS)
def test_streams_that_switch_ten_times_a_second_hide_no_walk_and_make_none(seed):
    time_s = times(8, 200)
    is_three = time_s % 0.2 < 0.06
    two, three = (room(time_s, walk(time_s), seed=seed + n, n_streams=n) for n in (2, 3))
    packets = interleave(two[~is_three], three[is_three])

    assert is_the_walk(motion_spans(packets))
    assert peak_hz(frames(packets)) == 14


def test_real_walks_with_switching_streams_are_one_episode_between_stillness(data):
    for number in range(1, 5):
        packets = load_packets(data / f"walkers/walk/w2_hall_00{number}.dat")

        ((start_s, end_s),) = motion_spans(packets)

        assert len(set(packets.layout)) > 1
        assert 0.5 < start_s < end_s - 4 < packets.time_s[-1] - 5


def leaping(time_s, seed):
    """Each packet sees one of three channels, by chance."""
    state = np.random.default_rng(seed).integers(3, size=len(time_s))
    return interleave(*(room(time_s, walk(time_s), seed=seed + n)[state == n] for n in range(3)))


def test_a_channel_that_leaps_between_packets_seldom_hides_a_walk_or_makes_one():
    assert np.mean([is_the_walk(motion_spans(leaping(TIME_S, seed))) for seed in range(20)]) >= 0.9


def test_the_first_sight_of_each_of_its_channels_is_no_motion():
    starts = [leaping(TIME_S[:120], seed) for seed in range(40)]

    assert np.mean([bool(motion_spans(it)) for it in starts]) <= 0.05


@pytest.mark.parametrize(
    ("name", "n_episodes"),
    [
        ("still/unknown_bed_002", 0),
        ("phone_buzzing/p1_bed_003", 0),
        ("walk_then_still/p1_bed_001", 1),
        ("walk_then_still/p1_bed_002", 1),
    ],
)
def test_a_real_channel_that_leaps_shows_only_the_walk_at_the_start(data, name, n_episodes):
    packets = load_packets(data / f"bedroom/{name}.dat")

    spans = motion_spans(packets)

    assert frames(packets).foreign.mean() > 0.3
    assert len(spans) == n_episodes
    assert all(end_s < packets.time_s[-1] / 2 for _, end_s in spans)


@given(SEEDS, st.sampled_from([20, 100]), st.sampled_from([20, 40]), st.floats(1, 2))
def test_two_still_recordings_spliced_are_no_motion(seed, rate_hz, mhz, splice_s):
    time_s = times(3, rate_hz)
    first, second = room(time_s, seed=seed), room(time_s, seed=seed + 1, mhz=mhz)
    packets = Packets.join([first.between(0, splice_s), second.between(splice_s, 3)])

    assert not frames(packets).moving.any()
    assert not motion_spans(packets)


@few
@given(SEEDS)
def test_bursts_of_100_ms_show_a_walk_as_an_even_50_hz_does(seed):
    packets = room(TIME_S, walk(TIME_S), seed=seed)
    bursts = packets[TIME_S % 0.2 < 0.1]

    levels_db = [while_walking(frames(it)).motion_db.mean() for it in (bursts, packets[::2])]

    assert is_the_walk(motion_spans(bursts))
    assert peak_hz(frames(bursts)) == 14
    assert levels_db[0] == pytest.approx(levels_db[1], abs=5)


def test_sparser_bursts_turn_the_model_off_with_the_reason():
    sensor = Sensor([default_model("motion")])

    sensor.push(room(TIME_S)[TIME_S % 0.5 < 0.1])

    assert "bursts" in sensor.model_states["csid-motion"]
    assert sensor.runners[0].watched.seconds[Sight.BURSTS] > 6


@few
@given(SEEDS)
def test_of_two_senders_at_one_rate_one_is_followed(seed):
    other_s = TIME_S + np.random.default_rng(seed).uniform(0, 0.01, len(TIME_S))
    senders = [room(it, walk(it), seed=seed + n) for n, it in enumerate([TIME_S, other_s])]
    sensor = Sensor([])

    sensor.push(packets := interleave(*senders))

    assert is_the_walk(motion_spans(packets))
    assert peak_hz(frames(packets)) == 14
    assert sensor.foreign_share == pytest.approx(0.5, abs=0.1)


@few
@given(SEEDS)
def test_the_floor_outlives_a_gap_in_a_walk(seed):
    packets = room(TIME_S, walk(TIME_S, until_s=6.5), seed=seed)
    cut = packets[(TIME_S < 4) | (TIME_S >= 4.8)]

    found, expected = (
        it[(it.time_s > 5.5) & (it.time_s < 6.5)] for it in map(frames, (cut, packets))
    )

    assert found.motion_db.mean() == pytest.approx(expected.motion_db.mean(), abs=1.5)
    assert np.ravel(motion_spans(cut)) == pytest.approx([2, 4, 4.8, 6.5], abs=0.3)


def test_a_stream_that_begins_in_motion_keeps_its_level():
    time_s = times(100, 50)
    to_and_fro = 0.15 * np.exp(60j * np.sin(np.pi / 2 * np.minimum(time_s, 97)))

    result = frames(room(time_s, to_and_fro))

    early_db, late_db = result.motion_db[4:40].mean(), result.motion_db[-80:-40].mean()
    assert late_db == pytest.approx(early_db, abs=3)
    assert result.motion_db[-4:].max() < GATE_DB


def test_a_real_one_does_too(data):
    packets = load_packets(data / "rooms/one_person/unknown_roomB_001.dat")

    levels_db = [np.median(part) for part in np.array_split(frames(packets).motion_db, 15)]

    assert min(levels_db) > 18
    assert motion_spans(packets) == [pytest.approx((0, packets.time_s[-1]), abs=0.5)]


@few
@given(SEEDS)
def test_a_walk_shows_with_every_second_subcarrier_zero(seed):
    packets = room(TIME_S, walk(TIME_S), seed=seed)
    packets = replace(packets, csi=packets.csi * np.float32(np.arange(30) % 2)[:, None, None])

    assert is_the_walk(motion_spans(packets))
    assert peak_hz(frames(packets)) == 14


def test_one_antenna_shows_a_walk_and_its_speed_in_most_rooms():
    rooms = [room(TIME_S, walk(TIME_S), seed=seed, n_antennas=1) for seed in range(30)]

    assert np.mean([is_the_walk(motion_spans(it)) for it in rooms]) >= 0.8
    assert np.mean([abs(peak_hz(frames(it))) == 14 for it in rooms]) >= 0.9


def test_a_model_that_needs_more_antennas_is_off_with_the_reason():
    model = default_model("motion")
    model.card = model.card.model_copy(update={"min_antennas": 2})
    sensor = Sensor([model])

    assert not sensor.push(room(TIME_S, walk(TIME_S), n_antennas=1))
    assert "needs 2 receive antennas" in sensor.model_states["csid-motion"]
