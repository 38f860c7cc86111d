"""Stage 3: averages the packets of each 5 ms into one sample.

The mean of n packets has 1/n of the noise, so a faster link is more sensitive. Packets on either
side of a possible leap are kept apart.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ...drivers.blocks import Block
from ...drivers.packets import Packets
from .covariance import Covariances
from .frames import Values
from .linking import N_REMEMBERED, Links

_MAX_RUN: Final = 32  # packets


@dataclass(frozen=True, slots=True)
class Samples(Block):
    """Means of runs of packets. The last five fields are `Links` of each run's first packet."""

    time_s: NDArray[np.float64]
    n_packets: NDArray[np.intp]
    values: Values  # [sample, stream, group, value]
    amplitudes: Values  # [sample, antenna * subcarrier]
    layout: NDArray[np.object_]
    step: Values
    lag: NDArray[np.intp]  # in samples
    distance: Values
    noise: Values
    turn_share: Values


class Averager:
    """Averages the packets of one segment. A push must hold whole slots."""

    def __init__(self) -> None:
        self._sample_of = np.full(N_REMEMBERED, -1)  # each recent packet's, from the next sample

    def push(
        self, packets: Packets, covariances: Covariances, links: Links, slots: NDArray[np.int64]
    ) -> Samples:
        """The samples of the next packets, given the 5 ms slot of each."""
        order = np.arange(len(links))
        begins = links.may_leap.copy()
        begins[0] = True
        begins[1:] |= slots[1:] != slots[:-1]
        begins |= (order - np.maximum.accumulate(order * begins)) % _MAX_RUN == 0
        firsts = np.flatnonzero(begins)
        sample_of = np.concatenate([self._sample_of, begins.cumsum() - 1])
        self._sample_of = sample_of[-N_REMEMBERED:] - len(firsts)
        linked_to = sample_of[N_REMEMBERED + firsts - links.lag[firsts]]
        n_packets = np.diff(firsts, append=len(links))
        values = covariances.values.reshape(-1, len(links))
        total = values.take(firsts, axis=1)
        for member in range(1, n_packets.max()):
            longer = np.flatnonzero(n_packets > member)
            if len(longer) > len(firsts) // 4:  # then adding zeros is quicker than picking
                terms = values.take(firsts + member, axis=1, mode="clip")
                total += terms if len(longer) == len(firsts) else terms * (n_packets > member)
            else:
                total[:, longer] += values.take(firsts[longer] + member, axis=1)
        total *= (1 / n_packets).astype(np.float32)
        return Samples(
            time_s=np.add.reduceat(packets.time_s, firsts) / n_packets,
            n_packets=n_packets,
            values=np.ascontiguousarray(total.reshape(*covariances.values.shape[:3], -1).T),
            amplitudes=covariances.amplitudes.T[firsts],
            layout=packets.layout[firsts],
            step=links.step[firsts],
            lag=np.arange(len(firsts)) - linked_to,
            distance=links.distance[firsts],
            noise=links.noise[firsts],
            turn_share=links.turn_share[firsts],
        )
