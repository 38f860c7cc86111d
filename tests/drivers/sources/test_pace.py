import numpy as np
import pytest

from csid.drivers.sources import Boundary
from csid.drivers.sources.buffered import Arrival
from csid.drivers.sources.pace import Pace
from csid.drivers.sources.pace_filter import PaceFilter
from support import still_bytes

RATE_HZ, SIZE = 20, 215
DATA = still_bytes(400, RATE_HZ)


def steady(start_s, end_s, late_s=0.0, step_s=0.25):
    """Reads as (host's time, stream time reached)."""
    return [(at_s + late_s, at_s) for at_s in np.arange(start_s + step_s, end_s + 1e-6, step_s)]


def spurt(host_s, start_s, end_s):
    return [(host_s + n / 1000, at_s) for n, at_s in enumerate(np.arange(start_s, end_s) + 1)]


def seconds_by_pace(reads):
    screen, sent, sizes = PaceFilter(), 0, dict.fromkeys(Pace, 0)
    arrivals = []
    for host_s, stream_s in reads:
        end = round(stream_s * RATE_HZ) * SIZE
        arrivals.append(Arrival([DATA[sent:end]], host_s, host_s))
        sent = end
    for arrival in [*arrivals, arrivals[-1]._replace(pieces=[Boundary.ENDED])]:
        for part, pace in screen.sort(arrival):
            sizes[pace] += part.size
    return sizes[Pace.LIVE] / SIZE / RATE_HZ, sizes[Pace.FLAT_OUT] / SIZE / RATE_HZ


@pytest.mark.parametrize(
    "reads",
    [
        pytest.param(steady(0, 100), id="even"),
        pytest.param(steady(0, 100, step_s=4), id="in blocks"),
        pytest.param(spurt(0, 0, 50) + steady(50, 100, -50), id="a backlog at first"),
        pytest.param(steady(0, 5) + spurt(65, 5, 65) + steady(65, 100), id="a stall of a minute"),
        pytest.param(steady(0, 40) + spurt(100, 40, 100), id="a stall at the end"),
        pytest.param(steady(0, 0.5) + spurt(30, 1, 30) + steady(30, 100), id="an early stall"),
    ],
)
def test_a_live_sender_stays_live(reads):
    assert seconds_by_pace(reads) == (100, 0)


@pytest.mark.parametrize(
    "reads",
    [
        pytest.param(spurt(0, 0, 2), id="short"),
        pytest.param(spurt(0, 0, 300), id="long"),
        pytest.param([(n / 50, n / 5) for n in range(1, 200)], id="at ten times real time"),
        pytest.param(spurt(0, 0, 20) + spurt(2, 20, 40) + spurt(4, 40, 60), id="with pauses"),
    ],
)
def test_nothing_of_a_recording_is_live(reads):
    assert seconds_by_pace(reads) == (0, pytest.approx(reads[-1][1]))


def test_a_sender_that_was_far_behind_is_live_again_once_it_has_caught_up():
    live_s, flat_out_s = seconds_by_pace(steady(0, 5) + spurt(300, 5, 300) + steady(300, 400))

    assert live_s > 160
    assert flat_out_s > 200
