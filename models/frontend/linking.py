"""Stage 2: links each packet to the last one that saw the same channel, and undoes quarter turns.

Motion changes a channel step by step. Another sender, other transmit antennas, another layout
or a damaged packet leap. The distance between two packets is |C_1 - C_2|^2 / 2, with each group
counting by its power, and after the quarter turns that make it least. It is `APART` if their
layouts or named senders differ.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ...drivers.blocks import Block
from ...drivers.packets import Packets
from .covariance import AMPLITUDES_SIZE, CROSS, N_GROUPS, N_VALUES, OWN, SHARE, Covariances
from .frames import Values

APART: Final = np.float32(9)
MIN_LEAP: Final = 0.002  # a shorter step is never a leap
PLAIN_LEAP: Final = 0.05  # from this length, a step is always looked into
LEAP_RATIO: Final = 8.0  # a leap is so much longer than the steps round it
N_REMEMBERED: Final = 64  # packets among which a channel is found again
_MAX_LINK_S: Final = 0.16  # in a longer time, motion may bring a channel back by chance
_MAX_ABSENCE_S: Final = 0.45  # of a layout or a named sender
_NEARLY: Final = 4.0
# What undoes the turns of the three pairs, [turns, turns, turns, group, value / 2]. Whole rows
# multiply faster than their cross terms alone.
_UNTURN: Final = np.ones((4, 4, 4, N_GROUPS, N_VALUES // 2), np.complex64)
_UNTURN[..., :3] = np.array([1, -1j, -1, 1j])[np.moveaxis(np.indices((4, 4, 4, 1))[:3], 0, -1)]


@dataclass(frozen=True, slots=True)
class Signatures(Block):
    """What tells one packet's channel from another's: the covariances of its first stream."""

    time_s: NDArray[np.float64]
    layout: NDArray[np.object_]
    sender: NDArray[np.uint64]
    cross: NDArray[np.complex64]  # [packet, pair, group]
    own: Values  # [packet, antenna * group]
    size: Values  # [packet], |C|^2 / 2

    @classmethod
    def of(cls, packets: Packets, values: Values) -> "Signatures":
        """The signatures of packets with these covariances."""
        first = np.ascontiguousarray(values[:, 0].swapaxes(1, 2))  # [packet, value, group]
        shares = first[:, SHARE] / (first[:, SHARE].sum(axis=1, keepdims=True) + 1e-12)
        first *= np.sqrt(shares)[:, None]
        cross = first[:, CROSS][:, ::2] + 1j * first[:, CROSS][:, 1::2]
        own = first[:, OWN].reshape(len(first), -1) * np.float32(0.5**0.5)
        flat = first[:, CROSS].reshape(len(first), -1)
        size = np.vecdot(flat, flat) + np.vecdot(own, own)
        return cls(packets.time_s, packets.layout, packets.sender, cross, own, size)

    def compare(self, other: "Signatures") -> tuple[Values, NDArray[np.complex64]]:
        """The distance to each of `other`, and how their pairs are turned against these."""
        overlap = np.vecdot(self.cross, other.cross)
        best = np.maximum(np.abs(overlap.real), np.abs(overlap.imag))
        shared = np.vecdot(self.own, other.own) + best[..., 0] + best[..., 1] + best[..., 2]
        alike = (self.layout == other.layout) & (self.sender == other.sender)
        return np.where(alike, np.abs(self.size + other.size - 2 * shared), APART), overlap


@dataclass(frozen=True, slots=True)
class Links(Block):
    """How each packet, or the first of each run of them, follows from earlier ones."""

    may_leap: NDArray[np.bool_]  # its step is long for its place
    step: Values  # the distance to the packet before
    lag: NDArray[np.intp]  # how far back the one that it is linked to lies
    distance: Values  # to that one
    noise: Values  # the power of receiver noise in one packet's covariances, at most


class Linker:
    """Links the packets of one segment."""

    def __init__(self) -> None:
        self._signatures = Signatures(
            np.full(N_REMEMBERED, -np.inf),
            np.full(N_REMEMBERED, None),
            np.zeros(N_REMEMBERED, np.uint64),
            np.zeros((N_REMEMBERED, 3, N_GROUPS), np.complex64),
            np.zeros((N_REMEMBERED, 3 * N_GROUPS), np.float32),
            np.zeros(N_REMEMBERED, np.float32),
        )
        self._steps = np.zeros(3, np.float32)
        self._turns = np.zeros((N_REMEMBERED, 3), np.intp)
        self._amplitudes = np.zeros((N_REMEMBERED, AMPLITUDES_SIZE), np.float32)

    def push(self, packets: Packets, covariances: Covariances) -> Links:
        """The links of the next packets. Their covariances are turned in place."""
        new = Signatures.of(packets, covariances.values)
        known = self._signatures = Signatures.join([self._signatures[-N_REMEMBERED:], new])
        step, overlap = known[N_REMEMBERED - 1 : -1].compare(new)
        steps = self._steps = np.concatenate([self._steps[-3:], step])
        lag, distance, may_leap = np.ones(len(step), np.intp), step.copy(), step > MIN_LEAP
        if may_leap.any():
            skipping_one, _ = known[N_REMEMBERED - 2 : -2].compare(new)
            usual = np.minimum(np.minimum(steps[:-3], steps[1:-2]), skipping_one)
            may_leap &= step > np.minimum(_NEARLY * usual, PLAIN_LEAP)
        if (suspects := np.flatnonzero(may_leap)).size:
            lag[suspects], distance[suspects], overlap[suspects] = _find_again(known, suspects)
        linked_to = N_REMEMBERED + np.arange(len(lag)) - lag
        self._undo_quarter_turns(covariances.values, overlap, linked_to)
        self._amplitudes = np.concatenate(
            [self._amplitudes[-N_REMEMBERED:], covariances.amplitudes]
        )
        noise = receiver_noise(covariances.amplitudes - self._amplitudes[linked_to])
        return Links(may_leap, step, lag, distance, noise * covariances.noise_gain)

    def _undo_quarter_turns(
        self, values: Values, overlap: NDArray[np.complex64], linked_to: NDArray[np.intp]
    ) -> None:
        """At 2.4 GHz the Intel 5300 turns each antenna of each packet by a multiple of pi/2."""
        turns = np.rint(np.angle(overlap) * (2 / np.pi)).astype(np.intp)
        turns = np.concatenate([self._turns, turns])
        if turns.any():
            # Each round adds the turns of the links twice as far back. The last row ends chains.
            turns = np.concatenate([turns, np.zeros((1, 3), np.intp)])
            links = np.concatenate([np.full(N_REMEMBERED, -1), linked_to, [-1]])
            while links.max() >= 0:
                turns, links = turns + turns.take(links, axis=0), links[links]
            turns = turns[:-1] & 3
            pairs = values.view(np.complex64)
            pairs *= _UNTURN[*turns[N_REMEMBERED:].T][:, None]
        self._turns = turns[-N_REMEMBERED:]


def _find_again(
    known: Signatures, suspects: NDArray[np.intp]
) -> tuple[NDArray[np.intp], Values, NDArray[np.complex64]]:
    """For some of the new packets, the lag, distance and overlap of their links."""
    at = N_REMEMBERED + suspects[:, None]
    reach = int(
        (at[:, 0] - known.time_s.searchsorted(known.time_s[at[:, 0]] - _MAX_ABSENCE_S)).max()
    )
    earlier = known[at - 1 - np.arange(min(max(reach, 1), N_REMEMBERED))]
    distances, overlaps = earlier.compare(known[at])  # [suspect, lag - 1]
    oldest_s = np.where(distances[:, :1] == APART, _MAX_ABSENCE_S, _MAX_LINK_S)
    distances[:, 1:][known.time_s[at] - earlier.time_s[:, 1:] > oldest_s] = APART
    # The latest that is nearly the nearest, so that no packet of its channel is passed over.
    enough = np.maximum(_NEARLY * distances.min(axis=1, keepdims=True), MIN_LEAP)
    found = np.arange(len(at)), (distances <= enough).argmax(axis=1)
    return found[1] + 1, distances[found], overlaps[found]


def receiver_noise(change: Values) -> Values:
    """The noise-to-signal ratio of each packet, from how its amplitudes changed.

    Echoes are smooth over the subcarriers and noise is not. A second difference multiplies the
    noise's power by 6, the change between packets by 2, and taking amplitudes by 1/2.
    """
    rough = change[:, :-2] + change[:, 2:] - 2 * change[:, 1:-1]
    noise: Values = np.vecdot(rough, rough) / 6
    return noise
