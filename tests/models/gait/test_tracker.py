import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csid.models.frontend.frames import DECISION_S
from csid.models.gait.activities import ACTIVITIES
from csid.models.gait.tracker import ActivityTracker
from csid.models.store.card import FrontEndSettings, ModelCard
from csid.models.store.model import Model

CARD = ModelCard(
    name="test",
    task="gait",
    labels=list(ACTIVITIES),
    simulated_labels=["stop", "fog"],
    front_end=FrontEndSettings(version=2),
    settings={"watch": {}, "test": {"fog_probability": 0.3}},
)


def found_in(*runs, sure=0.94, setting="watch"):
    """Detections for runs of (the model's label, seconds), up to the end of the stream."""
    tracker, found = ActivityTracker(Model(CARD).in_setting(setting)), []
    labels = [label for label, seconds in runs for _ in range(round(seconds / DECISION_S))]
    for number, label in enumerate(labels):
        probabilities = np.where(np.array(ACTIVITIES) == label, sure, (1 - sure) / 6).tolist()
        time_s = (number + 0.5) * DECISION_S
        found += tracker.step(probabilities, time_s, time_s + 0.25)
    end_s = len(labels) * DECISION_S
    return found + tracker.finish(end_s + 0.25)


def on(topic, found):
    return [detection for detection in found if detection.topic == topic]


def test_each_change_is_reported_once_and_dated_to_its_onset():
    found = found_in(("still", 3), ("slow_walk", 4), ("stop", 1), ("still", 3))

    assert [(d.label, d.start_s, d.simulated_training) for d in found] == [
        ("still", 0, False),
        ("slow_walk", 3, False),
        ("stop", 7, True),
        ("still", 8, False),
    ]


@pytest.mark.parametrize("blip", [("fog", 0.25), ("still", 0.25), ("fast_walk", 0.75)])
def test_blip_in_a_walk_changes_nothing(blip):
    found = found_in(("slow_walk", 4), blip, ("slow_walk", 4), sure=0.999)

    assert [detection.label for detection in found] == ["slow_walk"]


def test_freeze_in_a_walk_starts_promptly_survives_a_blip_and_ends():
    found = found_in(("slow_walk", 4), ("fog", 2), ("still", 0.25), ("fog", 2), ("slow_walk", 3))

    (start,), (end,) = on("fog.start", found), on("fog.end", found)
    assert (start.start_s, end.start_s, end.end_s, end.reason) == (4, 4, 8.25, "recovered")
    assert start.decided_s <= 5
    assert start.simulated_training
    assert [d.label for d in on("activity", found)] == ["slow_walk", "fog", "slow_walk"]


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        ([("fast_walk", 4)], "recovered"),
        ([("sit_stand", 2), ("still", 4)], "recovered"),
        ([("still", 2), ("slow_walk", 4)], "recovered"),
        ([("still", 6), ("slow_walk", 4)], "still"),
        ([("other", 6)], "still"),
    ],
)
def test_only_walking_on_or_sitting_down_is_recovery(after, reason):
    (end,) = on("fog.end", found_in(("slow_walk", 4), ("fog", 4), *after))

    assert (end.end_s, end.reason) == (8, reason)


def test_a_setting_changes_the_thresholds_and_is_named_in_freezes():
    runs = ("slow_walk", 6), ("fog", 4), ("slow_walk", 6)

    watched, tested = (found_in(*runs, sure=0.48, setting=it) for it in ("watch", "test"))

    assert not on("fog.start", watched)
    assert [it.setting for it in on("fog.start", tested)] == ["test"]


def test_freeze_that_follows_no_walk_must_last_longer():
    assert not on("fog.start", found_in(("still", 5), ("fog", 3), ("still", 2)))
    assert not on("fog.start", found_in(("slow_walk", 4), ("still", 6), ("fog", 3), ("still", 2)))
    assert on("fog.start", found_in(("still", 5), ("fog", 6)))


def test_sitting_down_is_reported_when_over_and_setting_off_is_no_rising():
    sits = found_in(("still", 3), ("sit_stand", 2), ("still", 2), ("sit_stand", 2))
    sets_off = found_in(("still", 3), ("sit_stand", 2), ("slow_walk", 3))

    assert [(d.label, d.start_s) for d in sits[1:]] == [
        ("sit_stand", 3),
        ("still", 5),
        ("sit_stand", 7),
    ]
    assert [(d.label, d.start_s) for d in sets_off] == [("still", 0), ("slow_walk", 3)]


@given(st.lists(st.tuples(st.sampled_from(ACTIVITIES), st.sampled_from([0.25, 0.5, 2, 5]))))
def test_starts_and_ends_take_turns_and_times_are_in_order(runs):
    found = found_in(*runs)

    freezes = [d for d in found if d.topic != "activity"]
    assert [d.topic for d in freezes] == (["fog.start", "fog.end"] * len(freezes))[: len(freezes)]
    edges_s = [time_s for d in on("fog.end", found) for time_s in (d.start_s, d.end_s)]
    assert edges_s == sorted(edges_s)
    onsets_s = [d.start_s for d in on("activity", found)]
    assert onsets_s == sorted(onsets_s)
    assert all(d.start_s <= d.decided_s and 0 <= d.confidence <= 1 for d in found)
