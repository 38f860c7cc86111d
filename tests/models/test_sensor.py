from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csid.drivers.recordings import find_recordings, read_packets
from csid.drivers.simulator.recording import Link, simulate
from csid.models.sensor import Sensor
from support import disturbed, packets_in, sense, still_bytes, still_channel


@cache
def eventful():
    script = "still:2,two_hand_wave,still:2,slow_walk:4,fog:3,slow_walk:2,stop,still:2"
    data, _ = simulate(script, Link(100), seed=18)
    return data[:300_000] + b"damage" + data[300_100:400_000] + data[430_000:]


@settings(max_examples=6)
@given(st.integers(500, 200_000))
def test_the_same_bytes_give_the_same_events_however_they_are_chunked(models, size):
    whole = sense(eventful(), models)

    assert {"motion.start", "activity"} <= {detection.topic for detection in whole}
    assert sense(eventful(), models, size) == whole


@given(st.integers(0, 2**16), st.sampled_from([20, 33, 100, 500]))
def test_hardware_impairments_in_a_still_room_give_no_event(models, seed, rate_hz):
    data = disturbed(still_channel(6 * rate_hz, n_tx=2, seed=seed), rate_hz, seed, change_rad=1)

    assert {detection.label for detection in sense(data, models)} == {"still"}


@pytest.mark.parametrize("rate_hz", [0.5, 2, 6])
def test_a_slow_link_turns_the_models_off_with_the_reason(models, rate_hz):
    sensor = Sensor(models)

    found = sensor.push(packets_in(still_bytes(20, rate_hz)))

    assert not found
    assert sensor.activity is None
    assert all("too slow" in reason for reason in sensor.model_states.values())


def test_the_models_come_back_when_the_link_does(models):
    sensor = Sensor(models)

    sensor.push(packets_in(still_bytes(5, 6) + still_bytes(5, 50, start_us=5_000_000)))

    assert sensor.activity == "still"
    assert not any(sensor.model_states.values())


@pytest.mark.parametrize("name", ["wiar", "cai", "hu", "hu-quiet", "rooms", "forbes", "format"])
def test_real_recordings_replay_without_nan(data, models, name):
    def check(frames):
        assert all(np.isfinite(getattr(frames, field)).all() for field in frames.__slots__)

    found, paths = [], find_recordings([data / name])
    for path in paths[:: 1 + len(paths) // 40]:
        sensor = Sensor(models)
        sensor.on_frames = check
        found += [detection for block in read_packets(path) for detection in sensor.push(block)]
        found += sensor.interrupt("stream_ended")

    assert found
    assert all(0 <= d.confidence <= 1 and 0 <= d.start_s <= d.decided_s for d in found)
