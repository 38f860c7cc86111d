"""Simulated examples: scripted scenes, and bodies moved by worn sensors, each in its own room."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

import numpy as np

from ....drivers.simulator import script, worn
from ....drivers.simulator.background import Background
from ....drivers.simulator.body import MOTION_RATE_HZ, Motion
from ....drivers.simulator.recording import Link, simulate_packets
from ....drivers.span import Span
from ...frontend.v1 import Frames, frames_of
from .examples import Example, Kind
from .targets import from_spans

SCENE_S: Final = 40.0
_N_PASSES: Final = 5
_ON_REAL_BACKGROUNDS: Final = 0.3
# The front end analyses 40 packets a second at most, so faster links look like the fastest here.
_RATES_HZ: Final = (20.0, 20.0, 25.0, 30.0, 50.0, 70.0)


def scripted_example(backgrounds: Sequence[Background], rng: np.random.Generator) -> list[Example]:
    """A random scene."""
    motion = script.perform(script.random_script(rng, SCENE_S), rng)
    return _examples(motion, backgrounds, rng, "scripted", f"scene {rng.integers(2**32)}")


def worn_examples(
    path: Path, backgrounds: Sequence[Background], rng: np.random.Generator
) -> list[Example]:
    """A sensor file cut into scenes several times over, those with a freeze most often."""
    motion, found = worn.follow(path, rng), []
    n_scenes = max(round(motion.duration_s / SCENE_S * _N_PASSES), 1)
    for start_s in rng.uniform(-SCENE_S / 2, motion.duration_s - SCENE_S / 2, n_scenes):
        scene = _varied(_cut(motion, start_s, start_s + SCENE_S), rng)
        if any(span.label == "fog" for span in scene.spans) or rng.random() < 0.4:
            found += _examples(scene, backgrounds, rng, "worn", worn.wearer(path))
    return found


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
    """The same motion by someone larger or smaller."""
    size = 2 ** rng.uniform(-0.35, 0.35)
    return replace(motion, speed=size * motion.speed, joints=size * motion.joints)


def _examples(
    motion: Motion,
    backgrounds: Sequence[Background],
    rng: np.random.Generator,
    kind: Kind,
    person: str,
) -> list[Example]:
    is_overlaid = backgrounds and rng.random() < _ON_REAL_BACKGROUNDS
    link = Link(
        rate_hz=rng.choice(_RATES_HZ),
        band="5" if rng.random() < 0.65 else "2.4",
        n_rx=rng.choice([1, 2, 3], p=[0.1, 0.2, 0.7]),
        background=backgrounds[int(rng.integers(len(backgrounds)))] if is_overlaid else None,
    )
    segments: list[Frames] = frames_of(simulate_packets(motion, link, int(rng.integers(2**32))))
    spans = motion.spans
    return [
        Example.of(f, from_spans(f, spans), kind=kind, person=person, group=person, spans=spans)
        for f in segments
    ]
