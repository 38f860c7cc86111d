"""Times the replay of ESP32 and Nexmon recordings beside csiread's reading of the same files.

Each input is a real recording from DATA, repeated to ten minutes at 100 packets a second.
All times are processor time, those of the whole command with its start.
"""

import argparse
import logging
import os
import struct
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import csiread
from offline import cpu_s, run
from table import CSID

from csid.daemon import replay
from csid.drivers.recordings import load_packets, read_packets

DURATION_S = 600


def repeat_log(path: Path) -> Iterator[bytes]:
    """A log's whole lines at 100 a second. csiread takes no other line."""
    lines = [it for it in path.read_bytes().splitlines(keepends=True) if it.startswith(b"CSI_DATA")]
    lines = [it.split(b",") for it in lines if it.count(b" ") == lines[0].count(b" ")]
    for n in range(100 * DURATION_S):
        cells = lines[n % len(lines)]
        yield b",".join([*cells[:18], b"%d" % (10_000 * n), *cells[19:]])


def repeat_capture(path: Path) -> Iterator[bytes]:
    """A capture's records at 100 a second."""
    data, at, frames = path.read_bytes(), 24, []
    while at < len(data):
        frames.append(data[at + 8 : (at := at + 16 + struct.unpack_from("<I", data, at + 8)[0])])
    yield data[:24]
    for n in range(100 * DURATION_S):
        yield struct.pack("<II", *divmod(10_000 * n, 10**6)) + frames[n % len(frames)]


def row(name: str, path: Path, reference: Callable[[str], object] | None) -> str:
    """One line of the table."""
    packets = load_packets(path)
    times_s = [
        cpu_s(lambda: reference(str(path)).read()) if reference else None,
        cpu_s(lambda: sum(map(len, read_packets(path)))),
        cpu_s(lambda: list(replay(path))),
    ]
    cells = ["cannot" if it is None else f"{it / len(packets) * 1e6:.1f} µs" for it in times_s]
    before = sum(os.times()[2:4])
    run(CSID, "replay", path)
    speed = packets.time_s[-1] / (sum(os.times()[2:4]) - before)
    return f"| {name} | {' | '.join(cells)} | {speed:.0f} times real time |"


def nexmon_reader(chip: str) -> Callable[[str], object]:
    """Csiread's reader for 80 MHz captures of a chip."""
    return lambda path: csiread.Nexmon(path, chip, 80, if_report=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    data = parser.parse_args().data
    logging.disable()  # each replay says that the gait and gesture models are off
    inputs = {
        "ESP32-CSI-Tool, 128 values": (
            repeat_log(data / "radio-format/esp32_tool_100hz.csv"),
            lambda path: csiread.ESP32(path, if_report=False),
        ),
        "esp-csi, 384 values": (repeat_log(data / "radio-format/esp32_espcsi_25.csv"), None),
        "Nexmon, Raspberry Pi": (
            repeat_capture(data / "nexmon/walk/p2_roomA_004.pcap"),
            nexmon_reader("43455c0"),
        ),
        "Nexmon, RT-AC86U": (
            repeat_capture(data / "radio-format/nexmon_4366c0.pcap"),
            nexmon_reader("4366c0"),
        ),
    }
    print("| Input | csiread reads | csid reads | csid replays | `csid replay`, whole |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, (records, reference) in inputs.items():
            (path := Path(folder, "input")).write_bytes(b"".join(records))
            print(row(name, path, reference), flush=True)
