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
    fewer = layout_of(
        layout.bandwidth_mhz, layout.subcarrier_hz, (*range(len(antennas)),), len(streams)
    )
    return replace(packets, csi=csi, layout=np.full(len(packets), fewer))


def with_noise(packets: Packets, deviation: float, rng: np.random.Generator) -> Packets:
    """Receiver noise of this size, in the radio's units, is added to the live cells."""
    noise = rng.standard_normal((*packets.csi.shape, 2), np.float32).view(np.complex64)[..., 0]
    return replace(packets, csi=packets.csi + np.float32(deviation) * noise * (packets.csi != 0))
