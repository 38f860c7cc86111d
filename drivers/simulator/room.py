"""A room with a sender and a receiver: where a body goes in it, and the channel that results.

Each antenna is seen directly and mirrored in three of the room's surfaces. A path runs from one
view of the sender to one view of the receiver, either straight or by way of a reflector.
"""

import math
from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import NDArray

from ..packets import Csi
from ..radios.base import SUBCARRIER_SPACING_HZ
from ..radios.intel5300.records import N_ANTENNAS, SUBCARRIERS_HT20
from .body import CHEST, CROSS_SECTIONS_M2, MOTION_RATE_HZ, Floats, Motion

LIGHT_M_S: Final = 299_792_458.0
CARRIERS_HZ: Final = {"2.4": 2.437e9, "5": 5.32e9}  # channels 6 and 64
_N_VIEWS: Final = 4
_NEAREST_M: Final = 0.7  # closer to an antenna, a body is no longer a set of far points
_LIMB_M2: Final = 0.1  # smaller parts are limbs
_STEER_EVERY: Final = 10  # samples
_STEER_RAD_S: Final = 2.6
_SUBCARRIER_RAD_M: Final = 2 * np.pi * SUBCARRIERS_HT20 * SUBCARRIER_SPACING_HZ / LIGHT_M_S


def phasor(angle: NDArray[np.floating]) -> NDArray[np.complex64]:
    """exp(j * angle), ten times faster than `np.exp` gives it."""
    angle = angle.astype(np.float32, copy=False)
    result = np.empty(angle.shape, np.complex64)
    result.real, result.imag = np.cos(angle), np.sin(angle)
    return result


@dataclass(frozen=True)
class Views:
    """The antennas of one device as the room shows them. View 0 is the direct one."""

    positions: Floats  # [view, antenna, xyz], m
    gains: NDArray[np.complex128]  # [view, antenna]
    detours_m: Floats  # [view], further bounces, which delay a path and leave its direction
    glints: NDArray[np.complex128]  # [reflector, view], how a part reflects in that direction

    def distances(self, points: Floats) -> NDArray[np.float32]:
        """From points, [packet, reflector, xyz], as [packet, reflector, view, antenna]."""
        flat, own = points.reshape(-1, 3), self.positions.reshape(-1, 3)
        squares = (flat**2).sum(axis=1)[:, None] + (own**2).sum(axis=1) - 2 * flat @ own.T
        lengths_m: NDArray[np.float32] = np.sqrt(np.abs(squares), dtype=np.float32)
        return lengths_m.reshape(*points.shape[:2], *self.gains.shape)


