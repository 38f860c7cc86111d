"""The bundled weights, by shares over many inputs that they did not learn from."""

from dataclasses import replace

import pytest
from gesture_support import control

from csid.drivers.packets import Packets
from csid.drivers.recordings import load_packets
from csid.drivers.simulator.recording import Link, simulate
from csid.models.sensor import Sensor
from csid.models.store.folders import BUNDLED, default_model
from support import disturbed, packets_in, sense

ROOMS = range(30)


@pytest.fixture(scope="module")
def model():
    return default_model("gesture")


def scene(script, seed, **link):
    return packets_in(simulate(script, Link(**{"rate_hz": 50} | link), seed)[0])


def labels_in(model, packets):
    return [event.label for event in Sensor([model]).run([packets])]


def test_the_graph_is_small():
    assert (BUNDLED / "gesture/model.onnx").stat().st_size <= 1_000_000


@pytest.mark.parametrize(("rate_hz", "least_share"), [(20, 0.35), (200, 0.5)])
def test_simulated_gestures_are_found_in_new_rooms(model, rate_hz, least_share):
    asked = [(model.card.labels[seed % 4], seed) for seed in ROOMS]

    found = [scene(f"still:2,{label},still:2", seed, rate_hz=rate_hz) for label, seed in asked]

    right = [labels_in(model, it) == [label] for it, (label, _) in zip(found, asked, strict=True)]
    assert sum(right) >= least_share * len(right)


def test_simulated_look_alikes_and_chores_are_mostly_rejected(model):
    moves = ["high_wave", "high_throw", "clap", "drink", "bend"]

    scenes = [scene(f"still:2,{moves[seed % 5]},still:2", seed) for seed in ROOMS]

    assert sum(bool(labels_in(model, it)) for it in scenes) <= 0.25 * len(scenes)


def test_walking_and_stopping_give_no_gesture(model):
    script = "still:2,slow_walk:5,stop,still:3,fast_walk:3,turn,slow_walk:3,stop,sit_down,still:3"

    assert not [label for seed in range(8) for label in labels_in(model, scene(script, seed))]


def test_bursts_or_a_second_sender_make_no_gesture_of_a_walk(model):
    script, labels = "still:2,slow_walk:5,stop,still:4", []

    for seed in range(8):
        first, second = (scene(script, it, rate_hz=100) for it in (seed, seed + 100))
        both = Packets.join([first, replace(second, time_s=second.time_s + 0.004)])
        labels += labels_in(model, first[first.time_s % 0.2 < 0.1])
        labels += labels_in(model, both[both.time_s.argsort(kind="stable")])

    assert labels == []


def test_with_one_antenna_it_is_off_with_the_reason(model):
    sensor = Sensor([model])

    sensor.push(scene("still:2,two_hand_wave", 0, n_rx=1))

    assert "needs 2 receive antennas" in sensor.model_states[model.card.name]


def test_the_static_channel_of_a_gesture_gives_no_event(data, model):
    paths = [p for label in model.card.labels for p in (data / "wiar" / label).glob("*[15].dat")]

    n_woken, labels = control(model, map(load_packets, sorted(paths)))

    assert n_woken > 40
    assert labels == []


def test_real_rooms_give_no_gesture_also_when_spliced(data, model):
    rooms = [load_packets(path) for path in sorted((data / "rooms/empty").glob("*.dat"))]
    spliced = Packets.join([rooms[n % 2].between(5 * n, 5 * n + 5) for n in range(10)])

    assert [labels_in(model, packets) for packets in (*rooms, spliced)] == [[], [], []]


@pytest.mark.parametrize("seed", range(4))
def test_hardware_impairments_on_a_real_empty_room_give_no_gesture(data, model, seed):
    packets = load_packets(data / "rooms" / "empty" / "unknown_roomB_001.dat")

    assert not sense(disturbed(packets.csi[:3000], 55, seed), [model])
