"""A stand-in gesture model, and the static-channel control."""

import json

import numpy as np
import torch

from csid.drivers.packets import Packets
from csid.models.gesture.features import N_FEATURES, SPECTRUM
from csid.models.sensor import Sensor
from csid.models.training.export import to_onnx


class _AnyMotion(torch.nn.Module):
    def forward(self, frames, seen, quiet):
        loud = (frames[:, SPECTRUM].max() > -33).float().reshape(1)
        seen, quiet = torch.maximum(seen, loud), (quiet + 1) * (1 - loud)
        return 0.9 * seen, seen * (quiet >= 2), seen, quiet


def stand_in_gesture(folder):
    """A model that takes any motion for a `wave`, complete after half a second of quiet."""
    inputs = {"frames": torch.zeros(2, N_FEATURES), "seen": torch.zeros(1), "quiet": torch.zeros(1)}
    outputs = ["probabilities", "complete", "next_seen", "next_quiet"]
    card = {
        "name": "any-motion",
        "task": "gesture",
        "labels": ["wave"],
        "front_end": {"version": 2},
        "min_rate_hz": 16,
        "thresholds": {"gesture": 0.5, "complete": 0.5},
    }
    folder.mkdir(exist_ok=True)
    (folder / "model.onnx").write_bytes(to_onnx(_AnyMotion(), inputs, outputs))
    (folder / "model.json").write_text(json.dumps(card))
    return folder


def stirred(packets, seed=0):
    """A clip's static channel and timing, with an aimless echo in place of its motion."""
    packets, rng = packets.of_usual_layout(), np.random.default_rng(seed)
    csi, time_s = packets.csi, packets.time_s
    # Raw phase is random, so the mean is taken of the magnitudes, under one packet's phases.
    static = np.abs(csi).mean(axis=0) * np.exp(1j * np.angle(csi[len(csi) // 2]))
    knots_s = np.arange(0, time_s[-1] + 0.4, 0.4)
    turns = np.interp(time_s, knots_s, rng.normal(0, 0.6, len(knots_s)).cumsum())
    echo = np.exp(2j * np.pi * (turns[:, None, None, None] + rng.random(csi.shape[2:])))
    noise = rng.normal(0, 0.02, (*csi.shape, 2)) @ (1, 1j)
    moving = (0.1 * echo + noise) * np.abs(static).mean() * (static != 0)
    return Packets.of(time_s, static + moving, packets.layout[0])


def control(model, clips):
    """How many stirred clips wake the network, and the labels of the events that they give."""
    n_woken, labels = 0, []
    for seed, packets in enumerate(clips):
        sensor, woke = Sensor([model]), False
        for step in stirred(packets, seed).in_steps(1):
            labels += [event.label for event in sensor.push(step)]
            woke |= bool(sensor.runners[0].detector.probabilities)
        labels += [event.label for event in sensor.interrupt("stream_ended")]
        n_woken += woke
    return n_woken, labels
