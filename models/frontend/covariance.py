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
OWN: Final = slice(6, 9)
SHARE: Final = 9
N_VALUES: Final = 10
AMPLITUDES_SIZE: Final = N_ANTENNAS * N_SHOWN
_STAND_INS: Final = (np.arange(N_GROUPS) + np.array([[0], [1], [3]])) % N_GROUPS  # every pair
_TINY: Final = np.float32(1e-12)


class Covariances(NamedTuple):
    """What is kept of each packet."""

    values: Values  # [packet, stream, group, value]
    amplitudes: Values  # [packet, antenna * subcarrier], of the first stream, at unit norm
    noise_gain: Values  # [packet], the noise in C for a unit of noise in the CSI


def to_covariances(packets: Packets) -> Covariances:
    """The covariances of packets of any layouts."""
    n_streams = min(packets.csi.shape[3], N_STREAMS)
    result = Covariances(
        np.zeros((len(packets), n_streams, N_GROUPS, N_VALUES), np.float32),
        np.zeros((len(packets), AMPLITUDES_SIZE), np.float32),
        np.zeros(len(packets), np.float32),
    )
    for layout, own in packets.by_layout():
        csi = _packets_last(packets.csi[own], layout)
        n_antennas, n_streams, n_subcarriers, _ = csi.shape
        power = np.square(csi.real)
        power += np.square(csi.imag)
        shown = power[:, 0, _shown(n_subcarriers)].reshape(n_antennas * N_SHOWN, -1)
        amplitude = np.sqrt(np.ascontiguousarray(shown.T))
        amplitude /= np.sqrt(np.vecdot(amplitude, amplitude))[:, None] + _TINY
        result.amplitudes[own, : n_antennas * N_SHOWN] = amplitude
        if n_antennas == 1:
            values = _covariance(*_stand_in_antennas(_remove_slope(csi[0], layout)))
        else:
            values = _covariance(_grouped(csi), _grouped(power))
        result.values[own, :n_streams] = values.transpose(3, 1, 2, 0)
        free = 1 - 1 / (n_antennas if n_antennas > 1 else N_ANTENNAS)
        result.noise_gain[own] = free * N_GROUPS / max(n_subcarriers, N_GROUPS)
    return result


def _packets_last(csi: Csi, layout: Layout) -> Csi:
    """The live cells as [antenna, stream, subcarrier, packet], which gives numpy long loops."""
    cells = csi.transpose(2, 3, 1, 0)[
        :, : min(layout.n_streams, N_STREAMS), : len(layout.subcarrier_hz)
    ]
    antennas = layout.antennas[:N_ANTENNAS]
    is_run = antennas[-1] - antennas[0] == len(antennas) - 1
    return np.ascontiguousarray(
        cells[antennas[0] : antennas[-1] + 1] if is_run else cells[[*antennas]]
    )


@cache
def _shown(n_subcarriers: int) -> slice | NDArray[np.intp]:
    return (
        slice(None) if n_subcarriers == N_SHOWN else np.arange(N_SHOWN) * n_subcarriers // N_SHOWN
    )


def _grouped(cells: NDArray[Any]) -> NDArray[Any]:
    """[..., subcarrier, packet] as [..., group, member, packet], filled up with zeros."""
    *outer, n_subcarriers, n_packets = cells.shape
    if n_spare := -n_subcarriers % N_GROUPS:
        places = np.arange(1, n_spare + 1) * n_subcarriers // n_spare
        cells = np.insert(cells, places, 0, axis=-2)
    return cells.reshape(*outer, N_GROUPS, -1, n_packets)


def _sum(array: NDArray[Any], axis: int) -> NDArray[Any]:
    """A sum in one fixed order. numpy's own would round differently for a single packet."""
    axis %= array.ndim
    first, *rest = array.transpose(axis, *range(axis), *range(axis + 1, array.ndim))
    total: NDArray[Any] = first + rest[0] if rest else first.copy()
    for term in rest[1:]:
        total += term
    return total


def _covariance(csi: NDArray[Any], power: NDArray[Any]) -> Values:
    """[value, stream, group, packet] from [antenna, stream, group, member, packet]."""
    n_antennas, n_streams, _, _, n_packets = csi.shape
    values = np.zeros((N_VALUES, n_streams, N_GROUPS, n_packets), np.float32)
    conjugates = csi[1:].conj()
    for pair, (first, second) in enumerate(zip(FIRST, SECOND, strict=True)):
        if second < n_antennas:
            cross = _sum(csi[first] * conjugates[second - 1], -2)
            values[2 * pair], values[2 * pair + 1] = cross.real, cross.imag
    values[OWN][:n_antennas] = _sum(power, -2)
    total = _sum(values[OWN], 0)
    values[:SHARE] /= total + _TINY
    values[SHARE] = total / (_sum(_sum(total, 0), 0) + _TINY)
    return values


def _remove_slope(csi: Csi, layout: Layout) -> Csi:
    """One antenna's CSI, [stream, subcarrier, packet], without its timing slope.

    The slope is the phase of sum_f h(f + d) h(f)^*. Each of three steps takes a wider d, and
    so refines what the last one left.
    """
    for lag, lower, place in _slope_steps(layout):
        correlation = _sum(csi[:, lower + lag] * csi[:, lower].conj(), 1)
        angle = -np.angle(correlation)[:, None] * place
        csi = csi * (np.cos(angle) + 1j * np.sin(angle))
    return csi


@cache
def _slope_steps(layout: Layout) -> list[tuple[int, NDArray[np.intp], Values]]:
    """For each step: d in subcarriers, those with a partner so far above, and each one's f / d."""
    hz, steps = np.array(layout.subcarrier_hz), []
    for lag in (1, 2, max(len(hz) // 4, 2))[: len(hz) - 1]:
        apart_hz = hz[lag:] - hz[:-lag]
        usual_hz = np.sort(apart_hz)[len(apart_hz) // 2]
        lower = np.flatnonzero(np.isclose(apart_hz, usual_hz))
        steps.append((lag, lower, (hz / usual_hz).astype(np.float32)[:, None]))
    return steps


def _stand_in_antennas(csi: Csi) -> tuple[Csi, Values]:
    """Groups of one antenna's subcarriers as three antennas, and their powers."""
    groups = _sum(_grouped(csi), -2)[:, _STAND_INS].swapaxes(0, 1)[:, :, :, None]
    return groups, np.square(groups.real) + np.square(groups.imag)
