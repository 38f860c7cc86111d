"""Helpers that tests of every layer share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from csid.drivers.encoder import encode
from csid.drivers.records import SUBCARRIERS_HT20, to_bytes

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
