"""A body as eight joints, and the points on it that reflect.

The body's own axes are forward, left and up, in metres from the floor between the feet.
"""

from dataclasses import dataclass
from typing import Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from ..span import Span

Floats: TypeAlias = NDArray[np.float64]

MOTION_RATE_HZ: Final = 200
PELVIS, NECK, LEFT_KNEE, RIGHT_KNEE, LEFT_ANKLE, RIGHT_ANKLE, LEFT_HAND, RIGHT_HAND = range(8)
N_JOINTS: Final = 8
KNEES: Final = (LEFT_KNEE, RIGHT_KNEE)
ANKLES: Final = (LEFT_ANKLE, RIGHT_ANKLE)
HANDS: Final = (LEFT_HAND, RIGHT_HAND)
FORWARD, LEFT, UP = range(3)


class _Part(NamedTuple):
    rest: tuple[float, float, float]  # where it is on someone standing
    cross_section_m2: float
    follows: dict[int, float]  # joint -> the share of its movement that the part makes


def _side(sign: int, knee: int, ankle: int, hand: int) -> list[_Part]:
    return [
        _Part((0, sign * 0.12, 1.35), 0.10, {NECK: 0.85, PELVIS: 0.12, hand: 0.03}),  # shoulder
        _Part((0, sign * 0.10, 0.72), 0.07, {PELVIS: 0.5, knee: 0.5}),  # thigh
        _Part((0, sign * 0.10, 0.38), 0.04, {knee: 0.7, ankle: 0.3}),  # upper shank
        _Part((0, sign * 0.10, 0.12), 0.02, {ankle: 1.0}),  # lower shank and foot
        _Part((0, sign * 0.22, 1.25), 0.03, {NECK: 0.72, hand: 0.28}),  # upper arm
        _Part((0, sign * 0.24, 0.98), 0.02, {NECK: 0.3, hand: 0.7}),  # forearm
        _Part((0, sign * 0.24, 0.80), 0.01, {hand: 1.0}),  # hand
    ]


_PARTS: Final = [
    _Part((0.06, 0, 1.20), 0.20, {NECK: 0.55, PELVIS: 0.45}),  # chest
    _Part((-0.04, 0, 0.95), 0.15, {PELVIS: 1.0}),  # hips
    _Part((0.02, 0, 1.62), 0.04, {NECK: 1.2, PELVIS: -0.2}),  # head
    *_side(1, LEFT_KNEE, LEFT_ANKLE, LEFT_HAND),
    *_side(-1, RIGHT_KNEE, RIGHT_ANKLE, RIGHT_HAND),
]
CHEST: Final = 0  # its place among the reflectors
CROSS_SECTIONS_M2: Final = np.array([part.cross_section_m2 for part in _PARTS])
_REST: Final = np.array([part.rest for part in _PARTS])
_FOLLOWS: Final = np.array([[p.follows.get(j, 0.0) for j in range(N_JOINTS)] for p in _PARTS])


@dataclass(frozen=True)
class Motion:
    """What a body does, sampled at `MOTION_RATE_HZ`. Where it does so is up to the room."""

    speed: Floats  # [sample], m/s forward
    turn_rate: Floats  # [sample], rad/s to the left
    joints: Floats  # [sample, joint, axis], m from where the joint is when standing
    spans: list[Span]
    wall_loss_db: Floats | None = None  # [sample], of its echoes, if it leaves the room

    @property
    def duration_s(self) -> float:
        """The time of the last sample."""
        return (len(self.speed) - 1) / MOTION_RATE_HZ


def at_times(track: Floats, time_s: Floats) -> Floats:
    """Interpolate a track, [sample, ...], that is sampled like a motion."""
    position = time_s * MOTION_RATE_HZ
    before = np.minimum(position.astype(np.intp), len(track) - 2)
    share = (position - before).reshape(-1, *[1] * (track.ndim - 1))
    between: Floats = track[before] * (1 - share) + track[before + 1] * share
    return between


def reflectors(joints: Floats, route: Floats) -> Floats:
    """Positions in the room, [time, reflector, xyz], given a route of [time, (x, y, heading)]."""
    points: Floats = _REST + _FOLLOWS @ joints
    x, y, heading = route.T[:, :, None]
    cos, sin = np.cos(heading), np.sin(heading)
    forward, left = points[..., FORWARD].copy(), points[..., LEFT].copy()
    points[..., 0] = x + cos * forward - sin * left
    points[..., 1] = y + sin * forward + cos * left
    return points


def smooth(track: Floats, width_s: float) -> Floats:
    """Blur a track in time; `width_s` is the deviation of the Gaussian."""
    return gaussian_filter1d(track, width_s * MOTION_RATE_HZ, axis=0, mode="nearest", truncate=3)


def wander(rng: np.random.Generator, n_samples: int, period_s: float) -> Floats:
    """Smooth noise of about unit size that forgets its past within `period_s`."""
    position = np.arange(n_samples) / (period_s * MOTION_RATE_HZ) + rng.random()
    knots, before = rng.normal(size=int(position[-1]) + 2), position.astype(np.intp)
    share = np.sin(np.pi / 2 * (position - before)) ** 2
    noise: Floats = knots[before] * (1 - share) + knots[before + 1] * share
    return noise


def idle(rng: np.random.Generator, n_samples: int) -> Floats:
    """The joints of someone who only breathes and sways, [sample, joint, axis]."""
    joints = np.zeros((n_samples, N_JOINTS, 3))
    sway_m = 0.002 * 2 ** rng.uniform(-2, 1.8)
    by_height = np.array([0.6, 1, 0.3, 0.3, 0, 0, 0.8, 0.8])
    for axis in (FORWARD, LEFT):
        joints[..., axis] = sway_m * np.outer(wander(rng, n_samples, 1.6), by_height)
    breath = 2 * np.pi * rng.uniform(0.2, 0.35) * np.arange(n_samples) / MOTION_RATE_HZ
    joints[:, NECK, FORWARD] += rng.uniform(0.001, 0.003) * np.sin(breath)
    return joints
