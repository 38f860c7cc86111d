"""Feeds damaged bytes to each radio's parser and the netlink parser, and on to the models.

It stops at the first crash, hang, NaN or dependence on chunking, and prints the seed.
"""

import argparse
import faulthandler
import itertools
import math
import sys
import time
from dataclasses import astuple
from itertools import pairwise
from pathlib import Path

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

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import radio_support as made_up

TELLING_BYTES = [0, 1, 2, 3, 4, 0x11, 0x7F, 0x80, 0xBB, 0xC1, 0xD5, 0xFF, *b'9,-[]"\n\r']
TELLING_TEXT = [b"CSI_DATA,", b"rst:0x", b"99999", b"9" * 30, b"-", b",", b"\x15\x7cxxxx\x11\x11"]
RATE_HZ = 25


def intel_corpus() -> list[list[bytes]]:
    """Short streams of every shape, as lists of records."""
    streams = []
    for seed, (n_rx, n_tx) in enumerate(itertools.product((1, 2, 3), repeat=2)):
        data, _ = simulate("still:1,fast_walk:2", Link(RATE_HZ, n_rx=n_rx, n_tx=n_tx), seed)
        records = Framer().feed(data).records
        streams.append([to_bytes(records[at : at + 1]) for at in range(len(records))])
    return streams


def esp32_corpus() -> list[list[bytes]]:
    """The same for each kind of line, with two senders and both signs of the clock."""
    kinds = [{"columns": n} for n in (15, 25, 26, 30)] + [{"columns": 28, "base64": True}]
    kinds += [{"mac": made_up.OTHER_MAC}, {"start_us": 2**31 - 10**6}]
    streams = [made_up.esp32_lines(3, 1, rate_hz=RATE_HZ, **kind) for kind in kinds]
    for n_pairs, columns in (192, 25), (52, 30), (57, 15), (117, 15), (128, 15), (245, 15):
        rooms = [made_up.channel(range(n_pairs), n / RATE_HZ, n > RATE_HZ) for n in range(75)]
        times_us = itertools.count(0, 10**6 // RATE_HZ)
        streams.append([made_up.esp32_line(it, next(times_us), columns) for it in rooms])
    return streams


def nexmon_corpus() -> list[list[bytes]]:
    """The same for each chip, width and kind of capture."""
    streams = []
    for n, (chip, n_bins) in enumerate(itertools.product((0x65, 0xDEAD, 0x6A, 7), (64, 128, 256))):
        cells = [0] if chip == 0x65 else [[0, 1], [0, 8, 1, 9], [0, 1, 2, 3]][n % 3]
        mac, payloads = made_up.OTHER_MAC if n % 5 == 0 else made_up.MAC, []
        for at, cell in itertools.product(range(75), cells):
            bins = made_up.channel(np.arange(n_bins) + 9 * cell, at / RATE_HZ, at > RATE_HZ)
            bins[64 * (1 + n % 4) :] = 1
            payload = made_up.nexmon_payload(np.fft.fftshift(bins), mac=mac, cell=cell, chip=chip)
            payloads.append((at * 10**6 // RATE_HZ, payload))
        form = [{}, {}, {"order": ">"}, {"link": (276, 20)}, None][n % 5]
        parts = made_up.pcapng_parts if form is None else made_up.pcap_parts
        streams.append(parts(payloads, **(form or {})))
    return streams


CORPORA = {"intel": intel_corpus, "esp32": esp32_corpus, "nexmon": nexmon_corpus}


def mutate(data: bytes, rng: np.random.Generator) -> bytes:
    """Some bytes of a record or a datagram, changed in one of the ways that happen or could."""
    at, edited = int(rng.integers(len(data))), bytearray(data)
    match rng.integers(10):
        case 0:
            edited[at % 100 % len(data)] = rng.choice(TELLING_BYTES)
        case 1:
            edited[at % 100 % len(data)] = rng.integers(256)
        case 2:
            del edited[at:]
        case 3:
            del edited[:at]
        case 4:
            edited[at:at] = rng.bytes(rng.integers(1, 40))
        case 5:
            edited[23:] = bytes([rng.choice(TELLING_BYTES)]) * len(edited[23:])
        case 6:
            edited[at : at + 1] = TELLING_TEXT[rng.integers(len(TELLING_TEXT))]
        case 7:
            edited[76:] = rng.bytes(len(edited[76:]))  # a Nexmon record's values
        case 8:
            del edited[at]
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
    return stream.counts if stream.counts.records else None, found


def attempt(seed: int, streams: list[list[bytes]], models: list[Model], radio: str) -> None:
    """One damaged stream, as bytes or as netlink datagrams."""
    rng = np.random.default_rng(seed)
    first, second = (streams[n] for n in rng.integers(len(streams), size=2))
    mixed, damaged = rng.choice([0, 0.1, 0.5]), rng.choice([0.02, 0.2, 0.9])
    pieces = [b if rng.random() < mixed else a for a, b in zip(first, second, strict=False)]
    if netlink := radio == "intel" and seed % 3 == 0:
        pieces = list(map(to_datagram, pieces))
    pieces = [mutate(piece, rng) if rng.random() < damaged else piece for piece in pieces]
    data = receive(pieces, rng) if netlink else b"".join(pieces)
    cuts = sorted(rng.integers(len(data) + 1, size=6).tolist())
    assert play(data, cuts, models) == play(data, [], models)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--streams", type=int, default=sys.maxsize, help="stop after so many")
    parser.add_argument("--radio", choices=CORPORA, action="append", help="default: each in turn")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    options = parser.parse_args()
    np.seterr(all="raise", under="ignore")
    corpora = [(radio, CORPORA[radio]()) for radio in options.radio or CORPORA]
    for model in (models := load_models()):  # on for every radio, so that all their code is reached
        model.card = model.card.model_copy(update={"radios": [], "min_antennas": 1})
    seed, end_s = options.seed, time.monotonic() + 60 * options.minutes
    try:
        while time.monotonic() < end_s and seed < options.seed + options.streams:
            faulthandler.dump_traceback_later(30, exit=True)
            for radio, streams in corpora:
                attempt(seed, streams, models, radio)
            seed += 1
    finally:
        print(
            f"{seed - options.seed} damaged streams of each radio passed; the next seed is {seed}"
        )
