"""Dates of packets that are read as (host's time, first and last stream time)."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from echo_support import room

from csid.drivers.sources import arrival
from csid.drivers.sources.arrival import ArrivalClock

BOOTED_S = 1.8e9
PAIR = room(np.zeros(2))


def steady(start_s, end_s, late_s=0.0, pace=1.0):
    starts_s = np.arange(start_s, end_s, 0.25)
    return [
        (late_s + start_s + (it + 0.25 - start_s) / pace, it + 0.01, it + 0.25) for it in starts_s
    ]


@pytest.fixture
def dated(monkeypatch):
    """Gives how late each read was dated at once, and the clock."""

    def run(reads, listening=True):
        clock, errors_s, after_s = ArrivalClock(), [], 0
        for read_s, *edges_s in reads:
            host = SimpleNamespace(monotonic=read_s.__float__, time=(BOOTED_S + read_s).__float__)
            monkeypatch.setattr(arrival, "time", host)
            clock.note(
                replace(PAIR, time_s=np.array(edges_s)), read_s if listening else after_s, read_s
            )
            errors_s.append(clock.anchors.to_posix(edges_s[1]) - BOOTED_S - edges_s[1])
            after_s = read_s
        return np.array(errors_s), lambda at_s: clock.anchors.to_posix(at_s) - BOOTED_S

    return run


@pytest.mark.parametrize(
    ("reads", "listening"),
    [
        pytest.param(steady(5, 305, 300, 100) + steady(308, 330), False, id="suspended, then lost"),
        pytest.param(steady(5, 125, 60, 2) + steady(125, 140), True, id="slowly made up"),
    ],
)
def test_a_stall_and_its_backlog_are_dated_by_what_came_before(dated, reads, listening):
    errors_s, _ = dated(steady(0, 5) + reads, listening)

    assert np.abs(errors_s).max() < 0.01


def test_a_backlog_at_first_is_dated_back_once_its_end_has_come(dated):
    _, host_s = dated(steady(0, 50, 49, 50) + steady(50, 60))

    assert [host_s(0), host_s(55)] == pytest.approx([0, 55], abs=0.021)


def test_a_radios_clock_that_paused_or_wrapped_unseen_is_tied_again_from_then_on(dated):
    _, paused_s = dated(steady(0, 40) + steady(40, 60, 7))
    errors_s, wrapped_s = dated(steady(0, 40) + steady(500, 501, 4295))

    assert [paused_s(39), paused_s(41)] == pytest.approx([39, 48], abs=0.01)
    assert [wrapped_s(39), wrapped_s(500.1), errors_s[160]] == pytest.approx(
        [39, 4795.1, 4295], abs=0.01
    )


@pytest.mark.parametrize("pace", [0.9998, 1.0002])
def test_drift_is_followed_and_does_not_move_the_past(dated, pace):
    _, host_s = dated(steady(0, 900, pace=pace))

    assert [host_s(0), host_s(900)] == pytest.approx([0, 900 / pace], abs=0.025)
