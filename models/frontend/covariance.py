"""Stage 1: from CSI to a quantity that the hardware's impairments leave alone.

A packet's CSI is the channel times a factor that all antennas share, and that is new for each
packet and subcarrier: gain, carrier phase, timing slope, filter ripple. The covariance of the
antennas, over a group of neighbouring subcarriers f, does not have it:

    C = sum_f h(f) h(f)^H / sum_f |h(f)|^2

So C can be averaged over packets, which CSI cannot. One antenna has no covariance. There the
timing slope is removed, and three groups of subcarriers stand in for three antennas.
"""

from functools import cache
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...drivers.packets import Csi, Layout, Packets
from .frames import N_ANTENNAS, N_SHOWN, N_STREAMS, Values

N_GROUPS: Final = 6  # of subcarriers; a room's echoes hardly change within one
FIRST: Final = (0, 0, 1)  # the antennas of each pair
SECOND: Final = (1, 2, 2)
# A group's values: C_ab for each pair, real then imaginary; C_aa; its share of the packet's power.
CROSS: Final = slice(0, 6)
REAL, IMAGINARY = slice(0, 6, 2), slice(1, 6, 2)
OWN: Final = slice(6, 9)
SHARE: Final = 9
N_VALUES: Final = 10
AMPLITUDES_SIZE: Final = N_ANTENNAS * N_SHOWN
_STAND_INS: Final = (np.arange(N_GROUPS) + np.array([[0], [1], [3]])) % N_GROUPS  # every pair
_PHASE_WEIGHT: Final = 1 / 3  # cleaned phase keeps errors that amplitude does not have
_TINY: Final = np.float32(1e-12)


class Covariances(NamedTuple):
    """What is kept of each packet. Packets come last, which gives numpy long loops."""

    values: Values  # [value, group, stream, packet]
    amplitudes: Values  # [antenna * subcarrier, packet], of the first stream, at unit norm
    noise_gain: Values  # [packet], the noise in C for a unit of noise in the CSI


def to_covariances(packets: Packets) -> Covariances:
    """The covariances of packets of any layouts."""
    n_streams = min(packets.csi.shape[3], N_STREAMS)
    parts = [
        (own, _of_one_layout(_live_cells(packets.csi, layout, own), layout, n_streams))
        for layout, own in packets.by_layout()
    ]
    if len(parts) == 1:
        return parts[0][1]
    numbers = np.arange(len(packets))
    order = np.concatenate([numbers[own] for own, _ in parts]).argsort()
    fields = zip(*(part for _, part in parts), strict=True)
    return Covariances(*(np.concatenate(it, axis=-1).take(order, axis=-1) for it in fields))


def _live_cells(csi: Csi, layout: Layout, own: slice | NDArray[np.bool_]) -> Csi:
    """Those of some packets, as [antenna, subcarrier, stream, packet]."""
    cells = csi.transpose(2, 1, 3, 0)
    cells = cells[:, : len(layout.subcarrier_hz), : min(layout.n_streams, N_STREAMS)]
    antennas = layout.antennas[:N_ANTENNAS]
    is_run = antennas[-1] - antennas[0] == len(antennas) - 1
    cells = cells[antennas[0] : antennas[-1] + 1] if is_run else cells[[*antennas]]
    if not isinstance(own, slice):
        return cells.compress(own, axis=-1)
    return cells if cells.strides[-1] == cells.itemsize else cells.copy()


