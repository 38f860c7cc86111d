from functools import cache

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from live_support import scene

from csid.daemon.bus.event_builder import EventBuilder
from csid.daemon.bus.publisher import Run
from csid.daemon.report.capture import CaptureBuilder
from csid.models.sensor import Sensor
from csid.models.store.folders import load_models
from support import packets_in


@cache
def walk():
    return packets_in(scene("slow_walk:5,fog:5,slow_walk:4")), load_models([], "test")


@cache
def freezes_and_events(*stalls_s):
    packets, models = walk()
    sensor, found, seen = Sensor(models), [], CaptureBuilder()
    for start_s, end_s in zip([0, *stalls_s], [*stalls_s, np.inf], strict=True):
        found += sensor.push(packets.between(start_s, end_s)) + sensor.pause()
    for event in (events := EventBuilder(Run(), "a", "live", lambda _: None).build(found)):
        seen.add(event, event.start_s)
    return np.array([it[:2] for it in seen.episodes]), events


@settings(max_examples=10)
@given(st.lists(st.floats(4, 13), min_size=1, max_size=3))
@example([7, 8])
@example([10.5])  # after the freeze, and before that is known
def test_stalls_that_lose_nothing_leave_a_freeze_as_it_was(stalls_s):
    (whole, _), (stalled, events) = freezes_and_events(), freezes_and_events(*sorted(stalls_s))

    assert len(whole) == 1
    assert stalled == pytest.approx(whole, abs=0.002)
    for kind in ("fog.", "motion."):
        own = [it for it in events if it.topic.startswith(kind)]
        for start, end in zip(own[::2], own[1::2], strict=True):
            assert (start.episode, start.start_s) == (end.episode, end.start_s)
            assert end.end_s >= end.start_s