@dataclass(frozen=True)
class Room:
    """A box-shaped room and the link in it."""

    size_m: Floats  # [xyz]
    carrier_hz: float
    sender: Views
    receiver: Views
    start: tuple[float, float, float]  # x, y and heading of the person
    reflectivity: float  # of the body; it may pass 1, since 16 paths stand for a room's many
    shadow_depth: float  # the share of a path that a body in its way takes out

    @classmethod
    def random(cls, rng: np.random.Generator, band: str = "5", n_tx: int = 1) -> "Room":
        """Draw a room, from a bedroom to a hall, with the person not far from the link."""
        size_m = rng.uniform((3.5, 3.5, 2.4), (9, 7, 3.2))
        ends = [
            size_m * (rng.uniform(*along), rng.uniform(0.15, 0.85), 0)
            + (0, 0, rng.uniform(0.5, 1.4))
            for along in ((0.05, 0.3), (0.7, 0.95))
        ]
        sender, receiver = _views(rng, size_m, ends[0], n_tx), _views(rng, size_m, ends[1])
        between = ends[0] + rng.uniform(0.25, 0.75) * (ends[1] - ends[0])
        x, y = np.clip(between[:2] + rng.normal(0, 0.6, 2), 0.8, size_m[:2] - 0.8).tolist()
        start = (x, y, rng.uniform(0, 2 * np.pi))
        reflectivity, shadow_depth = 2 ** rng.uniform(-1.3, 1.3), rng.uniform(0.05, 0.6)
        return cls(size_m, CARRIERS_HZ[band], sender, receiver, start, reflectivity, shadow_depth)

    def route(self, motion: Motion) -> Floats:
        """Where the body is, [sample, (x, y, heading)]. It turns away from walls as it walks."""
        step_s = _STEER_EVERY / MOTION_RATE_HZ
        x, y, heading = self.start
        width, depth, _ = self.size_m.tolist()
        steering, veers = 0.0, []
        for speed, turn_rate in np.c_[motion.speed, motion.turn_rate][::_STEER_EVERY].tolist():
            cos, sin = math.cos(heading), math.sin(heading)
            look_m, wanted = 0.6 + 0.6 * speed, 0.0
            if not (0 < x + look_m * cos < width and 0 < y + look_m * sin < depth):
                centre_is_left = cos * (depth / 2 - y) - sin * (width / 2 - x)
                wanted = math.copysign(_STEER_RAD_S * min(speed, 1.3), centre_is_left)
            steering += 0.3 * (wanted - steering)
            veers.append(steering)
            heading += (turn_rate + steering) * step_s
            x, y = x + speed * cos * step_s, y + speed * sin * step_s
        veer = np.repeat(veers, _STEER_EVERY)[: len(motion.speed)]
        headings = self.start[2] + np.cumsum(motion.turn_rate + veer) / MOTION_RATE_HZ
        place = np.cumsum(motion.speed * np.exp(1j * headings)) / MOTION_RATE_HZ
        return np.stack([self.start[0] + place.real, self.start[1] + place.imag, headings], axis=1)

    def empty_channel(self) -> Csi:
        """The channel of one packet with nobody there; its mean power is 1."""
        lengths_m, paths = self._straight_paths()
        channel = self._sum(paths[None], lengths_m[None])
        return channel / self._level()

    def echoes(self, points: Floats, cross_sections_m2: Floats = CROSS_SECTIONS_M2) -> Csi:
        """What reflectors at `points`, [packet, reflector, xyz], add to the empty channel."""
        wavenumber = np.float32(2 * np.pi * self.carrier_hz / LIGHT_M_S)
        legs, chest_m = [], []
        for views in (self.sender, self.receiver):
            distances = views.distances(points)
            gains = (views.glints[: points.shape[1], :, None] * views.gains).astype(np.complex64)
            leg = phasor(-wavenumber * distances) * gains
            leg *= 1 / np.maximum(distances, _NEAREST_M)
            legs.append(leg.reshape(*points.shape[:2], -1))
            chest_m.append(distances[:, CHEST, :, 0])
        strengths = self.reflectivity * np.sqrt(cross_sections_m2 / (4 * np.pi))
        paths = (legs[0] * strengths[:, None].astype(np.float32)).swapaxes(1, 2) @ legs[1]
        paths = paths.reshape(len(points), *self.sender.gains.shape, *self.receiver.gains.shape)
        # A body spans 2 ns, which a 20 MHz link cannot resolve: its parts share the chest's delay.
        lengths_m = chest_m[0][:, :, None] + chest_m[1][:, None, :]

        straight_m, straight = self._straight_paths()
        in_the_way = np.exp(-np.abs(lengths_m - straight_m) / 0.12).astype(np.float32)
        paths -= self.shadow_depth * in_the_way[:, :, None, :, None] * straight
        return self._sum(paths, lengths_m) / self._level()

    def _straight_paths(self) -> tuple[Floats, NDArray[np.complex64]]:
        """Lengths as [sender view, receiver view]; gains as [view, stream, view, antenna]."""
        apart = self.sender.positions[:, :, None, None] - self.receiver.positions
        lengths_m = np.linalg.norm(apart, axis=-1)
        gains = self.sender.gains[:, :, None, None] * self.receiver.gains / lengths_m
        turns = phasor(-2 * np.pi * self.carrier_hz / LIGHT_M_S * lengths_m)
        return lengths_m[:, 0, :, 0], (gains * turns).astype(np.complex64)

    def _level(self) -> float:
        lengths_m, paths = self._straight_paths()
        return float(np.sqrt(np.mean(np.abs(self._sum(paths[None], lengths_m[None])) ** 2)))

    def _sum(self, paths: NDArray[np.complex64], lengths_m: NDArray[np.floating]) -> Csi:
        """Add up paths, each turned over the subcarriers by its delay."""
        n_packets, _, n_tx, _, n_rx = paths.shape
        delays_m = lengths_m + self.sender.detours_m[:, None] + self.receiver.detours_m
        delays_m = delays_m.reshape(n_packets, 1, -1).astype(np.float32)
        ramps = phasor(-_SUBCARRIER_RAD_M[:, None].astype(np.float32) * delays_m)
        by_path = paths.transpose(0, 1, 3, 4, 2).reshape(n_packets, -1, n_rx * n_tx)
        return (ramps @ by_path).reshape(n_packets, -1, n_rx, n_tx)


def _views(
    rng: np.random.Generator, size_m: Floats, place: Floats, n_antennas: int = N_ANTENNAS
) -> Views:
    angle, spacing_m = rng.uniform(0, np.pi), rng.uniform(0.03, 0.15)
    row = np.outer(np.arange(n_antennas) * spacing_m, (np.cos(angle), np.sin(angle), 0))
    positions = np.tile(place + row, (_N_VIEWS, 1, 1))
    for view, surface in enumerate(rng.permutation(6)[: _N_VIEWS - 1], 1):
        axis, is_far = divmod(surface, 2)
        positions[view, :, axis] = 2 * is_far * size_m[axis] - positions[view, :, axis]
    strengths = np.r_[rng.uniform(0.5, 1), rng.uniform(0.4, 1, _N_VIEWS - 1)]
    patterns = 10 ** (rng.normal(0, 2.5, (_N_VIEWS, n_antennas)) / 20)
    gains = strengths[:, None] * patterns * phasor(rng.uniform(0, 2 * np.pi, (_N_VIEWS, 1)))
    detours_m = np.r_[0, rng.exponential(rng.uniform(2, 9), _N_VIEWS - 1)]
    shape = (len(CROSS_SECTIONS_M2), _N_VIEWS)
    glints = rng.uniform(0.6, 1.4, shape) * phasor(rng.uniform(0, 2 * np.pi, shape))
    # A limb is a cylinder, which throws much of its echo one way.
    glints[CROSS_SECTIONS_M2 < _LIMB_M2] *= 2 ** rng.uniform(0, 0.8)
    return Views(positions, gains.astype(np.complex128), detours_m, glints.astype(np.complex128))
