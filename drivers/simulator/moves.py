"""Movements made on the spot, as key poses: gestures, and everyday motion that is none.

The gestures' names and timing follow the WiAR recordings, where most are a quick lift of the
arm, two seconds of smaller motion, and a quick drop.
"""

from typing import Final, TypeAlias

import numpy as np
from scipy.interpolate import PchipInterpolator

from .body import (
    HANDS,
    KNEES,
    LEFT,
    LEFT_HAND,
    N_JOINTS,
    NECK,
    PELVIS,
    RIGHT_ANKLE,
    RIGHT_HAND,
    RIGHT_KNEE,
    Floats,
)

_Point: TypeAlias = tuple[float, float, float]  # forward, left, up
_Pose: TypeAlias = dict[int, _Point]
_Keys: TypeAlias = list[tuple[float, _Pose]]  # seconds since the pose before, and the next pose


def _hand(forward: float, left: float, up: float) -> _Pose:
    return {RIGHT_HAND: (forward, left, up)}


def _hands(forward: float, inward: float, up: float) -> _Pose:
    return {RIGHT_HAND: (forward, inward, up), LEFT_HAND: (forward, -inward, up)}


def _leg(forward: float, left: float, up: float) -> _Pose:
    return {
        RIGHT_ANKLE: (forward, left, up),
        RIGHT_KNEE: (0.55 * forward, 0.5 * left, 0.45 * up),
        PELVIS: (0.04 * forward, 0.06, 0),
        NECK: (-0.12 * forward, 0.06 - 0.2 * left, 0),
        **_hands(0.1 * forward, -0.08, 0.04),
    }


def _crouch(back: float, down: float, lean: float) -> _Pose:
    neck = (lean - back, 0.0, -down - lean**2)
    knees = dict.fromkeys(KNEES, (0.3 * down, 0.0, -0.1 * down))
    hands = dict.fromkeys(HANDS, (neck[0] + 0.3 * down, 0.0, 0.8 * neck[2]))
    return {PELVIS: (-back, 0, -down), NECK: neck, **knees, **hands}


GESTURES: Final[dict[str, _Keys]] = {
    "two_hand_wave": [
        (0.4, _hands(0.35, -0.25, 0.55)),
        (0.35, _hands(0.15, -0.05, 1.1)),
        *[(0.45, _hands(0.15, -0.14, 1.08)), (0.45, _hands(0.15, -0.03, 1.1))] * 2,
        (0.35, _hands(0.35, -0.25, 0.55)),
        (0.45, {}),
    ],
    "high_wave": [
        (0.4, _hand(0.4, -0.1, 0.55)),
        (0.35, _hand(0.15, -0.05, 1.15)),
        *[(0.45, _hand(0.15, -0.25, 1.1)), (0.45, _hand(0.15, 0.05, 1.15))] * 2,
        (0.4, _hand(0.4, -0.1, 0.55)),
        (0.45, {}),
    ],
    "horizontal_wave": [
        (0.7, _hand(0.55, 0, 0.55)),
        *[(0.7, _hand(0.3, -0.45, 0.55)), (0.7, _hand(0.55, 0.15, 0.55))] * 2,
        (0.7, {}),
    ],
    "draw_x": [
        (0.8, _hand(0.45, 0.35, 0.85)),
        (0.7, _hand(0.45, -0.15, 0.35)),
        (0.6, _hand(0.45, -0.15, 0.85)),
        (0.7, _hand(0.45, 0.35, 0.35)),
        (0.7, {}),
    ],
    "draw_tick": [
        (0.8, _hand(0.45, 0.3, 0.6)),
        (0.6, _hand(0.45, 0.15, 0.4)),
        (0.8, _hand(0.45, -0.25, 0.9)),
        (0.9, {}),
    ],
    "clap": [
        (0.5, _hands(0.35, 0.05, 0.4)),
        *[(0.18, _hands(0.35, 0.23, 0.42)), (0.22, _hands(0.35, 0.08, 0.4))] * 3,
        (0.55, {}),
    ],
    "high_throw": [
        (0.6, _hand(0.3, -0.05, 0.6)),
        (0.7, _hand(-0.15, -0.05, 0.95) | {NECK: (-0.03, 0, 0)}),
        (0.4, _hand(0.55, 0.05, 0.9) | {NECK: (0.05, 0, 0)}),
        (1.0, {}),
    ],
    "forward_kick": [
        (0.4, _leg(0, 0, 0)),
        (0.5, _leg(0.6, 0, 0.3)),
        (0.6, _leg(0, 0, 0)),
        (0.5, {}),
    ],
    "side_kick": [
        (0.4, _leg(0, 0, 0)),
        (0.5, _leg(0, -0.55, 0.25)),
        (0.6, _leg(0, 0, 0)),
        (0.5, {}),
    ],
}
CHORES: Final[dict[str, _Keys]] = {
    "bend": [(1.1, _crouch(0.15, 0.05, 0.55)), (0.6, _crouch(0.15, 0.06, 0.57)), (1.1, {})],
    "drink": [(1.0, _hand(0.2, 0.2, 0.7)), (1.5, _hand(0.16, 0.2, 0.76)), (1.0, {})],
    "scrub": [
        (0.7, _hand(0.35, 0.1, 0.3)),
        *[(0.14, _hand(0.35, 0.17, 0.3)), (0.14, _hand(0.35, 0.1, 0.3))] * 14,
        (0.7, {}),
    ],
}
MOVES: Final = GESTURES | CHORES
_IN_THE_AIR: Final[_Pose] = dict.fromkeys(range(N_JOINTS), (0, 0, 0.12))
EXERCISES: Final[dict[str, _Keys]] = {
    "jump": [(0.3, _crouch(0.05, 0.13, 0.08)), (0.3, _IN_THE_AIR), (0.25, _crouch(0.04, 0.1, 0.06))]
    * 10
    + [(0.4, {})],
    "squat": [(1.1, _crouch(0.25, 0.45, 0.3)), (1.1, _crouch(0, 0.02, 0.02))] * 4 + [(0.3, {})],
    "swing_arms": [(0.5, _hands(0.45, 0, 0.55)), (0.5, _hands(-0.15, -0.1, 0.08))] * 8
    + [(0.4, {})],
}
SEATED: Final = _crouch(0.38, 0.42, 0.0)
_RISING: Final = _crouch(0.27, 0.3, 0.32)
_POSTURE_CHANGES: Final[dict[str, _Keys]] = {
    "sit_down": [(0.9, _RISING), (0.4, _crouch(0.38, 0.42, 0.25)), (0.7, SEATED)],
    "stand_up": [(0.6, _crouch(0.38, 0.42, 0.27)), (0.35, _RISING), (0.85, {})],
}
_KEYS: Final = MOVES | EXERCISES | _POSTURE_CHANGES


