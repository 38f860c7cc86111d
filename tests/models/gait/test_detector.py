"""The bundled gait model, through the whole streaming path. Weights are judged by shares."""

import json
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from live_support import stand_in_gait

from csid.drivers.errors import CsidError
from csid.drivers.packets import Packets
from csid.drivers.recordings import read_packets
from csid.drivers.simulator import script
from csid.drivers.simulator.body import MOTION_RATE_HZ
from csid.drivers.simulator.recording import Link, simulate, simulate_packets
from csid.drivers.stream import PacketStream
from csid.models.frontend.frames import PLAIN_MOTION_DB
from csid.models.frontend.stream import frames_of
from csid.models.sensor import Sensor
from csid.models.store.folders import BUNDLED, load_model
from support import sense

FREEZE = "still:2,slow_walk:6,fog:6,slow_walk:4"
SEEDS = range(20)


@cache
def bundled(setting):
    return load_model(BUNDLED / "gait").in_setting(setting)


def packets_of(scene, seed, **link):
    motion = script.perform(script.parse_script(scene), np.random.default_rng(seed))
    return Packets.join(list(simulate_packets(motion, Link(**link), seed)))


def detect(packets, setting="test"):
    return list(Sensor([bundled(setting)]).run([packets]))


def on(topic, found):
    return [detection for detection in found if detection.topic == topic]


def has_freeze(packets):
    return any(end.start_s < 14 and end.end_s > 8 for end in on("fog.end", detect(packets)))


def walks(found):
    return any(it.label.endswith("_walk") for it in found)


@pytest.mark.parametrize("link", [{"rate_hz": 200}, {"n_rx": 2, "n_tx": 2}])
def test_about_half_the_scripted_freezes_or_more_are_found(link):
    assert sum(has_freeze(packets_of(FREEZE, seed, **link)) for seed in SEEDS) >= 8


def bursts(packets, _seed):
    return packets[packets.time_s % 0.2 < 0.1]


def second_sender(packets, seed):
    motion = script.perform(script.parse_script(FREEZE), np.random.default_rng(seed))
    other = Packets.join(list(simulate_packets(motion, Link(), seed + 100)))
    both = Packets.join([packets, replace(other, time_s=other.time_s + 0.004)])
    return both[both.time_s.argsort(kind="stable")]


def gap_in_the_walk(packets, _seed):
    return packets[np.abs(packets.time_s - 4) > 0.4]


@pytest.mark.parametrize("spoil", [bursts, second_sender, gap_in_the_walk])
def test_a_hard_link_shows_many_of_the_freezes_that_an_even_50_hz_does(spoil):
    even = sum(has_freeze(packets_of(FREEZE, seed, rate_hz=50)) for seed in SEEDS)

    hard = sum(has_freeze(spoil(packets_of(FREEZE, seed), seed)) for seed in SEEDS)

    assert hard >= max(even / 2, 5)


def test_walk_with_every_second_subcarrier_zero_is_a_walk():
    scenes = [packets_of("slow_walk:6", seed) for seed in range(10)]
    for packets in scenes:
        packets.csi[:, ::2] = 0

    assert sum(walks(detect(packets)) for packets in scenes) >= 9


def test_stopping_standing_and_sitting_are_seldom_a_freeze_while_watching():
    scene = "slow_walk:5,stop,still:6,fast_walk:4,stop,still,sit_down,still:6"

    found = [d for seed in SEEDS for d in detect(packets_of(scene, seed, rate_hz=50), "watch")]

    assert len(on("fog.start", found)) <= 2
    assert {d.label for d in found} >= {"slow_walk", "fast_walk", "stop", "still", "sit_stand"}
    assert all(d.simulated_training == (d.label in ("stop", "fog")) for d in found)


def behind_a_wall(seed, loss_db, from_s):
    """A walk of 10 s whose echoes are weaker from some time on."""
    motion = script.perform(script.parse_script("slow_walk:10"), np.random.default_rng(seed))
    share = np.arange(len(motion.speed)) / MOTION_RATE_HZ - from_s + 1
    motion = replace(motion, wall_loss_db=loss_db * share.clip(0, 1))
    return Packets.join(list(simulate_packets(motion, Link(rate_hz=50), seed)))


