"""Measures the live page, the report and the plot, on simulated input.

`rows()` gives rows for the benchmark table. The page needs chromium on the PATH.
Alone: python benchmarks/viewing.py [--seconds N] [page|report|recording]...
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Final

import numpy as np
from live import MOTION, RATE_HZ
from playwright.sync_api import CDPSession, sync_playwright
from table import CSID, Row, memory_mb, show

from csid.daemon.events import Activity, FogEnd, FogStart, Gesture
from csid.daemon.journal.lines import (
    ALIVE_INTERVAL_S,
    AliveNote,
    Line,
    ModelInfo,
    RunNote,
    SourceNote,
    WatchedNote,
)
from csid.daemon.recording.sidecar import Anchor
from csid.drivers.radios.intel5300.framer import Framer
from csid.drivers.radios.intel5300.records import to_bytes
from csid.drivers.simulator.recording import Link, simulate
from csid.models.store.folders import load_models

_FULL_AFTER_S: Final = 40  # the plots hold 36 s
_DAY_S: Final = 86_400
_ROUND: Final = ("sit_stand", "slow_walk", "fast_walk", "slow_walk", "stop", "other", "still")
_COUNT_FRAMES: Final = """seconds => new Promise(done => {
  const counts = Array(seconds).fill(0), tape = document.querySelector(".tape");
  const began = performance.now();
  let before = null;
  (function count() {
    const second = Math.floor((performance.now() - began) / 1000);
    if (second >= seconds) return done(counts);
    counts[second] += tape.style.transform !== before;
    before = tape.style.transform;
    requestAnimationFrame(count);
  })();
})"""


def rows(seconds: int = 120) -> list[Row]:
    """All the figures. It takes about two minutes more than `seconds`."""
    return [*page(seconds), report(), *recording()]


def page(seconds: int) -> list[Row]:
    """A 1 kHz recording, replayed in real time, in headless Chromium without a GPU.

    A frame counts only if the plots have moved. Memory is read once the plots are full.
    """
    if not (chromium := shutil.which("chromium")):
        return [Row("Live page", "not measured: needs chromium")]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path, bus = Path(folder, "walk.dat"), f"ipc://{folder}/bus"
        _write_recording(path, _FULL_AFTER_S + seconds + 20)
        replay = [CSID, "replay", str(path), "--speed=1", f"--publish={bus}"]
        view = [CSID, "view", "--no-open", "--port=0", f"--connect={bus}"]
        with (
            subprocess.Popen(
                replay, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as player,
            subprocess.Popen(view, stdout=subprocess.PIPE, text=True) as server,
        ):
            try:
                flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
                tab = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
                tab.goto(server.stdout.readline())
                tab.wait_for_timeout(1000 * _FULL_AFTER_S)
                tools = tab.context.new_cdp_session(tab)
                before = _memory(tools, server.pid)
                counts = tab.evaluate(_COUNT_FRAMES, seconds)
                after = _memory(tools, server.pid)
            finally:
                player.terminate()
                server.terminate()
    rate = f"{np.mean(counts):.0f} frames a second; {min(counts)} in the worst second"
    memory = "; ".join(f"{name} {before[name]} to {after[name]}" for name in before)
    return [
        Row("Live page at 1 kHz", rate),
        Row(f"Live page's memory over {seconds} s", memory),
    ]


def _memory(tools: CDPSession, server_pid: int) -> dict[str, str]:
    tools.send("HeapProfiler.collectGarbage")
    return {
        "script heap": f"{tools.send('Runtime.getHeapUsage')['usedSize'] / 1e6:.2f} MB",
        "DOM nodes": str(tools.send("Memory.getDOMCounters")["nodes"]),
        "server": f"{memory_mb(server_pid):.1f} MB",
    }


def report(days: int = 30) -> Row:
    """`csid report --out --csv` on the journal of a busy month."""
    with tempfile.TemporaryDirectory() as folder:
        n_lines = write_journal(Path(folder), days)
        result = _timed("report", folder, f"--out={folder}/a.html", f"--csv={folder}/a.csv")
    return Row(f"Report of a {days}-day journal, {n_lines:,} lines", result)


def recording(seconds: int = 3600) -> list[Row]:
    """The plot and the report of a long 1 kHz recording in unbroken motion."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "walk.dat")
        _write_recording(path, seconds)
        what = f"{seconds / 60:g} min at 1 kHz"
        return [
            Row(f"Plot of {what}", _timed("inspect", str(path), f"--plot={folder}/a.png")),
            Row(f"Report of {what}", _timed("report", str(path), f"--out={folder}/a.html")),
        ]


def _timed(*args: str) -> str:
    began_s = time.monotonic()
    subprocess.run([CSID, *args], stdout=subprocess.DEVNULL, check=True)
    return f"{time.monotonic() - began_s:.1f} s"


