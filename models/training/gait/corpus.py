"""Gathers what a gait model learns from: recordings, scripted scenes and worn sensors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rich.progress import Progress

from ....drivers.errors import CsidError
from ....drivers.simulator.recording import Link
from ...datasets.labels import LabelledRecording
from .examples import Example
from .recorded import recorded_examples
from .simulated import SCENE_S, scripted_example, worn_examples


def find_motion_files(paths: Sequence[Path]) -> list[Path]:
    """Each file as given, and the CSV files of each folder."""
    files = []
    for path in paths:
        inside = sorted(path.glob("*.[cC][sS][vV]*")) if path.is_dir() else [path]
        if not inside:
            raise CsidError(f"{path} holds no motion files: expected .csv, .csv.gz or .csv.xz")
        files += inside
    return files


def gather(
    recordings: Sequence[LabelledRecording],
    motion_files: Sequence[Path],
    n_scenes: int,
    seed: int,
    progress: Progress,
) -> list[Example]:
    """All examples. Some of the simulated ones lie on still parts of the recordings."""
    rng = np.random.default_rng(seed)
    examples: list[Example] = []
    backgrounds: list[tuple[str, Link]] = []
    for recording in progress.track(recordings, description="reading recordings"):
        found, still_parts = recorded_examples(recording, rng)
        examples += found
        backgrounds += [(recording.person, part) for part in still_parts]
    for path in progress.track(motion_files, description="simulating worn sensors"):
        examples += worn_examples(path, backgrounds, rng)
    for _ in progress.track(range(n_scenes), description="simulating scenes"):
        examples += scripted_example(backgrounds, rng)
    return examples


def describe(
    recordings: Sequence[LabelledRecording], motion_files: Sequence[Path], n_scenes: int
) -> list[str]:
    """What `gather` was given, as lines for a model card."""
    n_simulated = sum(recording.simulated for recording in recordings)
    counts = {
        "real recordings": len(recordings) - n_simulated,
        "simulated recordings": n_simulated,
        "worn-sensor files, each moving a simulated body in simulated rooms": len(motion_files),
        f"simulated scripted scenes of {SCENE_S:g} s": n_scenes,
    }
    return [f"{count} {what}" for what, count in counts.items() if count]
