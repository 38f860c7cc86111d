"""The logic that makes events, with a stand-in model that takes any motion for a gesture."""

import numpy as np
import pytest
from echo_support import frames, impaired, interleave, room, times, tone
from gesture_support import stand_in_gesture

from csid.drivers.packets import Packets
from csid.models.gesture.features import DIRECTION, PLACE, features_of
from csid.models.sensor import Sensor
from csid.models.store.folders import load_model

SPANS = [(2, 4), (7, 8.5), (14, 17)]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return load_model(stand_in_gesture(tmp_path_factory.mktemp("model")))


def motions(rate_hz=100, spans=SPANS, **link):
    time_s = times(19, rate_hz)
    return room(time_s, sum(tone(time_s, 5, 0.1, *span) for span in spans), **link)


def found_in(model, *blocks):
    return list(Sensor([model]).run(blocks))


@pytest.mark.parametrize("rate_hz", [20, 100, 1000])
def test_each_motion_gives_one_event_with_its_times_at_any_rate(model, rate_hz):
    found = found_in(model, motions(rate_hz))

    np.testing.assert_allclose([(it.start_s, it.end_s) for it in found], SPANS, atol=0.4)
    assert all(it.end_s <= it.decided_s < it.end_s + 1.2 for it in found)


@pytest.mark.parametrize("step_s", [0.03, 0.7])
def test_events_do_not_depend_on_how_packets_are_blocked(models, model, step_s):
    bundled = next(it for it in models if it.card.task == "gesture")
    packets = motions().between(0, 8)
    whole, cut = Sensor([bundled]), Sensor([bundled])

    whole.push(packets)
    for step in packets.in_steps(step_s):
        cut.push(step)

    assert whole.runners[0].detector.probabilities == cut.runners[0].detector.probabilities != {}
    assert found_in(model, *packets.in_steps(step_s)) == found_in(model, packets) != []


def test_a_stream_may_begin_in_motion(model):
    found = found_in(model, motions(spans=[(0, 2), (6, 8)]))

    assert [event.end_s for event in found] == pytest.approx([2, 8], abs=0.4)


def test_a_gesture_that_the_stream_ends_in_is_decided_then(model):
    (event,) = found_in(model, motions().between(0, 4))

    assert (event.start_s, event.decided_s) == pytest.approx((2, 4), abs=0.4)


def test_the_network_rests_after_some_quiet(model):
    sensor = Sensor([model])
    packets = motions(spans=[(2, 2.1)])

    sensor.push(packets.between(0, 3))
    awake = sensor.runners[0].detector.probabilities
    found = sensor.push(packets.between(3, 9))

    assert (list(awake), sensor.runners[0].detector.probabilities, found) == (["wave"], {}, [])


@pytest.mark.parametrize("seed", range(5))
def test_splices_second_senders_and_impairments_give_no_event(model, seed):
    time_s = times(6, 100)
    first, second = room(time_s, seed=seed), room(time_s + 0.004, seed=seed + 10, mhz=20)
    wider = room(time_s, seed=seed + 20, mhz=40)
    spliced = [Packets.join([first.between(0, 3), it.between(3, 6)]) for it in (second, wider)]

    for packets in (*spliced, interleave(first, second), impaired(first, seed)):
        assert not found_in(model, packets)


def test_features_show_direction_and_only_the_pairs_that_the_link_has():
    time_s = times(3, 100)

    nearing, leaving = (
        features_of(frames(room(time_s, tone(time_s, hz), n_antennas=2))) for hz in (4, -4)
    )

    assert nearing[:, DIRECTION][:, 1].min() > 0.5 > -0.5 > leaving[:, DIRECTION][:, 1].max()
    assert nearing[:, PLACE].any(axis=0).sum() == 4
