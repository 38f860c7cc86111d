"""Prints the tables in docs/motion.md. DATA is the folder of public recordings that it lists."""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Final

import numpy as np
from table import Row, show

from csid.drivers.inputs import read_chunks
from csid.drivers.packets import Packets
from csid.drivers.recordings import load_packets
from csid.drivers.simulator.recording import Link, simulate
from csid.drivers.span import Span
from csid.drivers.stream import PacketStream
from csid.models.datasets.labels import LabelledRecording, read_recordings
from csid.models.evaluation.observation import Observation, observe, observe_recording
from csid.models.gait.activities import activity_of
from csid.models.motion.scoring import score
from csid.models.store.folders import default_model
from csid.models.training.augment import with_antennas

ACTING: Final = ("wiar", "cai", "hu", "walkers", "fast", "rooms", "bedroom", "forbes")
# Labels under which nobody moves, though they do not say "still".
NOBODY: Final = ("phone_buzzing",)
ACTIONS: Final = ("slow_walk:3", "fast_walk:3", "two_hand_wave", "sit_down")
ONSET_S: Final = 2.0
N_SCENES: Final = 25  # of each action at each rate
MODEL: Final = default_model("motion")


def is_acting(recording: LabelledRecording) -> bool:
    """Whether its label says that someone moves."""
    return activity_of(recording.label) != "still" and recording.label not in NOBODY


def found(observations: list[Observation]) -> str:
    """How many clips have an episode."""
    n_found = sum(bool(it.detections) for it in observations)
    return f"{n_found} of {len(observations)} ({n_found / len(observations):.1%})"


def false_motion(observations: list[Observation]) -> str:
    """The time in episodes and the starts, where nobody acts."""
    still = [replace(it, spans=[it.spans[0]._replace(label="still")]) for it in observations]
    result = score(still)
    share, rate = result.figures["still_time_called_motion"], result.false_rates["quiet"]
    return f"{share:.1%} of the time; starts: {rate}"


def on_each_antenna(recording: LabelledRecording) -> Iterator[Observation]:
    """A recording as a radio with one of its antennas, and one stream, would have made it."""
    packets = load_packets(recording.path).of_usual_layout()
    for antenna in packets.layout[0].antennas:
        yield from observe([MODEL], [with_antennas(packets, [antenna], [0])], "", recording.spans)


def real(data: Path) -> Iterator[Row]:
    """Acting clips and still ones, with all antennas and with one."""
    sets = {name: read_recordings([data / name]) for name in ACTING}
    everything, housework = [], {}
    for name, recordings in sets.items():
        seen = [observe_recording(MODEL, it) for it in filter(is_acting, recordings)]
        everything += seen
        yield Row(f"Acting clips found, {name}", found(seen))
        for it in seen if name == "forbes" else ():
            housework.setdefault(it.spans[0].label, []).append(it)
    yield Row("Acting clips found, all", found(everything))
    yield Row("forbes by label", "; ".join(f"{k} {found(it)}" for k, it in housework.items()))
    still = [it for recordings in sets.values() for it in recordings if not is_acting(it)]
    empty = [it for it in still if it.label == "empty"]
    for what, recordings in [
        ("Empty rooms", empty),
        ("Other clips in which nobody acts", [it for it in still if it not in empty]),
        ("Someone sits or lies, hu-quiet", read_recordings([data / "hu-quiet"])),
    ]:
        yield Row(what, false_motion([observe_recording(MODEL, it) for it in recordings]))
    some = [it for name in ACTING[:3] for it in sets[name][::5]]
    yield Row(
        "One antenna: a fifth of wiar, cai and hu",
        found([seen for it in some for seen in on_each_antenna(it)]),
    )
    yield Row(
        "One antenna: empty rooms",
        false_motion([seen for it in empty for seen in on_each_antenna(it)]),
    )


def other_radios(data: Path) -> Iterator[Row]:
    """Each ESP32's still clip runs on into its moving one. Nexmon's clips stand alone."""
    clips, seconds = read_recordings([data / "esp32"]), Counter[str]()
    for chip in sorted({it.setup for it in clips}):
        paths = {it.label: it.path for it in clips if it.setup == chip}
        chunks = [*read_chunks(paths["still"]), *read_chunks(paths["moving"])]
        packets = Packets.join(list(PacketStream().read(chunks)))
        edge_s = packets.time_s[len(load_packets(paths["still"]))]
        (seen,) = observe([MODEL], [packets], "", [])
        ends = [it for it in seen.detections if it.topic == "motion.end"]
        for label, (first_s, last_s) in {
            "still": (0, edge_s),
            "moving": (edge_s, seen.duration_s),
        }.items():
            seconds[label] += last_s - first_s
            seconds[f"{label} found"] += sum(
                Span(label, first_s, last_s).overlap_s(it.start_s, it.end_s) for it in ends
            )
        yield Row(
            f"esp32, {chip}, moving from {edge_s:.1f} s",
            ", ".join(f"{it.start_s:.1f}-{it.end_s:.1f} s" for it in ends),
        )
    for label in ("moving", "still"):
        share = seconds[f"{label} found"] / seconds[label]
        yield Row(f"esp32, {label} time called motion", f"{share:.1%} of {seconds[label]:.0f} s")
    for acts in (True, False):
        own = [it for it in read_recordings([data / "nexmon"]) if is_acting(it) == acts]
        seen_clips = [observe_recording(MODEL, it) for it in own]
        yield Row(f"nexmon, {'acting' if acts else 'still'} clips with motion", found(seen_clips))


def simulated() -> Iterator[Row]:
    """From a scripted action's first moment to `motion.start`. No real clip marks its onset."""
    for rate_hz in (30, 100, 1000):
        delays_s, n_early = [], 0
        for seed, action in enumerate(ACTIONS * N_SCENES):
            onset_s = ONSET_S + seed % N_SCENES / N_SCENES / 4  # anywhere between two decisions
            data, _ = simulate(f"still:{onset_s},{action}", Link(rate_hz), seed)
            (seen,) = observe([MODEL], PacketStream().read([data]), "", [])
            if seen.detections and seen.detections[0].decided_s < onset_s:
                n_early += 1
            elif seen.detections:
                delays_s.append(seen.detections[0].decided_s - onset_s)
        median_s, late_s = np.percentile(delays_s, [50, 90])
        yield Row(
            f"Delay, simulated, {rate_hz} Hz",
            f"median {median_s:.2f} s, 90th percentile {late_s:.2f} s; of {seed + 1} scenes "
            f"{sum(it <= 0.5 for it in delays_s)} within 0.5 s, {n_early} early, "
            f"{seed + 1 - len(delays_s) - n_early} missed",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    folder = parser.parse_args().data
    show(row for rows in (other_radios(folder), real(folder), simulated()) for row in rows)
