"""Turns packets into quantities that the card's habits leave alone.

A link is the product H_a * conj(H_b) over the subcarriers, for each pair of antennas and for each
antenna with itself. The product cancels the random phase and slope that all antennas share. Unit
norm cancels gain steps. What is left of a quarter turn is one phase a link, which is never used.

Echoes in a room are short, so all that moves in a link is smooth over the subcarriers, while
receiver noise is not. Each link is therefore split into its smoothest and its roughest components:
the rough ones measure the noise in every packet, also in the midst of motion.

In a small room much of the motion only shifts power and phase between the antennas, which unit norm
hides. So each product is kept a second time, as a share of its subcarrier's power.
"""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from ...drivers.decoder import decode
from ...drivers.records import (
    HT40_FLAG,
    N_ANTENNAS,
    N_SUBCARRIERS,
    SUBCARRIERS_HT20,
    SUBCARRIERS_HT40,
    Records,
    live_antennas,
)

FIRST: Final = np.array([0, 1, 2, 0, 0, 1])  # the antennas of each link
SECOND: Final = np.array([0, 1, 2, 1, 2, 2])
N_LINKS: Final = len(FIRST)
N_SMOOTH: Final = 10  # and as many rough components
SAMPLE: Final = np.dtype(
    [
        ("time_s", np.float64),
        ("mode", np.int64),  # packets of unlike modes see unlike channels; 0 is an empty slot
        ("links", np.complex64, (N_LINKS, 2 * N_SMOOTH)),  # 0 for a missing antenna
        ("shares", np.complex64, (N_LINKS, N_SMOOTH)),
        ("antenna_power", np.float32, N_ANTENNAS),
        ("subcarrier_power", np.float32, N_SUBCARRIERS),
    ],
    align=True,
)


def _basis(subcarriers: NDArray[np.int_]) -> NDArray[np.complex64]:
    """Slepian sequences on the true subcarriers, [subcarrier, component]: smooth, then rough."""
    position = subcarriers / np.ptp(subcarriers)
    _, vectors = np.linalg.eigh(np.sinc((N_SMOOTH + 4) * (position[:, None] - position)))
    # Within each group the eigenvalues all but tie, so the group's projector fixes the axes.
    axes = np.cos(
        np.pi * np.outer(np.arange(N_SUBCARRIERS) + 0.5, np.arange(N_SUBCARRIERS)) / N_SUBCARRIERS
    )
    smooth, rough = vectors[:, -N_SMOOTH:], vectors[:, :N_SMOOTH]
    groups = [smooth @ smooth.T @ axes[:, :N_SMOOTH], rough @ rough.T @ axes[:, -N_SMOOTH:]]
    return np.hstack([np.linalg.qr(group)[0] for group in groups]).astype(np.complex64)


_BASIS_HT20: Final = _basis(SUBCARRIERS_HT20)
_BASIS_HT40: Final = _basis(SUBCARRIERS_HT40)


def to_samples(records: Records, time_s: NDArray[np.float64]) -> NDArray[np.void]:
    """Decode records into an array of `SAMPLE`. Only the first spatial stream is used."""
    csi = decode(records)[..., 0].transpose(0, 2, 1).astype(np.complex64, order="C")
    products = csi[:, FIRST] * csi[:, SECOND].conj()  # [packet, link, subcarrier]
    wide = records["rate"] & HT40_FLAG != 0
    power = products[:, :N_ANTENNAS].real
    total = power.sum(axis=1) + 0.25  # [packet, subcarrier]; exact zeros do occur
    both = np.concatenate([products, products * (1 / total[:, None])], axis=1)
    components = both @ _BASIS_HT20
    if wide.any():
        components[wide] = both[wide] @ _BASIS_HT40
    links = components[:, :N_LINKS]

    samples = np.empty(len(records), SAMPLE)
    samples["time_s"] = time_s
    samples["mode"] = records["n_tx"] + 4 * wide + 8 * live_antennas(records)
    samples["links"] = links * (np.maximum(energy(links), 1e-6) ** -0.5)[..., None]
    samples["shares"] = components[:, N_LINKS:, :N_SMOOTH]
    samples["antenna_power"] = power.sum(axis=2)
    samples["subcarrier_power"] = total
    return samples


def energy(values: NDArray[np.complex64]) -> NDArray[np.float32]:
    """The sum of squared magnitudes over the last axis."""
    parts = values.view(np.float32)
    total: NDArray[np.float32] = np.einsum("...i,...i->...", parts, parts)
    return total