def _of_one_layout(csi: Csi, layout: Layout, n_streams: int) -> Covariances:
    n_antennas, n_subcarriers, n_live_streams, n_packets = csi.shape
    amplitudes = np.zeros((AMPLITUDES_SIZE, n_packets), np.float32)
    live = amplitudes[: n_antennas * N_SHOWN]
    np.abs(csi[:, _shown(n_subcarriers), 0], out=live.reshape(n_antennas, N_SHOWN, -1))
    live /= np.sqrt(total(np.square(live))) + _TINY
    values = np.zeros((N_VALUES, N_GROUPS, n_streams, n_packets), np.float32)
    if n_antennas == 1:
        groups = total(_grouped(_remove_slope(csi[0], layout)), 1)[_STAND_INS, None]
    else:
        groups = _grouped(csi)
    _covariance(groups, values[:, :, :n_live_streams])
    if n_antennas == 1:
        values[REAL] += (1 - _PHASE_WEIGHT) * (
            np.hypot(values[REAL], values[IMAGINARY]) - values[REAL]
        )
        values[IMAGINARY] *= _PHASE_WEIGHT
    noise_gain = (1 - 1 / len(groups)) * N_GROUPS / max(n_subcarriers, N_GROUPS)
    return Covariances(values, amplitudes, np.full(n_packets, noise_gain, np.float32))


@cache
def _shown(n_subcarriers: int) -> slice | NDArray[np.intp]:
    return (
        slice(None) if n_subcarriers == N_SHOWN else np.arange(N_SHOWN) * n_subcarriers // N_SHOWN
    )


def _grouped(cells: Csi) -> Csi:
    """[..., subcarrier, stream, packet] as [..., group, member, stream, packet], with zeros."""
    *outer, n_subcarriers, n_streams, n_packets = cells.shape
    if n_spare := -n_subcarriers % N_GROUPS:
        places = np.arange(1, n_spare + 1) * n_subcarriers // n_spare
        cells = np.ascontiguousarray(np.insert(cells, places, 0, axis=-3))
    return cells.reshape(*outer, N_GROUPS, -1, n_streams, n_packets)


def total(array: NDArray[Any], axis: int = 0) -> NDArray[Any]:
    """A sum term by term. For a single packet, numpy's own would round differently."""
    summed: NDArray[Any] = (
        np.add.reduce(array, axis) if array.shape[-1] > 1 else array.cumsum(axis).take(-1, axis)
    )
    return summed


def _covariance(csi: Csi, values: Values) -> None:
    """Fill [value, group, stream, packet] from [antenna, group, member, stream, packet]."""
    product = np.empty_like(csi[0])
    for pair, (first, second) in enumerate(zip(FIRST, SECOND, strict=True)):
        if second < len(csi):
            np.conjugate(csi[second], out=product)
            product *= csi[first]
            cross = total(product, 1)
            values[2 * pair], values[2 * pair + 1] = cross.real, cross.imag
    for antenna, own in zip(csi, values[OWN], strict=False):
        squares = total(np.square(antenna.view(np.float32), out=product.view(np.float32)), 1)
        np.add(squares[..., 0::2], squares[..., 1::2], out=own)
    power = total(values[OWN])
    values[:SHARE] /= power + _TINY
    values[SHARE] = power / (total(total(power)) + _TINY)


def _remove_slope(csi: Csi, layout: Layout) -> Csi:
    """One antenna's CSI, [subcarrier, stream, packet], without its timing slope.

    The slope is the phase of sum_f h(f + d) h(f)^*. Each of three steps takes a wider d, and
    so refines what the last one left.
    """
    for lag, lower, place in _slope_steps(layout):
        # Not `*`, which swaps the factors of large arrays, and then rounds differently.
        angle = -np.angle(total(np.multiply(csi[lower + lag], csi[lower].conj()))) * place
        csi = np.multiply(csi, np.cos(angle) + 1j * np.sin(angle))
    return csi


@cache
def _slope_steps(layout: Layout) -> list[tuple[int, NDArray[np.intp], Values]]:
    """For each step: d in subcarriers, those with a partner so far above, and each one's f / d."""
    hz, steps = np.array(layout.subcarrier_hz), []
    for lag in (1, 2, max(len(hz) // 4, 2))[: len(hz) - 1]:
        apart_hz = hz[lag:] - hz[:-lag]
        usual_hz = np.sort(apart_hz)[len(apart_hz) // 2]
        lower = np.flatnonzero(np.isclose(apart_hz, usual_hz))
        steps.append((lag, lower, (hz / usual_hz).astype(np.float32)[:, None, None]))
    return steps
