"""Faults of real links, which training lays over packets of any origin."""

import numpy as np

from ....drivers.packets import Packets


def with_holes(packets: Packets, rng: np.random.Generator) -> Packets:
    """One time in seven, the packets of a fast link come in bursts or a third of them is lost."""
    if rng.random() > 1 / 7 or len(packets) < 45 * np.ptp(packets.time_s):
        return packets
    if rng.random() < 0.5:
        return packets[(rng.random(len(packets)) > 1 / 3) | packets.breaks]
    period_s, duty = rng.uniform(0.08, 0.25), rng.uniform(0.45, 0.8)
    return packets[((packets.time_s - packets.time_s[0]) / period_s % 1 < duty) | packets.breaks]
