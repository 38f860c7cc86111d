import pytest
from echo_support import room, times, tone

from csid.drivers.span import Span
from csid.models.evaluation.observation import observe
from csid.models.motion.scoring import score
from csid.models.store.folders import default_model


def test_found_missed_and_false_motion_are_each_counted():
    time_s = times(40, 50)
    packets = room(time_s, tone(time_s, 6, 0.2, 5, 8) + tone(time_s, 6, 0.2, 25, 27))
    spans = [Span("still", 0, 5), Span("walk", 5, 8), Span("clap", 15, 18), Span("empty", 20, 35)]

    result = score(observe([default_model("motion")], [packets], "ana", spans))

    assert result.figures["recall"] == 0.5
    assert 0 < result.figures["median_delay_s"] <= 0.52
    assert result.figures["still_time_called_motion"] == pytest.approx(2 / 20, abs=0.03)
    (rate,) = result.false_rates.values()
    assert (rate.events, 3600 * rate.hours) == (1, pytest.approx(20, abs=0.5))
    assert result.confusion["motion", "still"] == 1


def test_stillness_that_was_never_watched_is_not_scored_as_right():
    time_s = times(40, 50)
    packets = room(time_s[(time_s < 10) | (time_s >= 30)])
    spans = [Span("still", 2, 8), Span("still", 15, 25)]

    result = score(observe([default_model("motion")], [packets], "ana", spans))

    assert result.confusion == {("still", "still"): 1}
