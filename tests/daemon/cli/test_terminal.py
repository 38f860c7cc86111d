from datetime import UTC, datetime

import click

from csid.daemon.cli.terminal import describe
from csid.daemon.events import MotionEnd, SourceStatus, Status


def test_an_end_tells_its_own_time_its_length_and_its_reason():
    place = {"run": "a", "seq": 0, "source": "hall", "origin": "replay", "episode": "a-motion-0"}
    times = {"time": None, "start_s": 1, "end_s": 3.5, "decided_s": 6.5}
    found = {"label": "motion", "confidence": 0.9, "model": "m", "simulated_training": False}

    end = MotionEnd(**place, **times, **found, reason="still")

    line = click.unstyle(describe(end))
    dated = describe(end.model_copy(update={"time": datetime(2027, 1, 1, 9, 5, 59).astimezone()}))

    assert " ".join(line.split()) == "3.50 s motion.end motion 90%, lasted 2.5 s, still hall"
    assert dated.startswith("09:06:01.5")


def status_line(**fields):
    link = {"origin": "live", "state": "ok", "rate_hz": 100, "packets": 9, "dropped": 0, "lag_s": 0}
    source = SourceStatus(**link, activity=None, episode=None, **fields)
    status = Status(run="a", seq=0, time=datetime.now(UTC), sources={"hall": source}, models={})
    return click.unstyle(describe(status))


def test_a_status_tells_motion_from_a_freeze():
    assert status_line(episodes={"motion": "a-motion-0"}).endswith("hall: ok, 100 Hz, motion")


def test_a_status_names_the_models_that_are_off_and_why():
    models = {"a": {"on": True}, "b": {"on": False, "reason": "one antenna"}}

    assert status_line(models=models).endswith("hall: ok, 100 Hz, b off (one antenna)")