def test_motion_too_faint_for_a_motion_event_keeps_the_model_awake_but_does_not_wake_it():
    def is_faint(seed):
        (frames,) = frames_of([behind_a_wall(seed, 16, from_s=0)])
        return frames.moving[-24:].any() and frames.motion_db.max() < PLAIN_MOTION_DB

    def is_awake(packets):
        sensor = Sensor([bundled("test")])
        sensor.push(packets)
        return bool(sensor.runners[0].detector.probabilities)

    seeds = list(filter(is_faint, SEEDS))

    assert len(seeds) >= 3
    assert not any(is_awake(behind_a_wall(seed, 16, from_s=0)) for seed in seeds)
    assert all(is_awake(behind_a_wall(seed, 16, from_s=4)) for seed in seeds)


def test_freeze_followed_by_no_motion_is_seldom_called_recovered():
    found = [d for seed in SEEDS for d in detect(packets_of("slow_walk:6,fog:5,still:14", seed))]

    reasons = [end.reason for end in on("fog.end", found) if end.end_s > 8]
    assert reasons.count("still") >= max(3 * reasons.count("recovered"), 6)


@settings(max_examples=6)
@given(st.integers(0, 2**32), st.integers(1, 200))
def test_events_do_not_depend_on_the_chunks(seed, n_cuts):
    data = simulate(FREEZE, seed=seed)[0]
    cuts = np.sort(np.random.default_rng(seed).integers(len(data), size=n_cuts)).tolist()

    chunks = [data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]

    found = Sensor([bundled("test")]).run(PacketStream().read(chunks))
    assert list(found) == sense(data, [bundled("test")])


def test_freeze_is_ended_by_the_end_of_the_stream_and_by_a_gap(tmp_path):
    packets, model = packets_of("fast_walk:17", 0), load_model(stand_in_gait(tmp_path / "model"))
    before, after = packets.between(0, 12), packets.between(16.7, 17)

    (cut,) = on("fog.end", Sensor([model]).run([before]))
    (lost,) = on("fog.end", Sensor([model]).run([before, after]))

    assert (cut.reason, lost.reason) == ("stream_ended", "signal_lost")
    assert cut.end_s == lost.end_s == pytest.approx(12, abs=0.2)


def test_real_rooms_that_the_model_never_saw_are_still_or_mostly_walked_in(data):
    for path in sorted((data / "rooms").glob("*/*.dat")):
        sensor, activities = Sensor([bundled("watch")]), []
        for packets in read_packets(path, chunk_size=1 << 14):
            sensor.push(packets)
            activities.append(sensor.activity)

        if path.parent.name == "empty":
            assert set(activities) <= {None, "still"}, path
        else:
            assert np.isin(activities, ["slow_walk", "fast_walk"]).mean() > 0.6, path


def test_links_whose_channel_leaps_give_walks_and_no_freeze(data):
    """These were trained on: the test guards the path from their packets to the events."""

    def found_in(pattern):
        paths = sorted(data.glob(pattern))
        return [list(Sensor([bundled("watch")]).run(read_packets(path))) for path in paths]

    assert [walks(found) for found in found_in("walkers/walk/w2*.dat")] == [True] * 4
    assert [on("fog.start", found) for found in found_in("bedroom/*/*.dat")] == [[]] * 6


def test_card_has_figures_for_each_setting_at_several_rates():
    card = bundled("watch").card

    measured = {(it.setting, it.rate_hz) for it in card.measurements}

    assert measured == {(name, hz) for name in card.settings for hz in (20, 100, 200, 1000)}


@pytest.mark.parametrize(
    "change",
    [
        {"thresholds": {"fog_probability": 2}},
        {"thresholds": {"fog_strat": 2}},
        {"settings": {"watch": {}, "test": {"fog_start": -1}}},
        {"labels": ["still", "stop", "fog"]},
    ],
)
def test_card_that_does_not_fit_is_refused_when_loaded(tmp_path, change):
    folder = shutil.copytree(BUNDLED / "gait", tmp_path / "model")
    card = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(card | change))

    with pytest.raises(CsidError, match=r"does not fit the task gait: .*(threshold|must give)"):
        load_model(folder)
