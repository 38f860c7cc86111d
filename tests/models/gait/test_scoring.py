import pytest

from csid.drivers.simulator.body import Span
from csid.models.detection import Detection
from csid.models.gait.scoring import MOVEMENTS, Outcome, freeze_scores


def freeze(start_s, end_s, announced_s):
    return [
        Detection("fog.start", "fog", start_s, None, announced_s, 0.9, "m"),
        Detection("fog.end", "fog", start_s, end_s, end_s + 1, 0.9, "m", reason="recovered"),
    ]


def test_shares_of_time_are_averaged_over_the_people_for_whom_they_are_defined():
    outcomes = [
        Outcome("a", [Span("Freeze", 10, 20), Span("fog", 50, 60)], freeze(15, 28, 16), 100),
        Outcome("b", [Span("fog", 0, 10)], freeze(0, 10, 3), 10),  # frozen throughout
        Outcome("c", [Span("walk", 0, 50)], [], 50),  # never frozen
    ]

    assert freeze_scores(outcomes) == pytest.approx(
        {
            "sensitivity": (5 / 20 + 1) / 2,
            "specificity": (72 / 80 + 1) / 2,
            "episode_recall": 2 / 3,
            "time_frozen_error": 0.07 / 3,
            "median_delay_s": 4.5,
        }
    )


def test_freeze_at_a_voluntary_stop_is_false():
    spans = [Span("stop", 5, 6), Span("stop", 15, 16), Span("fog", 30, 35)]
    outcome = Outcome("a", spans, freeze(6.5, 9, 7) + freeze(29, 31, 30.5), 40)

    assert outcome.false_starts() == 1
    assert freeze_scores([outcome])["stops_called_freeze"] == 0.5


def test_verdict_is_the_movement_reported_longest():
    changes = [("still", 0), ("slow_walk", 6), ("sit_stand", 7), ("still", 9)]
    found = [Detection("activity", label, at_s, None, at_s + 1, 1, "m") for label, at_s in changes]
    outcome = Outcome("a", [], found, 16)

    assert outcome.verdict(0, 16, MOVEMENTS) == "sit_stand"
    assert outcome.verdict(0, 7.5, MOVEMENTS) == "slow_walk"
    assert outcome.verdict(10, 16, MOVEMENTS) == "still"
