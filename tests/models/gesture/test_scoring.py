from pathlib import Path

import pytest

from csid.drivers.stream import PacketStream
from csid.models.detection import Detection
from csid.models.frontend import frames_of
from csid.models.gesture.scoring import NO_GESTURE, Trial, evaluate, judge
from csid.models.labels import Mark, Recording
from support import still_bytes


def event(label, start_s=1.0):
    return Detection("gesture", label, start_s, start_s + 2, start_s + 2.5, 0.9, "model")


def test_the_figures_of_a_worked_example():
    trials = [
        Trial("wave", [event("wave")], 3.0, 5, 5),
        Trial("Wave", [event("wave"), event("wave", 5)], 2.8, 5, 5),
        Trial("push", [event("wave")], 3.0, 5, 5),
        Trial("push", [], 3.0, 5, 5),
        Trial("walk", [event("push")], None, 0, 900),
        Trial("still", [], None, 1800, 0),
    ]

    result = evaluate(trials, ["wave", "push"])

    assert result.figures == pytest.approx(
        {
            "recall": 2 / 4,
            "precision": 2 / 5,
            "exactly_right": 1 / 4,
            "other_clips_firing": 1 / 2,
            "median_delay_s": 0.6,
        }
    )
    assert result.false_rates == {"quiet": (0, 0.5), "moving": (1, 0.25)}
    assert result.false_rates["quiet"].upper_bound == pytest.approx(5.99, abs=0.01)
    assert result.confusion["push", "wave"] == result.confusion["push", NO_GESTURE] == 1


def test_events_of_a_long_recording_go_to_the_span_that_they_lie_in():
    recording = Recording(Path("long.dat"), [Mark("wave", 2, 4), Mark("push", 10, 12)])
    (frames,) = frames_of([PacketStream().feed(still_bytes(30, 20))])

    trials = judge(recording, frames, [event("wave", 2.2), event("push", 20)], 20)

    assert [(t.label, len(t.events)) for t in trials] == [("wave", 1), ("push", 0), (NO_GESTURE, 1)]
    assert sum(t.quiet_s + t.moving_s for t in trials) == pytest.approx(29.5, abs=0.3)


def test_time_on_a_link_too_slow_for_the_model_does_not_count():
    (frames,) = frames_of([PacketStream().feed(still_bytes(30, 8))])

    trials = judge(Recording(Path("slow.dat"), [Mark("still")]), frames, [], 20)

    assert not evaluate(trials, ["wave"]).false_rates
