"""Reproduces the figures in docs/simulator.md: simulated walks and freezes beside real ones.

DATA holds the public sets walkers, fast and fog-motion.
"""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from csid.drivers.packets import Packets
from csid.drivers.recordings import read_packets
from csid.drivers.simulator import script, worn
from csid.drivers.simulator.body import FORWARD, KNEES, MOTION_RATE_HZ, Motion, smooth
from csid.drivers.simulator.recording import Link, simulate_packets
from csid.models.datasets.labels import read_recordings
from csid.models.frontend.frames import DOPPLER_HZ, decibels
from csid.models.frontend.stream import frames_of

WALK_COLUMNS = ("Median Doppler, Hz", "95% Doppler, Hz", "Level, dB", "Stride rhythm, dB")
FREEZE_COLUMNS = ("Length, s", "Knee shake, mm", "Speed, m/s", "Speed in the 2 s before, share")
N_WALKS = 60


def walk_figures(blocks: Iterable[Packets]) -> list[float]:
    """Medians over the frames within 8 dB of a walk's loudest tenth."""
    frames = max(frames_of(blocks), key=len)
    frames = frames[frames.motion_db > np.percentile(frames.motion_db, 90) - 8]
    order = np.abs(DOPPLER_HZ).argsort()
    below = np.maximum(frames.doppler - 2 * frames.floor, 0)[:, order].cumsum(axis=1)
    hz = [np.abs(DOPPLER_HZ)[order][(below < p * below[:, -1:]).sum(axis=1)] for p in (0.5, 0.95)]
    stride_db = frames.rhythm_db[:, 1, 1:3].max(axis=1)
    return np.median([*hz, decibels(below[:, -1]), stride_db], axis=1).tolist()


def simulated_walk(seed: int) -> Iterator[Packets]:
    """Two in three are slow, and one in three is at 2.4 GHz."""
    rng = np.random.default_rng(seed)
    pace, band = rng.choice(["slow", "slow", "fast"]), rng.choice(["5", "5", "2.4"])
    motion = script.perform(script.parse_script(f"{pace}_walk:8"), rng)
    return simulate_packets(motion, Link(200, str(band), n_tx=2), seed)


def freeze_figures(motion: Motion) -> Iterator[list[float]]:
    """For each freeze. Shaking is the amplitude of what is quicker than strides."""
    knee = motion.joints[:, KNEES[0], FORWARD]
    shake, walking = knee - smooth(knee, 0.06), max(np.percentile(motion.speed, 80), 0.1)
    for label, start_s, end_s in motion.spans:
        start, end = round(start_s * MOTION_RATE_HZ), round(end_s * MOTION_RATE_HZ)
        if label == "fog" and start_s > 2:
            before = motion.speed[start - 2 * MOTION_RATE_HZ : start].mean() / walking
            size_mm = 1000 * 2**0.5 * np.median(np.abs(shake[start:end]))
            yield [end_s - start_s, size_mm, np.median(motion.speed[start:end]), before]


def print_table(columns: Sequence[str], rows: dict[str, list[list[float]]]) -> None:
    """Markdown: the 10th, 50th and 90th percentile of each column."""
    print(f"\n| | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name, figures in rows.items():
        cells = np.percentile(figures, [10, 50, 90], axis=0).T
        texts = [" / ".join(f"{value:.2g}" for value in cell) for cell in cells]
        print(f"| {len(figures)} {name} | {' | '.join(texts)} |")


def main() -> None:
    """Measure and report."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    recordings = read_recordings([data / "walkers", data / "fast"])
    real = [walk_figures(read_packets(r.path)) for r in recordings if r.label in ("walk", "run")]
    simulated = [walk_figures(simulated_walk(seed)) for seed in range(N_WALKS)]
    print_table(WALK_COLUMNS, {"real walks": real, "simulated walks": simulated})

    rng = np.random.default_rng(0)
    files = [path for study in ("daphnet", "oday") for path in data.glob(f"fog-motion/{study}*")]
    motions = {
        "patients' freezes": (worn.follow(path, rng) for path in sorted(files)),
        "scripted freezes": (
            script.perform(script.random_script(rng, 60), rng) for _ in range(200)
        ),
    }
    print_table(
        FREEZE_COLUMNS,
        {name: [row for it in own for row in freeze_figures(it)] for name, own in motions.items()},
    )


if __name__ == "__main__":
    main()
