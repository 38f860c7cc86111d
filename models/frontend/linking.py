"""Stage 2: links each packet to the last one that saw the same channel, and undoes quarter turns.

Motion changes a channel step by step. Another sender, other transmit antennas, another layout
or a damaged packet leap. The distance between two packets is |C_1 - C_2|^2 / 2, with each group
counting by its power, and after the quarter turns that make it least. It is `APART` if their
layouts or named senders differ.
"""

from dataclasses import dataclass
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...drivers.blocks import Block
from ...drivers.packets import Packets
from .covariance import AMPLITUDES_SIZE, IMAGINARY, N_GROUPS, OWN, REAL, SHARE, Covariances, total
from .frames import Values
from .quarter_turns import QuarterTurns

APART: Final = np.float32(9)
MIN_LEAP: Final = 0.002  # a shorter step is never a leap
PLAIN_LEAP: Final = 0.05  # from this length, a step is always looked into
LEAP_RATIO: Final = 8.0  # a leap is so much longer than the steps round it
N_REMEMBERED: Final = 64  # packets among which a channel is found again
_MAX_LINK_S: Final = 0.16  # in a longer time, motion may bring a channel back by chance
_MAX_ABSENCE_S: Final = 0.45  # of a layout or a named sender
_NEARLY: Final = 4.0
_N_SEARCHED: Final = 64  # packets at a time, so that their arrays stay in the processor's cache


class Signatures(NamedTuple):
    """What tells one packet's channel from another's: the covariances of its first stream."""

    time_s: NDArray[np.float64]  # [packet]
    layout: NDArray[np.object_]
    sender: NDArray[np.uint64]
    size: Values  # |C|^2 / 2
    values: Values  # [value, group, packet], weighted so that their squares add up to `size`

    @classmethod
    def of(cls, packets: Packets, values: Values) -> "Signatures":
        """The signatures of packets with these covariances."""
        shares = values[SHARE, :, 0]
        weighted = values[:SHARE, :, 0] * np.sqrt(shares / (total(shares) + np.float32(1e-12)))
        weighted[OWN] *= np.float32(0.5**0.5)
        size = total(total(np.square(weighted)))
        return cls(packets.time_s, packets.layout, packets.sender, size, weighted)

    def at(self, which: slice | NDArray[np.intp]) -> "Signatures":
        """Those of some packets."""
        fields: list[Any] = [
            it[..., which] if isinstance(which, slice) else it.take(which, axis=-1) for it in self
        ]
        return Signatures(*fields)

    def compare(self, other: "Signatures") -> tuple[Values, Values, Values]:
        """The distance to each of `other`; the real and imaginary overlap of their pairs."""
        ours, theirs = self.values, other.values
        products = total(ours * theirs, 1)
        real = products[REAL] + products[IMAGINARY]
        imaginary = total(ours[REAL] * theirs[IMAGINARY] - ours[IMAGINARY] * theirs[REAL], 1)
        shared = total(products[OWN] + np.maximum(np.abs(real), np.abs(imaginary)))
        alike = (self.layout == other.layout) & (self.sender == other.sender)
        distance = np.where(alike, np.abs(self.size + other.size - 2 * shared), APART)
        return distance, real, imaginary


@dataclass(frozen=True, slots=True)
class Links(Block):
    """How each packet, or the first of each run of them, follows from earlier ones."""

    may_leap: NDArray[np.bool_]  # its step is long for its place
    step: Values  # the distance to the packet before
    lag: NDArray[np.intp]  # how far back the one that it is linked to lies
    distance: Values  # to that one
    noise: Values  # the power of receiver noise in one packet's covariances, at most
    turn_share: Values  # of the segment's packets so far, that had a plain quarter turn


