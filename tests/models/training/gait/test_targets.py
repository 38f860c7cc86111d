import numpy as np
import pytest

from csid.drivers.simulator.recording import Link, simulate
from csid.drivers.span import Span
from csid.models.frontend.stream import frames_of
from csid.models.gait.activities import ACTIVITIES
from csid.models.gait.detector import moments_s
from csid.models.training.gait.targets import from_clip, from_spans
from support import packets_in, still_bytes


def frames_in(script):
    (frames,) = frames_of([packets_in(simulate(script, Link(30), seed=1)[0])])
    return frames


def classes_at(frames, allowed, time_s):
    return set(np.array(ACTIVITIES)[allowed[moments_s(frames).searchsorted(time_s)]])


def test_action_is_found_inside_its_clip():
    frames = frames_in("still:5,sit_down:2,still:5")

    allowed = from_clip(frames, "Sit down")

    assert classes_at(frames, allowed, 6) == {"sit_stand"}
    assert classes_at(frames, allowed, 2) == classes_at(frames, allowed, 10) == {"still"}


@pytest.mark.parametrize(
    ("label", "activity"), [("run", "fast_walk"), ("walking", "slow_walk"), ("jump", "other")]
)
def test_clip_in_motion_throughout_has_its_label_throughout(label, activity):
    allowed = from_clip(frames_in("fast_walk:8"), label)

    assert (allowed == (np.array(ACTIVITIES) == activity)).all()


def test_freeze_marked_within_a_walk_wins_and_the_unmarked_is_anything_else():
    frames = frames_in("slow_walk:9")

    allowed = from_spans(frames, [Span("freeze", 2, 4), Span("walk", 0, 6)])

    assert classes_at(frames, allowed, 3) == {"fog"}
    assert classes_at(frames, allowed, 5) == {"slow_walk"}
    assert classes_at(frames, allowed, 8) == set(ACTIVITIES) - {"fog"}


def test_what_the_receiver_cannot_see_may_be_called_still_unless_it_is_a_freeze():
    (frames,) = frames_of([packets_in(still_bytes(8))])

    allowed = from_spans(frames, [Span("walk", 0, 4), Span("fog", 4, 8)])

    assert classes_at(frames, allowed, 2) == {"slow_walk", "still"}
    assert classes_at(frames, allowed, 6) == {"fog"}


@pytest.mark.parametrize(("typed", "plain"), [("Other", "other"), ("Turning", "turn")])
def test_targets_do_not_depend_on_spelling(typed, plain):
    frames = frames_in("still:2,slow_walk:6")

    first, second = (from_spans(frames, [Span(label, 3, 7)]) for label in (typed, plain))

    assert (first == second).all()
