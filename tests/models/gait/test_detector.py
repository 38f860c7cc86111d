"""The bundled gait model, through the whole streaming path."""

import json
import shutil
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csid.drivers.errors import CsidError
from csid.drivers.recordings import read_packets
from csid.drivers.simulator.recording import Link, simulate
from csid.drivers.stream import PacketStream
from csid.models.sensor import Sensor
from csid.models.store.folders import BUNDLED, load_model

FREEZE = "still:2,slow_walk:5,fog:6,slow_walk:4"
SEEDS = range(10)


@cache
def loaded_model():
    return load_model(BUNDLED / "gait")


@cache
def scene(script, seed=8, **link):
    return simulate(script, Link(**link), seed)[0]


def detect(*chunks):
    stream, sensor = PacketStream(), Sensor([loaded_model()])
    blocks = [*map(stream.feed, chunks), stream.finish()]
    return [d for block in blocks for d in sensor.push(block)] + sensor.interrupt("stream_ended")


def on(topic, found):
    return [detection for detection in found if detection.topic == topic]


@pytest.mark.parametrize("link", [{"rate_hz": 20}, {"rate_hz": 200}, {"n_rx": 2, "n_tx": 2}])
def test_most_scripted_freezes_are_found_on_any_link(link):
    ends = [on("fog.end", detect(scene(FREEZE, seed, **link))) for seed in SEEDS]

    are_true = [[end.start_s < 13 and end.end_s > 7 for end in found] for found in ends]
    assert sum(map(any, are_true)) >= 6
    assert sum(found.count(False) for found in are_true) <= 1


def test_stopping_standing_and_sitting_are_no_freeze():
    script = "slow_walk:5,stop,still:6,fast_walk:4,stop,still,sit_down,still:6"

    found = [d for seed in SEEDS for d in detect(scene(script, seed, rate_hz=30))]

    assert {d.topic for d in found} == {"activity"}
    assert {d.label for d in found} >= {"slow_walk", "fast_walk", "stop", "still", "sit_stand"}
    assert all(d.simulated_training == (d.label == "stop") for d in found)


@settings(max_examples=8)
@given(st.integers(0, 2**32), st.integers(1, 200))
def test_events_do_not_depend_on_the_chunks(seed, n_cuts):
    data = scene(FREEZE)
    cuts = np.sort(np.random.default_rng(seed).integers(len(data), size=n_cuts)).tolist()

    chunks = [data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]

    assert detect(*chunks) == detect(data)


def test_freeze_is_ended_by_the_end_of_the_stream_and_by_a_gap():
    data, second = scene(FREEZE), len(scene(FREEZE)) // 17

    (cut,) = on("fog.end", detect(data[: 12 * second]))
    (lost,) = on("fog.end", detect(data[: 12 * second], data[15 * second :]))

    assert (cut.reason, lost.reason) == ("stream_ended", "signal_lost")
    assert cut.end_s == lost.end_s == pytest.approx(12, abs=0.2)


def test_real_rooms_that_the_model_never_saw_give_walks_and_no_freeze(data):
    for path in sorted((data / "rooms").glob("*/*.dat")):
        sensor, activities = Sensor([loaded_model()]), []
        for packets in read_packets(path, chunk_size=1 << 14):
            assert not on("fog.start", sensor.push(packets))
            activities.append(sensor.activity)

        expected = ["still"] if path.parent.name == "empty" else ["slow_walk", "fast_walk"]
        assert np.isin(activities, expected).mean() > 0.6, path


@pytest.mark.parametrize(
    "change",
    [
        {"thresholds": {"fog_probability": 2}},
        {"thresholds": {"fog_strat": 2}},
        {"labels": ["still", "stop", "fog"]},
    ],
)
def test_card_that_does_not_fit_is_refused_when_loaded(tmp_path, change):
    folder = shutil.copytree(BUNDLED / "gait", tmp_path / "model")
    card = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(card | change))

    with pytest.raises(CsidError, match="damaged"):
        load_model(folder)
