"""Packets of a made-up room with one echo, whose physics a test knows exactly."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from csid.drivers.packets import Packets, layout_of
from csid.models.frontend.frames import Frames
from csid.models.frontend.stream import frames_of
from csid.models.sensor import Sensor
from csid.models.store.folders import default_model

WAVELENGTH_M = 0.056
SEEDS = st.integers(0, 2**16)
ECHO = 0.1  # of the static channel's amplitude


def times(duration_s, rate_hz):
    return np.arange(round(duration_s * rate_hz)) / rate_hz


def tone(time_s, doppler_hz, size=ECHO, from_s=0, until_s=np.inf):
    """The echo of a path that shortens by `doppler_hz` wavelengths a second, for a while."""
    path_m = 9 - doppler_hz * WAVELENGTH_M * np.clip(time_s, from_s, until_s)
    return size * np.exp(-2j * np.pi * path_m / WAVELENGTH_M)


def room(
    time_s, echo=0, *, seed=0, noise=0.03, n_antennas=3, n_streams=1, n_subcarriers=30, mhz=20
):
    """A static channel of unit power, plus the echo's gain at each packet, plus noise."""
    rng = np.random.default_rng(seed)
    hz = np.linspace(-0.44e6, 0.44e6, n_subcarriers) * mhz
    gains = rng.normal(size=(6, n_antennas, n_streams, 2)) @ (1, 1j)
    static = np.tensordot(np.exp(-2j * np.pi * np.outer(hz, rng.uniform(0, 130e-9, 6))), gains, 1)
    static /= np.sqrt(np.mean(np.abs(static) ** 2))
    turns = hz[:, None, None] * 60e-9 + rng.random((n_antennas, n_streams))
    moving = np.multiply.outer(np.broadcast_to(echo, time_s.shape), np.exp(-2j * np.pi * turns))
    hiss = rng.standard_normal((*moving.shape, 2), np.float32).view(np.complex64)[..., 0]
    layout = layout_of(mhz, tuple(hz.tolist()), tuple(range(n_antennas)), n_streams)
    return Packets.of(time_s, static + moving + hiss * noise / 2**0.5, layout)


def impaired(packets, seed, *, quarter_turns=True):
    """With a new gain, phase, timing slope and quarter turns in each packet."""
    rng, (n_packets, n_subcarriers, n_antennas, _) = np.random.default_rng(seed), packets.csi.shape
    gain, phase, slope = rng.normal(size=(3, n_packets, 1))
    shared = np.exp(0.5 * gain + 3j * phase + 2j * slope * np.linspace(-1, 1, n_subcarriers))
    turns = 1j ** (rng.integers(4, size=(n_packets, 1, n_antennas, 1)) * quarter_turns)
    return replace(packets, csi=np.complex64(packets.csi * shared[..., None, None] * turns))


def interleave(*streams):
    """The packets of several senders, in order of time."""
    packets = Packets.join(streams)
    return packets[packets.time_s.argsort(kind="stable")]


def frames(packets):
    return Frames.join(frames_of([packets]))


def motion_spans(packets):
    """The start and end of each episode of motion."""
    found = Sensor([default_model("motion")]).run([packets])
    return [(it.start_s, it.end_s) for it in found if it.topic == "motion.end"]