def usual_duration_s(name: str) -> float | None:
    """How long a move takes; None if `name` is no move."""
    return sum(wait_s for wait_s, _ in _KEYS[name]) if name in _KEYS else None


def as_joints(pose: _Pose) -> Floats:
    """A pose as [joint, axis]."""
    return np.array([pose.get(joint, (0.0, 0.0, 0.0)) for joint in range(N_JOINTS)])


def play(name: str, n_samples: int, rng: np.random.Generator) -> Floats:
    """The joints during a move, [sample, joint, axis]. No two performances are alike."""
    waits_s, poses = zip(*_KEYS[name], strict=True)
    keys = np.array([as_joints(pose) for pose in (SEATED if name == "stand_up" else {}, *poses)])
    keys[1:-1] *= rng.uniform(0.85, 1.1) + rng.normal(0, 0.02, keys[1:-1].shape)
    if name in _POSTURE_CHANGES:  # the hands find the chair, the knees or the lap
        keys[1:-1, HANDS] += rng.normal(0, 0.1, keys[1:-1, HANDS].shape)
    # The trunk answers the arms.
    keys[1:-1, NECK, : LEFT + 1] -= 0.02 * keys[1:-1, HANDS, : LEFT + 1].sum(axis=1)
    return through(keys, np.array(waits_s) * rng.uniform(0.85, 1.15, len(waits_s)), n_samples)


def fidget(n_samples: int, n_poses: int, rng: np.random.Generator) -> Floats:
    """Aimless motion of the hands and trunk."""
    reach_m = np.array([0.015, 0.04, 0.01, 0.01, 0.01, 0.01, 0.12, 0.15]) * 2 ** rng.uniform(
        -3.5, 0.6
    )
    keys = rng.normal(size=(n_poses + 2, N_JOINTS, 3)) * reach_m[:, None]
    keys[[0, -1]] = 0
    return through(keys, rng.uniform(0.4, 1.6, n_poses + 1), n_samples)


def through(keys: Floats, waits: Floats, n_samples: int) -> Floats:
    """A smooth path through key poses that starts and ends at rest."""
    times = np.cumsum([0, *waits]) / waits.sum()
    # A repeated pose beyond each end brings the speed there to zero.
    path = PchipInterpolator([-1, *times, 2], keys[[0, *range(len(keys)), -1]])
    return np.asarray(path(np.linspace(0, 1, n_samples)), np.float64)
