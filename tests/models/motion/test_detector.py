import json

import numpy as np
import pytest
from echo_support import SEEDS, impaired, motion_spans, room, times, tone
from hypothesis import given, settings
from hypothesis import strategies as st

from csid.drivers.errors import CsidError
from csid.drivers.recordings import load_packets
from csid.models.motion.detector import CARD
from csid.models.sensor import Sensor
from csid.models.store.folders import default_model, load_model
from support import ROOT

TIME_S = times(12, 50)


def acting(*spans_s):
    return room(TIME_S, sum(tone(TIME_S, 6, 0.15, *span_s) for span_s in spans_s))


def detect(packets, model=None):
    return list(Sensor([model or default_model("motion")]).run([packets]))


def folder_with(tmp_path, **thresholds):
    (tmp_path / "model.json").write_text(json.dumps(CARD.model_dump() | {"thresholds": thresholds}))
    return tmp_path


@settings(max_examples=25)
@given(SEEDS, st.sampled_from([20, 100, 400]), st.floats(1, 1.25))
def test_plain_motion_begins_within_three_decisions_and_ends_after_the_hold(seed, rate_hz, onset_s):
    time_s = times(7, rate_hz)
    packets = room(time_s, tone(time_s, 6, 0.2, onset_s, 3), seed=seed)

    start, end = detect(impaired(packets, seed))

    assert (start.topic, start.label, start.end_s) == ("motion.start", "motion", None)
    assert 0 < start.decided_s - onset_s <= 0.75
    assert (end.topic, end.reason, end.start_s) == ("motion.end", "still", start.start_s)
    assert (end.start_s, end.end_s) == pytest.approx((onset_s, 3), abs=0.25)
    assert 3 <= end.decided_s - end.end_s <= 3.6


def test_most_begin_within_half_a_second_wherever_the_onset_falls_between_decisions():
    time_s, delays_s = times(2.5, 100), []
    for seed, onset_s in enumerate(np.linspace(1, 1.25, 40)):
        start, _ = detect(room(time_s, tone(time_s, 6, 0.2, onset_s), seed=seed))
        delays_s.append(start.decided_s - onset_s)

    assert np.mean(np.array(delays_s) <= 0.5) >= 0.75


@pytest.mark.parametrize(("pause_s", "n_episodes"), [(2, 1), (4, 2)])
def test_a_pause_shorter_than_the_hold_does_not_end_the_episode(pause_s, n_episodes):
    assert len(motion_spans(acting((1, 2), (2 + pause_s, 7)))) == n_episodes


@pytest.mark.parametrize("until_s", [10, 12])
def test_a_stream_that_ends_first_ends_the_episode_at_its_last_motion(until_s):
    _, end = detect(acting((8, until_s)))

    assert end.reason == "stream_ended"
    assert end.end_s == pytest.approx(until_s, abs=0.25)


def test_a_link_that_turns_slow_ends_the_episode():
    packets = acting((1, 12))[(TIME_S < 4) | (np.arange(len(TIME_S)) % 10 == 0)]

    _, end = detect(packets)

    assert end.reason == "signal_lost"
    assert 4 < end.decided_s < 7


def test_a_folder_with_a_card_alone_sets_the_thresholds(tmp_path):
    packets = acting((1, 2), (4, 7))

    assert len(detect(packets, load_model(folder_with(tmp_path, hold_s=1)))) == 4
    assert not detect(packets, load_model(folder_with(tmp_path, start_db=40)))


@pytest.mark.parametrize("thresholds", [{"hold_s": 0}, {"strat_db": 9}])
def test_a_bad_threshold_is_refused(tmp_path, thresholds):
    with pytest.raises(CsidError, match=r"does not fit the task motion: .*threshold"):
        load_model(folder_with(tmp_path, **thresholds))


def test_it_finds_every_real_walk_and_nothing_in_the_same_hall_when_it_is_empty(data):
    walks, (empty,) = (sorted((data / "walkers" / name).iterdir()) for name in ("walk", "still"))

    assert all(motion_spans(load_packets(path)) for path in walks)
    assert not motion_spans(load_packets(empty))


def test_the_manual_shows_the_default_card(tmp_path):
    page = (ROOT / "docs/motion.md").read_text()
    (tmp_path / "model.json").write_text(page.split("```json")[1].split("```")[0])

    card = load_model(tmp_path).card

    assert (card.thresholds, card.min_rate_hz) == (CARD.thresholds, CARD.min_rate_hz)