class Linker:
    """Links the packets of one segment."""

    def __init__(self) -> None:
        self._signatures = Signatures(
            np.full(N_REMEMBERED, -np.inf),
            np.full(N_REMEMBERED, None),
            np.zeros(N_REMEMBERED, np.uint64),
            np.zeros(N_REMEMBERED, np.float32),
            np.zeros((SHARE, N_GROUPS, N_REMEMBERED), np.float32),
        )
        self._steps = np.zeros(3, np.float32)
        self._turns = QuarterTurns(N_REMEMBERED)
        self._roughness = np.zeros((AMPLITUDES_SIZE - 2, N_REMEMBERED), np.float32)

    def push(self, packets: Packets, covariances: Covariances) -> Links:
        """The links of the next packets. Their covariances are turned in place."""
        new = Signatures.of(packets, covariances.values)
        known = Signatures(*map(_joined, self._signatures, new))
        self._signatures = known.at(np.arange(-N_REMEMBERED, 0))
        step, real, imaginary = known.at(slice(N_REMEMBERED - 1, -1)).compare(new)
        steps = self._steps = np.concatenate([self._steps[-3:], step])
        usual = np.minimum(steps[:-3], steps[1:-2])
        may_leap = step > MIN_LEAP
        if may_leap.any():
            skipping_one, _, _ = known.at(slice(N_REMEMBERED - 2, -2)).compare(new)
            may_leap &= step > np.minimum(_NEARLY * np.minimum(usual, skipping_one), PLAIN_LEAP)
        lag, distance, suspects = np.ones(len(step), np.intp), step.copy(), np.flatnonzero(may_leap)
        for start in range(0, len(suspects), _N_SEARCHED):
            at = suspects[start : start + _N_SEARCHED]
            lag[at], distance[at], real[:, at], imaginary[:, at] = _find_again(known, at)
        linked_to = N_REMEMBERED + np.arange(len(lag)) - lag
        turn_share = self._turns.undo(
            covariances.values, real + 1j * imaginary, distance, linked_to
        )
        noise = self._receiver_noise(covariances.amplitudes, linked_to, suspects)
        return Links(may_leap, step, lag, distance, noise * covariances.noise_gain, turn_share)

    def _receiver_noise(
        self, amplitudes: Values, linked_to: NDArray[np.intp], suspects: NDArray[np.intp]
    ) -> Values:
        """The noise-to-signal ratio of each packet, from how its amplitudes changed.

        Echoes are smooth over the subcarriers and noise is not. A second difference multiplies the
        noise's power by 6, the change between packets by 2, and taking amplitudes by 1/2.
        """
        slope = amplitudes[1:] - amplitudes[:-1]
        roughness = _joined(self._roughness, slope[1:] - slope[:-1])
        self._roughness, new = roughness[:, -N_REMEMBERED:].copy(), roughness[:, N_REMEMBERED:]
        change = new - roughness[:, N_REMEMBERED - 1 : -1]
        if suspects.size:  # only they may be linked further back
            change[:, suspects] = new[:, suspects] - roughness[:, linked_to[suspects]]
        noise: Values = total(np.square(change, out=change)) / 6
        return noise


def _joined(earlier: NDArray[Any], later: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([earlier, later], axis=-1)


def _find_again(
    known: Signatures, suspects: NDArray[np.intp]
) -> tuple[NDArray[np.intp], Values, Values, Values]:
    """For some of the new packets, the lag of their links, and what `compare` says of those."""
    at = N_REMEMBERED + suspects
    reach = int((at - known.time_s.searchsorted(known.time_s[at] - _MAX_ABSENCE_S)).max())
    earlier = known.at(at - 1 - np.arange(min(max(reach, 1), N_REMEMBERED))[:, None])
    distances, real, imaginary = earlier.compare(known.at(at[None]))  # [..., lag - 1, suspect]
    oldest_s = np.where(distances[0] == APART, _MAX_ABSENCE_S, _MAX_LINK_S)
    distances[1:][known.time_s[at] - earlier.time_s[1:] > oldest_s] = APART
    # The latest that is nearly the nearest, so that no packet of its channel is passed over.
    enough = np.maximum(_NEARLY * distances.min(axis=0), MIN_LEAP)
    found = (distances <= enough).argmax(axis=0), np.arange(len(at))
    return found[0] + 1, distances[found], real[:, *found], imaginary[:, *found]
