import numpy as np
import pytest

from csid.drivers.radios.intel5300.records import to_bytes
from csid.drivers.recordings import load_packets
from csid.drivers.simulator.recording import Link, simulate
from csid.models.frontend.v1 import frames_of
from csid.models.gesture.action import action_times, find_action
from csid.models.gesture.features import GestureFeatures
from csid.models.store.folders import BUNDLED, load_model
from support import disturbed, frozen, packets_in, records_in, sense

KNOWN = 18  # a simulated person and room whose gestures the bundled model knows
ROW = (
    "still:3,two_hand_wave,still:2,horizontal_wave,still:2,"
    "two_hand_wave,still:5,horizontal_wave,still:2"
)


@pytest.fixture(scope="module")
def model():
    return [load_model(BUNDLED / "gesture")]


def between(data, start_s, end_s=np.inf):
    records, time_s = records_in(data), packets_in(data).time_s
    return to_bytes(records[slice(*time_s.searchsorted([start_s, end_s]))])


@pytest.mark.parametrize("rate_hz", [20, 100, 1000])
def test_gestures_in_a_row_give_one_event_each_at_any_rate(model, rate_hz):
    data, spans = simulate(ROW, Link(rate_hz), seed=KNOWN)
    gestures = [span for span in spans if span.label != "still"]

    found = sense(data, model)

    assert [event.label for event in found] == [span.label for span in gestures]
    for event, span in zip(found, gestures, strict=True):
        assert (event.start_s, event.end_s) == pytest.approx(span[1:], abs=0.8)
        assert event.end_s <= event.decided_s < span.end_s + 1.2


def test_a_stream_that_begins_amid_a_gesture_finds_those_that_follow(model):
    data, spans = simulate(ROW, Link(50), seed=KNOWN)
    first, *later = [span for span in spans if span.label != "still"]

    found = sense(between(data, first.start_s + 1.5), model)

    assert [event.label for event in found] == [span.label for span in later]


@pytest.mark.parametrize("edge", ["start", "end"])
def test_a_stream_may_begin_or_end_with_the_gesture_itself(data, model, edge):
    found = []
    for clip in sorted((data / "wiar" / "two_hand_wave").glob("v9_*")):
        (frames,) = frames_of([load_packets(clip)])
        start_s, end_s = action_times(frames.time_s, find_action(GestureFeatures().push(frames)))
        part = between(clip.read_bytes(), *((start_s,) if edge == "start" else (0, end_s)))
        found.append([event.label for event in sense(part, model)])

    assert found.count(["two_hand_wave"]) >= 0.75 * len(found) > 0


def test_real_gestures_with_a_pause_give_one_event_each_in_one_stream(data, model):
    clips = sorted((data / "wiar" / "two_hand_wave").glob("v9_*"))

    records = records_in(b"".join(clip.read_bytes() for clip in clips))
    records["timestamp_us"] = np.arange(len(records)) * 33_333  # one unbroken stream

    found = sense(to_bytes(records), model)

    assert len(clips) - 2 <= len(found) <= len(clips)
    assert {event.label for event in found} == {"two_hand_wave"}


def test_walking_and_stopping_give_no_gesture(model):
    script = "still:2,slow_walk:5,stop,still:3,fast_walk:3,turn,slow_walk:3,stop,sit_down,still:3"

    assert not [
        event for seed in range(8) for event in sense(simulate(script, seed=seed)[0], model)
    ]


def test_a_clip_frozen_to_its_mean_channel_gives_no_event(data, model):
    clips = [p for label in model[0].card.labels for p in (data / "wiar" / label).glob("*[15].dat")]

    assert len(clips) > 40
    assert not [clip for clip in clips if sense(frozen(load_packets(clip)), model)]


def test_faint_stirring_in_an_empty_room_is_no_gesture(data, model):
    assert not sense((data / "rooms" / "empty" / "unknown_roomA_001.dat").read_bytes(), model)


@pytest.mark.parametrize("seed", range(4))
def test_hardware_impairments_on_a_real_empty_room_give_no_gesture(data, model, seed):
    packets = load_packets(data / "rooms" / "empty" / "unknown_roomB_001.dat")

    assert not sense(disturbed(packets.csi[:3000], 55, seed), model)
