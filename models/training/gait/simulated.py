"""Simulated examples: scripted scenes, and bodies moved by worn sensors, each in its own room."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final, TypeAlias

import numpy as np

from ....drivers.packets import Packets
from ....drivers.simulator import script, worn
from ....drivers.simulator.body import MOTION_RATE_HZ, Motion, at_times
from ....drivers.simulator.recording import Link, simulate_packets
from ....drivers.span import Span
from ...frontend.stream import frames_of
from ..augment import with_holes
from .examples import Example, ExampleOrigin, Kind
from .targets import from_spans

SCENE_S: Final = 50.0
Backgrounds: TypeAlias = Sequence[tuple[str, Link]]  # each on a still recording of that person

_N_PASSES: Final = {"walking": 10, "turning": 4}
_KEPT_WITHOUT_FREEZE: Final = 0.5
_TURNING_TEST_M: Final = 0.2  # travel for each radian turned, below which a run is one
_ON_REAL_BACKGROUNDS: Final = 0.2
_LEAVING_SHARE: Final = 0.3  # of the scenes, which also give an example of leaving the room
_ROUND_DOOR_S: Final = (10, 12)  # before and after the person goes through it
_CLEAR_OF_FREEZE_S: Final = 6
_WALL_LOSS_DB_M: Final = (2, 12)  # for each metre walked beyond the door
_RATES_HZ: Final = {20: 3, 30: 2, 50: 3, 100: 6, 200: 7, 400: 1, 1000: 0.4}  # how often; by cost


def scripted_example(backgrounds: Backgrounds, rng: np.random.Generator) -> list[Example]:
    """A random scene."""
    motion = script.perform(script.random_script(rng, SCENE_S), rng)
    origin = ExampleOrigin("scripted", "", str(rng.integers(2**32)))
    return _scene_examples(motion, origin, backgrounds, rng)


def worn_examples(path: Path, backgrounds: Backgrounds, rng: np.random.Generator) -> list[Example]:
    """A sensor file cut into scenes several times over, those with a freeze most often."""
    motion, person, found = worn.follow(path, rng), worn.wearer(path), []
    mean_turn = np.abs(motion.turn_rate).mean() * _TURNING_TEST_M
    kind: Kind = "turning" if motion.speed.mean() < mean_turn else "walking"
    origin = ExampleOrigin(kind, person, path.name, study=person.partition("_")[0])
    n_scenes = max(round(motion.duration_s / SCENE_S * _N_PASSES[kind]), 1)
    for start_s in rng.uniform(-SCENE_S / 2, motion.duration_s - SCENE_S / 2, n_scenes):
        scene = _varied(_cut(motion, start_s, start_s + SCENE_S), rng)
        if any(span.label == "fog" for span in scene.spans) or rng.random() < _KEPT_WITHOUT_FREEZE:
            found += _scene_examples(scene, origin, backgrounds, rng)
    return found


def leaving(motion: Motion, rng: np.random.Generator) -> Motion | None:
    """Some walk of a motion, and what follows short of a freeze, if it led out of the room.

    Its echoes fade, as those of someone who freezes do.
    """
    time_s = np.arange(len(motion.speed)) / MOTION_RATE_HZ
    could = (motion.speed > 0.4) & (time_s > 3) & (time_s < motion.duration_s - _CLEAR_OF_FREEZE_S)
    freezes = [span for span in motion.spans if span.label == "fog"]
    for _, start_s, end_s in freezes:
        could &= (time_s < start_s - _CLEAR_OF_FREEZE_S) | (time_s > end_s + _CLEAR_OF_FREEZE_S)
    if not could.any():
        return None
    door_s = rng.choice(time_s[could])
    start_s = max(
        [0, door_s - _ROUND_DOOR_S[0], *(it.end_s for it in freezes if it.end_s < door_s)]
    )
    end_s = min([door_s + _ROUND_DOOR_S[1], *(it.start_s for it in freezes if it.end_s > door_s)])
    scene = _cut(motion, start_s, end_s)
    is_outside = np.arange(len(scene.speed)) > (door_s - start_s) * MOTION_RATE_HZ
    beyond_m = np.cumsum(scene.speed * is_outside) / MOTION_RATE_HZ
    return replace(scene, wall_loss_db=rng.uniform(*_WALL_LOSS_DB_M) * beyond_m)


def _cut(motion: Motion, start_s: float, end_s: float) -> Motion:
    start_s, end_s = max(start_s, 0), min(end_s, motion.duration_s)
    part = slice(round(start_s * MOTION_RATE_HZ), round(end_s * MOTION_RATE_HZ) + 1)
    spans = [
        Span(span.label, max(span.start_s - start_s, 0), min(span.end_s, end_s) - start_s)
        for span in motion.spans
        if span.start_s < end_s and span.end_s > start_s
    ]
    return Motion(motion.speed[part], motion.turn_rate[part], motion.joints[part], spans)


def _varied(motion: Motion, rng: np.random.Generator) -> Motion:
    """The same motion by someone larger or smaller, and quicker or slower."""
    size, pace = 2 ** rng.uniform(-0.35, 0.35), 2 ** rng.uniform(-0.2, 0.2)
    time_s = np.arange(0, motion.duration_s, pace / MOTION_RATE_HZ, np.float64)
    return Motion(
        size * pace * at_times(motion.speed, time_s),
        pace * at_times(motion.turn_rate, time_s),
        size * at_times(motion.joints, time_s),
        [Span(label, start_s / pace, end_s / pace) for label, start_s, end_s in motion.spans],
    )


def _scene_examples(
    motion: Motion, origin: ExampleOrigin, backgrounds: Backgrounds, rng: np.random.Generator
) -> list[Example]:
    found = _examples(motion, origin, backgrounds, rng)
    if rng.random() < _LEAVING_SHARE and (left := leaving(motion, rng)):
        found += _examples(left, origin, backgrounds, rng)
    return found


def _examples(
    motion: Motion, origin: ExampleOrigin, backgrounds: Backgrounds, rng: np.random.Generator
) -> list[Example]:
    often = np.array([*_RATES_HZ.values()])
    link = Link(
        rate_hz=rng.choice([*_RATES_HZ], p=often / often.sum()),
        band="5" if rng.random() < 0.7 else "2.4",
        n_rx=rng.choice([1, 2, 3], p=[0.1, 0.2, 0.7]),
        n_tx=rng.choice([1, 2], p=[0.8, 0.2]),
    )
    if backgrounds and rng.random() < _ON_REAL_BACKGROUNDS:
        person, link = backgrounds[int(rng.integers(len(backgrounds)))]
        origin = replace(origin, background_person=person)
    packets = Packets.join(list(simulate_packets(motion, link, int(rng.integers(2**32)))))
    segments = frames_of([with_holes(packets, rng)])
    return [Example.of(origin, frames, from_spans(frames, motion.spans)) for frames in segments]
