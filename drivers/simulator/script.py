"""Scripted scenes: a list of steps, such as `slow_walk:5,stop,still:2,clap`, becomes a motion."""

import math
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from ..errors import CsidError
from ..span import Span
from . import moves
from .body import (
    ANKLES,
    FORWARD,
    HANDS,
    KNEES,
    LEFT,
    MOTION_RATE_HZ,
    N_JOINTS,
    NECK,
    PELVIS,
    UP,
    Floats,
    Motion,
    idle,
    smooth,
    wander,
)

MAX_DURATION_S: Final = 7200
_MIN_STEP_S: Final = 0.2
_USUAL_S: Final = {
    "still": 3.0,
    "slow_walk": 5.0,
    "fast_walk": 5.0,
    "turn": 2.0,
    "stop": 1.5,
    "fog": 5.0,
    "trembling_fog": 5.0,
    "fidget": 4.0,
}
ACTIONS: Final = (*_USUAL_S, "sit_down", "stand_up", *moves.MOVES, *moves.EXERCISES)
# Freezes as patients' worn sensors give them (benchmarks/simulator_check.py), at these quantiles.
_QUANTILES: Final = (0, 0.1, 0.5, 0.9, 1)
_FREEZE_S: Final = (1, 2, 4, 12, 20)
_SHAKE_M: Final = (0.0005, 0.0009, 0.002, 0.0038, 0.008)
_SHUFFLE_M_S: Final = (0, 0, 0.035, 0.32, 0.4)
_SLOWING: Final = (0, 0.1, 1, 6, 10)  # the power by which the speed falls during the lead-in
_LEAD_IN_S: Final = 2
_TREMBLING: Final = (0.006, 0.035)  # m and m/s, as in the patients' plainest freezes
_FREEZES: Final = ("fog", "trembling_fog")
_STANDING_ONLY: Final = ("slow_walk", "fast_walk", "turn", "stop", *_FREEZES, "sit_down")


class Step(NamedTuple):
    """One action of a script."""

    action: str
    duration_s: float


def parse_script(text: str) -> list[Step]:
    """Read steps written as `action` or `action:seconds`, with commas or spaces between them."""
    steps = []
    for word in text.lower().replace(",", " ").split():
        action, _, seconds = word.partition(":")
        if action not in ACTIONS:
            raise CsidError(f"the scene has no action {action!r}: choose from {', '.join(ACTIONS)}")
        try:
            duration_s = float(seconds) if seconds else _usual_duration_s(action)
        except ValueError:
            duration_s = math.nan
        if not duration_s >= _MIN_STEP_S:
            raise CsidError(f"{word!r} needs at least {_MIN_STEP_S} seconds, as in {action}:3")
        steps.append(Step(action, duration_s))
    if not steps:
        raise CsidError("the scene is empty: write steps such as slow_walk:5,stop,still:2")
    return steps


def _usual_duration_s(action: str) -> float:
    return moves.usual_duration_s(action) or _USUAL_S[action]


def _like_patients(values: Sequence[float], rng: np.random.Generator) -> float:
    return float(np.interp(rng.random(), _QUANTILES, values))


def _shake_and_shuffle(freeze: str, rng: np.random.Generator) -> tuple[float, float]:
    drawn = _like_patients(_SHAKE_M, rng), _like_patients(_SHUFFLE_M_S, rng)
    return drawn if freeze == "fog" else _TREMBLING


def random_script(rng: np.random.Generator, duration_s: float) -> list[Step]:
    """Someone's comings and goings for `duration_s`: every action, in a likely order."""
    steps: list[Step] = []

    def add(action: str, low: float = 0.75, high: float = 1.3) -> None:
        steps.append(Step(action, _usual_duration_s(action) * rng.uniform(low, high)))

    def on_the_spot(choices: Sequence[str]) -> None:
        add("still", 0.3, 2)
        while rng.random() < 0.5:
            if rng.random() < 0.25:
                add("fidget", 0.4, 3)
            else:
                add(str(rng.choice(choices)))
            add("still", 0.3, 1.5)

    sits, standing = rng.random() < 0.3, [*moves.MOVES, *[*moves.EXERCISES] * 3]
    if rng.random() < 0.6:
        on_the_spot(standing)
    while sum(step.duration_s for step in steps) < duration_s:
        if sits:
            add("sit_down", 0.7, 1.8)
            on_the_spot(["drink", "clap", "high_wave"])
            add("stand_up", 0.7, 1.8)
            add("still", 0.1, 1.5)
        pace = "slow_walk" if rng.random() < 0.6 else "fast_walk"
        add(pace, 0.4, 1.6)
        while rng.random() < 0.55:
            if rng.random() < 0.6:
                add("turn", 0.5, 1.3)
            if rng.random() < 0.3:
                steps.append(Step("fog", _like_patients(_FREEZE_S, rng)))
            add(pace, 0.3, 1.2)
        add("stop")
        sits = rng.random() < 0.4
        if not sits or rng.random() < 0.6:
            on_the_spot(standing)
    starts_s = np.cumsum([0, *(step.duration_s for step in steps)])
    return [
        Step(step.action, min(step.duration_s, duration_s - start_s))
        for step, start_s in zip(steps, starts_s.tolist(), strict=False)
        if duration_s - start_s >= _MIN_STEP_S
    ]