def _write_recording(path: Path, seconds: int) -> None:
    """One simulated walk, round and round."""
    records = Framer().feed(simulate(MOTION, Link(rate_hz=RATE_HZ), seed=1)[0]).records.copy()
    with path.open("wb") as file:
        for first in range(0, seconds * RATE_HZ, len(records)):
            records["timestamp_us"] = (first + np.arange(len(records))) * 1_000_000 // RATE_HZ
            file.write(to_bytes(records))


def write_journal(folder: Path, days: int) -> int:
    """Write a made-up journal, and return its number of lines."""
    n_lines = 0
    for day, lines in groupby(_month(days), key=lambda line: line[0] // _DAY_S):
        texts = [f"{line.to_json()}\n" for _, line in lines]
        (folder / f"{_utc(day * _DAY_S).date()}.jsonl").write_text("".join(texts))
        n_lines += len(texts)
    return n_lines


def _utc(stream_s: float) -> datetime:
    return datetime(2027, 1, 1, tzinfo=UTC) + timedelta(seconds=stream_s)


def _month(days: int) -> Iterator[tuple[float, Line]]:
    """Each day has some 2,000 changes of activity, 60 freezes, 50 gestures and an outage."""
    rng = np.random.default_rng(0)
    models = [ModelInfo.model_validate(it.card, from_attributes=True) for it in load_models()]
    for day_s in range(0, days * _DAY_S, _DAY_S):
        lost_s = day_s + rng.uniform(0, 5 * 3600)
        lines = [
            (day_s, RunNote(run="a", time=_utc(day_s), continued=day_s > 0, models=models)),
            _state(day_s, models),
            _state(lost_s, []),
            _state(back_s := lost_s + rng.uniform(60, 3600), models),
            _event(Activity, back_s, "still"),
        ]
        signs_s = np.arange(day_s, day_s + _DAY_S, ALIVE_INTERVAL_S).tolist()
        lines += [(at_s, AliveNote(run="a", time=_utc(at_s))) for at_s in signs_s]
        lines += [_watched(at_s, models) for at_s in signs_s if not lost_s < at_s < back_s]
        for at_s in day_s + 7 * 3600 + 180.0 * np.flatnonzero(rng.random(320) < 0.85):
            lines += _round_of_the_flat(float(at_s), rng)
        yield from sorted(lines, key=lambda line: line[0])


def _round_of_the_flat(at_s: float, rng: np.random.Generator) -> Iterator[tuple[float, Line]]:
    for label in _ROUND:
        yield _event(Activity, at_s, label)
        at_s += rng.uniform(2, 14)
        if label == "fast_walk" and rng.random() < 0.22:
            length_s = min(1 + rng.exponential(5), 40)
            yield _event(FogStart, at_s, "fog", episode=f"a-{at_s}")
            yield _event(Activity, at_s, "fog")
            yield _event(FogEnd, at_s, "fog", length_s, episode=f"a-{at_s}", reason="recovered")
            at_s += length_s
    if rng.random() < 0.18:
        yield _event(Gesture, at_s, str(rng.choice(["two_hand_wave", "draw_x", "clap"])), 2)


def _watched(start_s: float, models: list[ModelInfo]) -> tuple[float, Line]:
    end_s = start_s + ALIVE_INTERVAL_S
    return start_s, WatchedNote(
        run="a",
        time=_utc(end_s),
        source="flat",
        origin="simulated",
        packets=round(RATE_HZ * ALIVE_INTERVAL_S),
        spans={model.task: [("watched", start_s, end_s)] for model in models},
        anchors=[Anchor(stream_s=0, time=_utc(0))],
    )


def _state(at_s: float, models_on: list[ModelInfo]) -> tuple[float, Line]:
    return at_s, SourceNote(
        run="a",
        time=_utc(at_s),
        source="flat",
        origin="simulated",
        state="ok" if models_on else "no_signal",
        models_on=[model.name for model in models_on],
        activity="still" if models_on else None,
        episode=None,
        stream_s=at_s,
    )


def _event(
    kind: type, at_s: float, label: str, length_s: float = 0, **fields: str
) -> tuple[float, Line]:
    return at_s + length_s, kind(
        run="a",
        seq=0,
        source="flat",
        origin="simulated",
        time=_utc(at_s),
        start_s=at_s,
        end_s=at_s + length_s if length_s else None,
        decided_s=at_s + length_s + 1,
        label=label,
        confidence=0.9,
        model="made-up",
        simulated_training=label == "fog",
        **fields,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["page", "report", "recording"])
    parser.add_argument("--seconds", type=int, default=120, help="for the page")
    options = parser.parse_args()
    parts = {
        "page": lambda: page(options.seconds),
        "report": lambda: [report()],
        "recording": recording,
    }
    show(row for part in options.parts for row in parts[part]())
