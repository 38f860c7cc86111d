import numpy as np
import pytest

from csid.drivers.simulator.body import MOTION_RATE_HZ
from csid.drivers.simulator.room import CARRIERS_HZ, LIGHT_M_S, Room, Views
from csid.drivers.simulator.script import parse_script, perform

RATE_HZ = 1000
TIME_S = np.arange(2 * RATE_HZ) / RATE_HZ


def free_space(band, sender_at, receiver_at):
    def antenna(place):
        return Views(np.array([[place]], float), np.ones((1, 1)), np.zeros(1), np.ones((1, 1)))

    ends = antenna(sender_at), antenna(receiver_at)
    return Room(np.full(3, 50.0), CARRIERS_HZ[band], *ends, (0, 0, 0), 1.0, 0.0)


def echo_of_one_reflector(room, places):
    return room.echoes(np.asarray(places, float)[:, None], np.ones(1))[:, :, 0, 0]


@pytest.mark.parametrize("band", ["2.4", "5"])
@pytest.mark.parametrize("speed", [-1.2, 0.3, 2.0])
def test_reflector_at_a_known_speed_gives_the_known_doppler_shift(band, speed):
    room = free_space(band, (0, 0, 1), (0.5, 0, 1))
    approach = np.outer(10 - speed * TIME_S, (1, 0, 0)) + np.array([0, 0, 1])

    echo = echo_of_one_reflector(room, approach)[:, 14]

    shift_hz = np.angle(np.vdot(echo[:-1], echo[1:])) * RATE_HZ / (2 * np.pi)
    assert shift_hz == pytest.approx(2 * speed * CARRIERS_HZ[band] / LIGHT_M_S, rel=0.002)


def test_reflector_on_an_ellipse_about_the_antennas_gives_no_shift():
    room = free_space("5", (-3, 0, 1), (3, 0, 1))
    ellipse = np.c_[5 * np.cos(TIME_S), 4 * np.sin(TIME_S), np.ones_like(TIME_S)]

    echo = echo_of_one_reflector(room, ellipse)[:, 14]

    assert np.ptp(np.angle(echo / echo[0])) < 0.01


def test_echo_has_the_delay_of_its_path_and_the_strength_of_the_radar_equation():
    room = free_space("5", (-3, 0, 1), (3, 0, 1))

    (echo,) = echo_of_one_reflector(room, [(0, 4, 1)])

    two_subcarriers_hz = 625_000
    delay_s = -np.angle(echo[1] / echo[0]) / (2 * np.pi * two_subcarriers_hz)
    assert delay_s * LIGHT_M_S == pytest.approx(10, rel=0.001)
    assert np.abs(echo) == pytest.approx(6 / (5 * 5 * np.sqrt(4 * np.pi)), rel=0.001)


@pytest.mark.parametrize("seed", range(6))
def test_walker_keeps_the_pace_and_stays_in_the_room(seed):
    rng = np.random.default_rng(seed)
    room, motion = Room.random(rng), perform(parse_script("fast_walk:60,turn,slow_walk:60"), rng)

    places = room.route(motion)[:, :2]

    pace = np.linalg.norm(np.diff(places, axis=0), axis=1) * MOTION_RATE_HZ
    assert pace == pytest.approx(motion.speed[1:], abs=1e-6)
    assert (places > -0.7).all()  # a scripted turn may face a wall, and cost a step
    assert (places < room.size_m[:2] + 0.7).all()
