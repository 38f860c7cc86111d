"""A simulated day through `csid run`: 20 clock wraps and a channel that drifts.

One scene of five minutes repeats, so every repeat should give the same events at the same offsets.
Alone: python benchmarks/day.py [--hours N]
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Final

import numpy as np
from table import CSID, Row, memory_mb, show

from csid.drivers.radios.intel5300.encoder import encode
from csid.drivers.radios.intel5300.records import SUBCARRIERS_HT20, to_bytes
from csid.drivers.simulator.recording import Link, simulate
from csid.drivers.stream import PacketStream

PERIOD_S: Final = 300
RATE_HZ: Final = 20
BUSY_S: Final = 45  # all that follows in the scene is a person keeping still
SCENE: Final = "still:10,fast_walk:8,stop,still:6,two_hand_wave,still:290"


def write_day(path: Path, n_periods: int) -> None:
    """The scene again and again, under a static echo that turns once an hour and swells."""
    packets = PacketStream().feed(simulate(SCENE, Link(RATE_HZ), seed=8)[0])
    within = packets.time_s < PERIOD_S - 0.02
    csi, offset_s = 0.7 * packets.csi[within], packets.time_s[within]
    with path.open("wb") as file:
        for period in range(n_periods):
            time_s = period * PERIOD_S + offset_s
            hours = time_s[:, None, None, None] / 3600
            turns = hours * np.array([[1], [-0.7], [0.4]]) + 0.02 * SUBCARRIERS_HT20[:, None, None]
            drift = 1 + 0.3 * np.sin(hours / 3) * np.exp(2j * np.pi * turns)
            count = period * len(csi) + np.arange(len(csi))
            file.write(to_bytes(encode(csi * drift, np.round(time_s * 1e6), count=count)))


def rows(hours: float = 24) -> list[Row]:
    """Timing, false events and memory, in the first and the last quarter of the day."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_day(folder / "day.dat", round(hours * 3600 / PERIOD_S))
        command = [CSID, "run", "--source", folder / "day.dat", "--journal", folder / "journal"]
        command += ["--publish", f"ipc://{folder}/bus"]
        memory = []
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon:
            while daemon.poll() is None:
                memory.append(memory_mb(daemon.pid))
                time.sleep(0.2)
        files = sorted((folder / "journal").glob("*.jsonl"))
        lines = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    events = [line for line in lines if "label" in line]
    quarter_s = hours * 900
    onsets, false = [], []
    for start_s in (0, 3 * quarter_s):
        own = [e for e in events if start_s <= e["start_s"] < start_s + quarter_s]
        own = [e for e in own if e["label"] != "still" and not e["topic"].endswith(".end")]
        moves = [e for e in own if 5 < e["start_s"] % PERIOD_S < BUSY_S]
        firsts = {e["start_s"] // PERIOD_S: e["start_s"] % PERIOD_S for e in reversed(moves)}
        onsets.append(np.median(list(firsts.values())))
        false.append(sum(e["start_s"] % PERIOD_S > BUSY_S for e in own))
    early, late = (max(part) for part in np.array_split([m for m in memory if m], 4)[::3])
    name = f"A simulated {hours:g} h, first and last quarter"
    return [
        Row(f"{name}: onset of a walk", "{:.2f} s, {:.2f} s".format(*onsets)),
        Row(f"{name}: false events", "{}, {}".format(*false)),
        Row(f"{name}: memory", f"{early:.0f} MB, {late:.0f} MB"),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=24)
    show(rows(parser.parse_args().hours))
