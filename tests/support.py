"""Helpers that tests of every layer share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from csid.drivers.packets import Packets
from csid.drivers.radios.intel5300.encoder import encode
from csid.drivers.radios.intel5300.framer import Framer
from csid.drivers.radios.intel5300.records import SUBCARRIERS_HT20, to_bytes
from csid.drivers.stream import PacketStream
from csid.models.sensor import Sensor

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("CSID_DATA", ROOT.parent / "shared" / "data"))
CSID = str(Path(sys.executable).with_name("csid"))


def require(condition, why):
    """Skip a test that cannot run here. In CI every test must run, so it fails instead."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


def run_csid(*args, **options):
    """Run the installed command to its end."""
    command = [CSID, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def still_channel(n_packets, *, n_tx=1, seed=0):
    """A made-up static multipath channel with noise, [packet, subcarrier, antenna, stream]."""
    rng = np.random.default_rng(seed)
    gains = rng.normal(size=(6, 3, n_tx, 2)) @ (1, 1j)
    turns = np.outer(SUBCARRIERS_HT20, rng.uniform(0, 0.04, 6))
    channel = np.tensordot(np.exp(-2j * np.pi * turns), gains, 1)
    channel *= 25 / np.sqrt(np.mean(np.abs(channel) ** 2))
    return channel + rng.normal(0, 0.5, (n_packets, *channel.shape, 2)) @ (1, 1j)


def still_bytes(duration_s, rate_hz=100, *, start_us=0, n_tx=1, seed=0, **header):
    """`.dat` bytes of a made-up room in which nothing moves."""
    n_packets = round(duration_s * rate_hz)
    stamps = start_us + np.round(np.arange(n_packets) * 1e6 / rate_hz)
    return to_bytes(encode(still_channel(n_packets, n_tx=n_tx, seed=seed), stamps, **header))


def disturbed(csi, rate_hz, seed, change_rad=0.2):
    """`.dat` bytes with gain steps, quarter turns, reordering, a dropped antenna and a gap.

    After the gap, each cell of the channel is turned by about `change_rad`.
    """
    rng, n = np.random.default_rng(seed), len(csi)
    csi = csi * 10 ** (rng.integers(-4, 3, 12).repeat(n // 6 + 1)[:n, None, None, None] / 20)
    csi *= 1j ** rng.integers(4, size=(n, 1, 3, 1))
    csi *= np.exp(1j * rng.normal(0, 0.1, (n, 1)) * SUBCARRIERS_HT20)[..., None, None]
    stamps = np.round(np.arange(n) * 1e6 / rate_hz)
    after_gap = rng.integers(n)
    stamps[after_gap:] += rng.choice([3e5, 2e6, -5e6])
    csi[after_gap:] *= np.exp(1j * rng.normal(0, change_rad, (30, 3, 1)))
    order = rng.permuted(np.tile([0, 1, 2], (n, 1)), axis=1)
    first, second = sorted(rng.integers(1, n, 2))
    parts = [
        encode(csi[:first], stamps[:first], antenna_order=order[:first]),
        encode(csi[first:second], stamps[first:second], antenna_order=(0, 2, 1), n_rx=2),
        encode(csi[second:, ..., 1:], stamps[second:], antenna_order=order[second:]),
    ]
    return b"".join(map(to_bytes, parts))


def blocks_of(data, size=1 << 20):
    """The packets in `.dat` bytes that arrive in chunks of `size`."""
    return PacketStream().read(data[at : at + size] for at in range(0, len(data), size))


def packets_in(data):
    return Packets.join(list(blocks_of(data)))


def records_in(data):
    return Framer().feed(data, final=True).records


def sense(data, models, size=1 << 20):
    return list(Sensor(models).run(blocks_of(data, size)))