def perform(steps: Sequence[Step], rng: np.random.Generator) -> Motion:
    """The motion of a person, drawn from `rng`, who follows a script."""
    times_s = np.cumsum([0, *(step.duration_s for step in steps)])
    if times_s[-1] > MAX_DURATION_S:
        raise CsidError(f"the scene lasts {times_s[-1]:.0f} s: the limit is {MAX_DURATION_S} s")
    edges = np.round(times_s * MOTION_RATE_HZ).astype(int)
    edges[-1] += 1
    n_samples = edges[-1]
    joints = idle(rng, n_samples)
    # What the legs are told to do; `stepping` is from 0 to 1, and `trembling` in metres.
    speed, turn_rate, stepping, trembling = np.zeros((4, n_samples))
    paces = {"slow_walk": rng.uniform(0.4, 1.1), "fast_walk": rng.uniform(1.4, 2.2)}
    postures = [step.action for step in steps if step.action in (*_STANDING_ONLY, "stand_up")]
    seated = postures[:1] == ["stand_up"]
    for (action, duration_s), start, end in zip(steps, edges, edges[1:], strict=False):
        now, length = slice(start, end), end - start
        if action in _STANDING_ONLY if seated else action == "stand_up":
            remedy = "stand_up" if seated else "sit_down"
            raise CsidError(f"the scene needs {remedy} before {action}")
        if action in paces:
            speed[now], stepping[now] = paces[action] * rng.uniform(0.92, 1.08), 1
        elif action == "turn":
            turn_rate[now] = rng.choice([-1, 1]) * rng.uniform(1.0, 2.2)
            speed[now], stepping[now] = rng.uniform(0.05, 0.4), 1
        elif action == "stop":
            last_step = slice(start, start + round(length * rng.uniform(0.15, 0.5)))
            speed[last_step], stepping[last_step] = 0.5 * speed[max(start - 1, 0)], 1
            joints[now] += 0.3 * moves.fidget(length, 1, rng)
        elif action in _FREEZES:
            trembling[now], speed[now] = _shake_and_shuffle(action, rng)
            stepping[now] = min(speed[start] / 0.4, 1)
            lead_in = slice(max(start - _LEAD_IN_S * MOTION_RATE_HZ, 0), start)
            slowing = np.linspace(1, 0, start - lead_in.start) ** _like_patients(_SLOWING, rng)
            speed[lead_in] = np.minimum(speed[lead_in], speed[start] + speed[lead_in] * slowing)
        elif action == "fidget":
            joints[now] += moves.fidget(length, math.ceil(duration_s / rng.uniform(0.5, 1.5)), rng)
        elif action != "still":
            joints[now] += moves.play(action, length, rng)
        if action in ("sit_down", "stand_up"):
            seated = not seated
        elif seated:
            joints[now] += moves.as_joints(moves.SEATED)

    speed = smooth(speed, 0.2) * (1 + 0.07 * wander(rng, n_samples, 1.5))
    joints += _strides(speed, smooth(stepping, 0.12), rng)
    joints += _tremble(smooth(trembling, 0.12), rng)
    turn_rate = smooth(turn_rate, 0.15) + 0.15 * speed * wander(rng, n_samples, 1.5)
    spans = [Span(s.action, *times_s[i : i + 2].tolist()) for i, s in enumerate(steps)]
    return Motion(speed, turn_rate, joints, spans)


def _strides(speed: Floats, stepping: Floats, rng: np.random.Generator) -> Floats:
    """The joints of someone walking. A foot on the ground moves back as fast as the body goes."""
    stride_hz = (0.62 + 0.32 * speed) * (rng.uniform(0.9, 1.15) + 0.04 * wander(rng, len(speed), 1))
    phase = 2 * np.pi * np.cumsum(stride_hz) / MOTION_RATE_HZ
    reach_m = speed / (2 * np.pi * stride_hz)
    arm_swing = rng.uniform(0.2, 1.0)
    joints = np.zeros((len(speed), N_JOINTS, 3))
    for side, (knee, ankle, hand) in enumerate(zip(KNEES, ANKLES, HANDS, strict=True)):
        own = phase + side * np.pi
        lift_m = (0.04 * stepping + 0.05 * speed**2) * np.maximum(np.cos(own), 0) ** 2
        joints[:, ankle, FORWARD] = reach_m * (1.5 * np.sin(own) + 0.4 * np.sin(2 * own))
        joints[:, knee, FORWARD] = 0.8 * reach_m * np.sin(own + 0.5) + lift_m
        joints[:, ankle, UP], joints[:, knee, UP] = lift_m, 0.3 * lift_m
        joints[:, hand, FORWARD] = -arm_swing * reach_m * np.sin(own)
    surge, roll = 0.06 * reach_m * np.sin(2 * phase), 0.02 * stepping * np.sin(phase)
    bounce = 0.012 * speed**2 * np.cos(2 * phase)
    joints[:, [PELVIS, NECK, *HANDS]] += np.stack([surge, roll, bounce], axis=1)[:, None]
    return joints


def _tremble(trembling: Floats, rng: np.random.Generator) -> Floats:
    """The joints of someone frozen: the knees shake in turn at 3 to 8 Hz, the feet stay."""
    n_samples = len(trembling)
    rate_hz = np.clip(rng.uniform(3.5, 7) + 0.5 * wander(rng, n_samples, 0.7), 3, 8)
    size_m = trembling * np.exp(0.3 * wander(rng, n_samples, 0.6))
    shake = size_m * np.sin(2 * np.pi * np.cumsum(rate_hz) / MOTION_RATE_HZ)
    joints = np.zeros((n_samples, N_JOINTS, 3))
    joints[:, KNEES, FORWARD] = np.outer(shake, (1, -1))
    joints[:, ANKLES, UP] = np.outer(shake, (0.4, -0.4))
    joints[:, [PELVIS, NECK, *HANDS], LEFT] = np.outer(shake, (0.3, 0.2, 0.3, 0.3))
    for axis in (FORWARD, LEFT):
        lurch = rng.uniform(1, 3) * trembling * wander(rng, n_samples, 0.35)
        joints[:, [PELVIS, NECK, *HANDS], axis] += lurch[:, None]
    return joints
