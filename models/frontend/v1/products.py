"""Turns packets into quantities that hardware impairments leave alone.

The product is H_a * conj(H_b) over the subcarriers, for each pair of antennas and for each
antenna with itself. The product cancels the random phase and slope that all antennas share. Unit
norm cancels gain steps. What is left of a quarter turn is one phase a pair, which is never used.

Echoes in a room are short, so all that moves in a product is smooth over the subcarriers, while
receiver noise is not. Each is therefore split into its smoothest and its roughest components: the
rough ones measure the noise in every packet, also in the midst of motion.

In a small room much of the motion only shifts power and phase between the antennas, which unit norm
hides. So each product is kept a second time, as a share of its subcarrier's power.
"""

from functools import cache
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ....drivers.blocks import pad_to
from ....drivers.packets import Layout, Packets

N_ANTENNAS: Final = 3
FIRST: Final = np.array([0, 1, 2, 0, 0, 1])  # the antennas of each pair
SECOND: Final = np.array([0, 1, 2, 1, 2, 2])
N_PAIRS: Final = len(FIRST)
N_SMOOTH: Final = 10  # and as many rough components
SAMPLE: Final = np.dtype(
    [
        ("time_s", np.float64),
        ("mode", np.int64),  # packets of unlike modes see unlike channels; 0 is an empty slot
        ("products", np.complex64, (N_PAIRS, 2 * N_SMOOTH)),  # 0 for a missing antenna
        ("shares", np.complex64, (N_PAIRS, N_SMOOTH)),
        ("antenna_power", np.float32, N_ANTENNAS),
    ],
    align=True,
)


@cache
def _basis(layout: Layout) -> NDArray[np.complex64]:
    """Slepian sequences on the true subcarriers, [subcarrier, component]: smooth, then rough."""
    position = np.divide(layout.subcarrier_hz, np.ptp(layout.subcarrier_hz))
    _, vectors = np.linalg.eigh(np.sinc((N_SMOOTH + 4) * (position[:, None] - position)))
    # Within each group the eigenvalues all but tie, so the group's projector fixes the axes.
    order = np.arange(len(position))
    axes = np.cos(np.pi * np.outer(order + 0.5, order) / len(order))
    smooth, rough = vectors[:, -N_SMOOTH:], vectors[:, :N_SMOOTH]
    groups = [smooth @ smooth.T @ axes[:, :N_SMOOTH], rough @ rough.T @ axes[:, -N_SMOOTH:]]
    return np.hstack([np.linalg.qr(group)[0] for group in groups]).astype(np.complex64)


def to_samples(packets: Packets) -> NDArray[np.void]:
    """An array of `SAMPLE`, from the first spatial stream of the first three antennas."""
    samples = np.zeros(len(packets), SAMPLE)
    samples["time_s"] = packets.time_s
    for layout, own in packets.by_layout():
        n_subcarriers = len(layout.subcarrier_hz)
        csi = packets.csi[own, :n_subcarriers, :N_ANTENNAS, 0].transpose(0, 2, 1)
        csi = np.ascontiguousarray(pad_to(csi, (N_ANTENNAS, n_subcarriers)))
        products = csi[:, FIRST] * csi[:, SECOND].conj()  # [packet, pair, subcarrier]
        power = products[:, :N_ANTENNAS].real
        total = power.sum(axis=1) + 0.25  # [packet, subcarrier]; exact zeros do occur
        both = np.concatenate([products, products * (1 / total[:, None])], axis=1)
        components = both @ _basis(layout)
        shapes = components[:, :N_PAIRS]
        samples["mode"][own] = id(layout)
        samples["products"][own] = shapes * (np.maximum(energy(shapes), 1e-6) ** -0.5)[..., None]
        samples["shares"][own] = components[:, N_PAIRS:, :N_SMOOTH]
        samples["antenna_power"][own] = power.sum(axis=2)
    return samples


def energy(values: NDArray[np.complex64]) -> NDArray[np.float32]:
    """The sum of squared magnitudes over the last axis."""
    parts = values.view(np.float32)
    total: NDArray[np.float32] = np.einsum("...i,...i->...", parts, parts)
    return total
