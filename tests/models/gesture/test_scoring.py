from dataclasses import replace

import pytest

from csid.drivers.span import Span
from csid.models.detection import Detection
from csid.models.evaluation.figures import NO_EVENT
from csid.models.evaluation.observation import observe
from csid.models.gesture.scoring import ScoredSpan, assign_events, evaluate, score
from csid.models.store.folders import default_model
from support import blocks_of, still_bytes


def event(label, start_s=1.0):
    return Detection("gesture", label, start_s, start_s + 2, start_s + 2.5, 0.9, "model")


def test_the_figures_of_a_worked_example():
    trials = [
        ScoredSpan("wave", [event("wave")], 3.0, 5, 5),
        ScoredSpan("Wave", [event("wave"), event("wave", 5)], 2.8, 5, 5),
        ScoredSpan("push", [event("wave")], 3.0, 5, 5),
        ScoredSpan("push", [], 3.0, 5, 5),
        ScoredSpan("walk", [event("push")], None, 7200, 7200),
        ScoredSpan("still", [], None, 14_400, 0),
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
    assert result.confusion["push", "wave"] == result.confusion["push", NO_EVENT] == 1


def observed(data, *spans):
    return observe([default_model("gesture")], blocks_of(data), "", spans)[0]


def test_events_of_a_long_recording_go_to_the_span_that_they_lie_in():
    seen = observed(still_bytes(30, 20), Span("wave", 2, 4), Span("push", 10, 12))

    scored = assign_events(replace(seen, detections=[event("wave", 2.2), event("push", 20)]))

    assert [(t.label, len(t.events)) for t in scored] == [("wave", 1), ("push", 0), (NO_EVENT, 1)]
    assert sum(t.n_watched for t in scored) / 8 == pytest.approx(29.5, abs=0.3)


def test_time_on_a_link_too_slow_for_the_model_does_not_count():
    assert not score([observed(still_bytes(30, 8), Span("still"))]).false_rates
