"""Times replay beside the plain loop, and every other command on a small and a large input."""

import os
import re
import select
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple

import baseline
from table import CSID, Row

from csid.daemon import replay
from csid.drivers.recordings import load_packets, read_packets
from csid.drivers.simulator.recording import Link, simulate
from csid.models.sensor import Sensor

MOTION: Final = "fast_walk:20,slow_walk:20,fast_walk:20"
TAUGHT: Final = ("clap", "draw_x", "forward_kick", "high_throw", "side_kick", "two_hand_wave")
N_CLIPS: Final = 600
_ROUNDS: Final = 3


class Cost(NamedTuple):
    """Of one whole command."""

    wall_s: float
    peak_mb: float


def run(*command: object, rounds: int = 1) -> Cost:
    """The least cost of some runs of a command, which must succeed."""
    costs = []
    for _ in range(rounds):
        began_s = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(list(map(str, command)), **quiet) as process:
            peak_kb, exited = 0, os.pidfd_open(process.pid)
            while not select.select([exited], [], [], 0.05)[0]:
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak_kb = max(peak_kb, *map(int, re.findall(r"VmHWM:\s*(\d+)", status)), 0)
            os.close(exited)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        costs.append(Cost(time.perf_counter() - began_s, peak_kb * 1024 / 1e6))
    return min(costs)


def cpu_s(work: Callable[[], object]) -> float:
    """The least processor time of some runs."""
    times_s = []
    for _ in range(_ROUNDS):
        began_s = time.process_time()
        work()
        times_s.append(time.process_time() - began_s)
    return min(times_s)


def _run_without_models(path: Path) -> None:
    sensor = Sensor([])
    for packets in read_packets(path):
        sensor.push(packets)


def per_packet(folder: Path) -> Iterator[Row]:
    """Processor time a packet at 1 kHz. Loading the models counts for csid only."""
    sessions = baseline.load_sessions()
    for scene, n_tx in [(MOTION, 1), (MOTION, 2), (MOTION, 3), ("still:60", 1)]:
        path = folder / "packets.dat"
        path.write_bytes(simulate(scene, Link(1000, n_tx=n_tx), seed=n_tx)[0])
        scale = 1e6 / len(load_packets(path).time_s)
        ours = scale * cpu_s(lambda path=path: list(replay(path)))
        plain = scale * cpu_s(partial(baseline.replay, path, sessions))
        outside = scale * cpu_s(partial(_run_without_models, path))
        yield Row(
            f"Replay at 1 kHz, 3x{n_tx}, {'in motion' if scene == MOTION else 'still'}",
            f"{plain / ours:.1f}x the plain loop: {ours:.1f} us a packet against {plain:.1f}; "
            f"{outside:.1f} outside the models",
        )


def _write_clips(folder: Path, n_each: int) -> None:
    for label in TAUGHT:
        (folder / label).mkdir(parents=True)
        for n in range(n_each):
            clip, _ = simulate(f"still:3,{label},still:3", Link(30), seed=n)
            (folder / label / f"{n:03}.dat").write_bytes(clip)


def many_files(folder: Path) -> Iterator[Row]:
    """Whole commands on a folder of short clips, start-up included on both sides."""
    (folder / "walks").mkdir()
    for n in range(N_CLIPS):
        clip, _ = simulate("fast_walk:5,slow_walk:5", Link(30), seed=n)
        (folder / "walks" / f"{n:03}.dat").write_bytes(clip)
    clips = sorted((folder / "walks").iterdir())
    ours = run(CSID, "replay", folder / "walks", "--json", rounds=2).wall_s
    plain = run(sys.executable, baseline.__file__, *clips).wall_s
    yield Row(
        f"Replay of {N_CLIPS} files of 10 s at 30 Hz, in motion",
        f"{plain / ours:.1f}x the plain loop: {ours:.1f} s against {plain:.1f}",
    )
    yield Row("`csid --help`", f"{run(CSID, '--help', rounds=5).wall_s:.2f} s")
    one = run(CSID, "replay", clips[0], rounds=5).wall_s
    yield Row("Replay of one such file, from start to exit", f"{one:.2f} s")


def commands(folder: Path) -> Iterator[Row]:
    """Each command on one minute and on ten, at 1 kHz."""
    lines: dict[str, Callable[[Path], list[object]]] = {
        "simulate": lambda f: ["simulate", "--out", f, "--rate", 1000, "--duration", f.stem],
        "replay": lambda f: ["replay", f, "--json"],
        "inspect": lambda f: ["inspect", f],
        "record": lambda f: ["record", f.with_name("copy"), "--source", f],
        "eval gait": lambda f: ["eval", "gait", f.parent],
        "report": lambda f: ["report", f, "--out", f.with_suffix(".html")],
    }
    files = [folder / str(seconds) / f"{seconds}.dat" for seconds in (60, 600)]
    for file in files:
        file.parent.mkdir()
    for name, line in lines.items():
        small, large = (run(CSID, *line(file)) for file in files)
        yield Row(
            f"`csid {name}`, 1 and 10 minutes at 1 kHz",
            f"{small.wall_s:.1f} s, {large.wall_s:.1f} s; {small.peak_mb:.0f} MB, "
            f"{large.peak_mb:.0f} MB",
        )


def teaching(folder: Path) -> Iterator[Row]:
    """`csid train gesture` and `csid eval` on 6 gestures."""
    for n_each in (10, 40):
        clips, model = folder / f"clips{n_each}", folder / f"model{n_each}"
        _write_clips(clips, n_each)
        taught = run(CSID, "train", "gesture", clips, "--out", model).wall_s
        scored = run(CSID, "eval", model, clips).wall_s
        yield Row(
            f"`csid train gesture` and `csid eval`, {n_each} examples of 6 gestures",
            f"{taught:.0f} s, {scored:.1f} s",
        )
