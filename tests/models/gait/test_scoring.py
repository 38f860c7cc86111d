from dataclasses import replace

import pytest
from echo_support import room, times
from live_support import stand_in_gait

from csid.drivers.simulator.recording import Link, simulate
from csid.drivers.span import Span
from csid.models.datasets.labels import LabelledRecording
from csid.models.detection import Detection
from csid.models.evaluation.observation import observe, observe_recording
from csid.models.gait.scoring import Outcome, freeze_scores, score
from csid.models.store.folders import default_model, load_model
from support import still_bytes

MOVEMENTS = ("slow_walk", "fast_walk", "sit_stand")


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
            "long_episode_recall": (1 / 2 + 1) / 2,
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


def test_recordings_are_scored_as_streams_and_time_with_the_model_off_does_not_count(tmp_path):
    def recording(name, script, rate_hz, spans=None):
        data, marked = simulate(script, Link(rate_hz))
        (tmp_path / name).write_bytes(data)
        return LabelledRecording(tmp_path / name, spans or marked)

    (tmp_path / "room.dat").write_bytes(still_bytes(36, 20))
    recordings = [
        recording("session.dat", "fast_walk:20", 100, [Span("fog", 5, 9), Span("walk", 9, 20)]),
        recording("clip.dat", "fast_walk:10", 20, [Span("bend")]),
        recording("slow.dat", "slow_walk:60", 5),
        LabelledRecording(tmp_path / "room.dat", [Span("empty")]),
    ]
    model = load_model(stand_in_gait(tmp_path / "model"))  # it calls all motion a freeze

    result = score([observe_recording(model, recording) for recording in recordings])

    assert result.confusion == {
        ("still", "still"): 1,
        ("slow_walk", "fog"): 1,
        ("fog", "fog"): 1,
        ("other", "fog"): 1,
    }
    assert result.figures["sensitivity"] == pytest.approx(1)
    assert {
        kind: (rate.events, rate.hours * 3600) for kind, rate in result.false_rates.items()
    } == {
        "quiet": (0, pytest.approx(36, abs=1)),
        "moving": (1, pytest.approx(30, abs=2)),
    }


def test_rows_that_overlap_count_once():
    found = freeze(10, 20, 11) + freeze(50, 58, 51)
    twice = [Span("fog", 10, 20), Span("akinesia", 12, 20), Span("FOG-trembling", 10, 15)]

    scores = freeze_scores([Outcome("a", twice, found, 90)])

    assert scores == freeze_scores([Outcome("a", twice[:1], found, 90)])
    assert scores["specificity"] == pytest.approx(0.9)


def test_a_gap_is_not_time_rightly_called_no_freeze():
    time_s = times(620, 50)
    packets = room(time_s[(time_s < 40) | (time_s >= 600)])
    (seen,) = observe([default_model("gait")], [packets], "a", [Span("fog", 5, 15)])

    figures = score([replace(seen, detections=freeze(20, 25, 21))]).figures

    assert figures["specificity"] == pytest.approx(1 - 5 / 50, abs=0.01)
