"""Feeds damaged bytes to the framer and the netlink parser, and on to the decoder and the models.

It stops at the first crash, hang, NaN or dependence on chunking, and prints the seed.
"""

import argparse
import faulthandler
import itertools
import math
import time
from dataclasses import astuple
from itertools import pairwise

import numpy as np
from live import to_datagram

from csid.drivers.radios.intel5300.encoder import encode_other
from csid.drivers.radios.intel5300.framer import Framer
from csid.drivers.radios.intel5300.records import to_bytes
from csid.drivers.simulator.recording import Link, simulate
from csid.drivers.sources.datagrams import SLOT_SIZE
from csid.drivers.sources.netlink import DEFAULT_GROUP, unwrap
from csid.drivers.stream import PacketStream
from csid.models.frontend.frames import Frames
from csid.models.sensor import Sensor
from csid.models.store.folders import load_models
from csid.models.store.model import Model

TELLING_BYTES = [0, 1, 2, 3, 4, 0x7F, 0x80, 0xBB, 0xC1, 0xD5, 0xFF]


def corpus() -> list[list[bytes]]:
    """Short streams of every shape, as lists of records."""
    streams = []
    for seed, (n_rx, n_tx) in enumerate(itertools.product((1, 2, 3), repeat=2)):
        data, _ = simulate("still:1,fast_walk:2", Link(25, n_rx=n_rx, n_tx=n_tx), seed)
        records = Framer().feed(data).records
        streams.append([to_bytes(records[at : at + 1]) for at in range(len(records))])
    return streams


def mutate(data: bytes, rng: np.random.Generator) -> bytes:
    """Some bytes of a record or a datagram, changed in one of the ways that happen or could."""
    at, edited = int(rng.integers(len(data))), bytearray(data)
    match rng.integers(7):
        case 0:
            edited[at % 60 % len(data)] = rng.choice(TELLING_BYTES)
        case 1:
            edited[at % 60 % len(data)] = rng.integers(256)
        case 2:
            del edited[at:]
        case 3:
            del edited[:at]
        case 4:
            edited[at:at] = rng.bytes(rng.integers(1, 40))
        case 5:
            edited[23:] = bytes([rng.choice(TELLING_BYTES)]) * len(edited[23:])
        case _:
            edited[:0] = encode_other(data[:at] if rng.random() < 0.5 else rng.bytes(20 * at))
    return bytes(edited)


def receive(datagrams: list[bytes], rng: np.random.Generator) -> bytes:
    """What the netlink parser makes of datagrams, in slots that hold the bytes of earlier ones."""
    slots = rng.integers(256, size=(len(datagrams), SLOT_SIZE), dtype=np.uint8)
    sizes = np.minimum(list(map(len, datagrams)), SLOT_SIZE).astype(np.uint32)
    for slot, datagram, size in zip(slots, datagrams, sizes, strict=True):
        slot[:size] = np.frombuffer(datagram, np.uint8, size)
    return unwrap(slots, sizes, DEFAULT_GROUP)[0]


def play(data: bytes, cuts: list[int], models: list[Model]) -> tuple[object, ...]:
    """All that comes of some bytes."""

    def check(frames: Frames) -> None:
        assert all(np.isfinite(field).all() for field in astuple(frames))

    stream, sensor = PacketStream(), Sensor(models)
    sensor.on_frames = check
    found = list(sensor.run(stream.read(data[a:b] for a, b in pairwise([0, *cuts, len(data)]))))
    assert all(math.isfinite(d.confidence + d.start_s + d.decided_s) for d in found)
    return stream.counts, found


def attempt(seed: int, streams: list[list[bytes]], models: list[Model]) -> None:
    """One damaged stream, as bytes or as datagrams."""
    rng = np.random.default_rng(seed)
    first, second = (streams[n] for n in rng.integers(len(streams), size=2))
    mixed, damaged = rng.choice([0, 0.1, 0.5]), rng.choice([0.02, 0.2, 0.9])
    pieces = [b if rng.random() < mixed else a for a, b in zip(first, second, strict=False)]
    if netlink := seed % 3 == 0:
        pieces = list(map(to_datagram, pieces))
    pieces = [mutate(piece, rng) if rng.random() < damaged else piece for piece in pieces]
    data = receive(pieces, rng) if netlink else b"".join(pieces)
    cuts = sorted(rng.integers(len(data) + 1, size=6).tolist())
    assert play(data, cuts, models) == play(data, [], models)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0, help="the first")
    options = parser.parse_args()
    np.seterr(all="raise", under="ignore")
    inputs, end_s = (corpus(), load_models()), time.monotonic() + 60 * options.minutes
    seed = options.seed
    try:
        while time.monotonic() < end_s:
            faulthandler.dump_traceback_later(30, exit=True)
            attempt(seed, *inputs)
            seed += 1
    finally:
        print(f"{seed - options.seed} damaged streams passed; the next seed is {seed}")
