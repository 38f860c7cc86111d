"""Part of stage 2: at 2.4 GHz the Intel 5300 turns each antenna of each packet by k pi/2.

On a slow link, strong motion also moves a pair's phase by more than pi/4 between packets. Undoing
that would spoil all that follows. So a turn is believed only if it plainly explains the step, or
if the link has shown that it turns.
"""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from .covariance import IMAGINARY, REAL
from .frames import Values

_PLAIN_RATIO: Final = 8.0  # of the distance that undoing a turn takes away, to what it leaves
_TURNING_SHARE: Final = 0.05  # of a segment's packets, with a plain turn
_LOOP: Final = np.array([1, -1, 1])  # from the first antenna to the second, the third, and back
_COSINE_AND_SINE: Final = np.array([[1, 0, -1, 0], [0, 1, 0, -1]], np.float32)


class QuarterTurns:
    """Follows the turns of one segment along its links."""

    def __init__(self, n_remembered: int) -> None:
        self._totals = np.zeros((3, n_remembered), np.intp)  # [pair, packet]
        self._n_packets = self._n_plain = 0

    def undo(
        self,
        values: Values,
        overlap: NDArray[np.complex64],
        distance: Values,
        linked_to: NDArray[np.intp],
    ) -> Values:
        """Turn the next covariances in place, and give the share of plain turns up to each.

        `overlap`, [pair, packet], and `distance` are against the packet that each is linked to.
        `linked_to` counts from the first remembered packet.
        """
        n_remembered = self._totals.shape[1]
        believed, share = self._believed(overlap, distance)
        turns = np.concatenate([self._totals, believed], axis=1)
        if turns.any():
            # Each round adds the turns of the links twice as far back. The last one ends chains.
            turns = np.concatenate([turns, np.zeros((3, 1), np.intp)], axis=1)
            links = np.concatenate([np.full(n_remembered, -1), linked_to, [-1]])
            while links.max() >= 0:
                turns, links = turns + turns.take(links, axis=1), links[links]
            turns = turns[:, :-1] & 3
            cosine, sine = _COSINE_AND_SINE.take(turns[:, None, None, n_remembered:], axis=1)
            real, imaginary = values[REAL], values[IMAGINARY]
            turned = real * sine
            real *= cosine
            real += imaginary * sine
            imaginary *= cosine
            imaginary -= turned
        self._totals = turns[:, -n_remembered:]
        return share.astype(np.float32)

    def _believed(
        self, overlap: NDArray[np.complex64], distance: Values
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Each pair's turns against the linked packet, [pair, packet]; the share of plain ones."""
        n_packets = self._n_packets + np.arange(1, len(distance) + 1)
        self._n_packets += len(distance)
        best = np.maximum(np.abs(overlap.real), np.abs(overlap.imag))
        gained = best - overlap.real
        if not gained.any():
            return np.zeros(overlap.shape, np.intp), self._n_plain / n_packets
        is_plain = 2 * (gained[0] + gained[1] + gained[2]) > _PLAIN_RATIO * distance
        n_plain = self._n_plain + is_plain.cumsum()
        self._n_plain = int(n_plain[-1])
        turns: NDArray[np.intp] = np.rint(np.angle(overlap) * (2 / np.pi)).astype(np.intp)
        turns *= (gained > 0) & (is_plain | (n_plain > _TURNING_SHARE * n_packets))
        # Antennas turn, not pairs, so two pairs settle the third: the weakest gives way.
        excess = _LOOP @ turns
        wrong = np.flatnonzero(excess & 3)
        weakest = best[:, wrong].argmin(axis=0)
        turns[weakest, wrong] -= _LOOP[weakest] * excess[wrong]
        return turns, n_plain / n_packets
