"""The same motion as another link might have heard it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...drivers.packets import Packets, layout_of


def at_pace(packets: Packets, stretch: float) -> Packets:
    """The motion takes `stretch` times as long."""
    return replace(packets, time_s=packets.time_s * stretch)


def thinned(packets: Packets, rate_hz: float) -> Packets:
    """The first packet of each 1 / `rate_hz` seconds."""
    return packets[
        (np.diff((packets.time_s * rate_hz + 0.5) // 1, prepend=-1) > 0) | packets.breaks
    ]


def with_antennas(packets: Packets, antennas: Sequence[int], streams: Sequence[int]) -> Packets:
    """Packets of one layout, on these antennas and streams only, in this order."""
    layout = packets.layout[0]
    csi = np.zeros((*packets.csi.shape[:3], len(streams)), np.complex64)
    csi[:, :, : len(antennas)] = packets.csi[:, :, antennas][..., streams]
    live = (*range(len(antennas)),)
    fewer = layout_of(layout.bandwidth_mhz, layout.subcarrier_hz, live, len(streams), layout.radio)
    return replace(packets, csi=csi, layout=np.full(len(packets), fewer))


def with_noise(packets: Packets, deviation: float, rng: np.random.Generator) -> Packets:
    """Receiver noise of this size, in the radio's units, is added to the live cells."""
    noise = rng.standard_normal((*packets.csi.shape, 2), np.float32).view(np.complex64)[..., 0]
    return replace(packets, csi=packets.csi + np.float32(deviation) * noise * (packets.csi != 0))


def with_holes(packets: Packets, rng: np.random.Generator) -> Packets:
    """One time in seven, the packets of a fast link come in bursts or a third of them is lost."""
    if rng.random() > 1 / 7 or len(packets) < 45 * np.ptp(packets.time_s):
        return packets
    if rng.random() < 0.5:
        return packets[(rng.random(len(packets)) > 1 / 3) | packets.breaks]
    period_s, duty = rng.uniform(0.08, 0.25), rng.uniform(0.45, 0.8)
    return packets[((packets.time_s - packets.time_s[0]) / period_s % 1 < duty) | packets.breaks]
