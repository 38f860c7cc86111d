"""Moves the body as worn sensors did. docs/simulator.md says how one shank moves the rest."""

import re
from itertools import pairwise
from pathlib import Path
from typing import Final

import numpy as np
from numpy.typing import NDArray
from scipy.signal import butter, sosfiltfilt

from ..errors import CsidError
from ..inputs import read_lines
from ..span import Span
from .body import (
    ANKLES,
    FORWARD,
    HANDS,
    KNEES,
    LEFT,
    MOTION_RATE_HZ,
    NECK,
    PELVIS,
    Floats,
    Motion,
    idle,
    smooth,
)
from .script import MAX_DURATION_S

_COLUMN: Final = re.compile(r"time_s|freeze|.+_(acc|gyr)_.+")
_MAX_LINE_BYTES: Final = 16 << 10
_MAX_BYTES: Final = 512 << 20
_MAX_ROWS: Final = 2_000_000
_MIN_DURATION_S: Final = 2
_MIN_RATE_HZ: Final = 30
_SHANK_M: Final = 0.42
_THIGH_M: Final = 0.43
_HALF_STANCE_M: Final = 0.12
_STANDING_SWING: Final = 0.45  # rad/s; a shank that swings slower carries the body nowhere
_METRES_PER_RADIAN: Final = 0.65
_TRAVEL_GAIN: Final = 1.5  # makes up for what the filters take from a stride
# Below these, a sensor's tilt outweighs its travel in what the accelerometer reads.
_LEG_SHAKE_HZ: Final = 2.0
_TRUNK_SHAKE_HZ: Final = 1.0
_TRUNK_SHARE: Final = 0.35  # of a shank's shaking, as in the freezes that have both sensors


def follow(path: str | Path, rng: np.random.Generator) -> Motion:
    """The motion that a sensor file records. Its `freeze` column gives labels and nothing else."""
    columns = _read_columns(path)
    time_s = columns.pop("time_s")
    grid_s = np.arange(int(time_s[-1] * MOTION_RATE_HZ) + 1) / MOTION_RATE_HZ
    frozen = np.interp(grid_s, time_s, columns.pop("freeze", np.zeros_like(time_s))) > 0.5
    sensors = {name: np.interp(grid_s, time_s, values) for name, values in columns.items()}
    sites = sorted({name.partition("_acc_")[0] for name in sensors if "shank_acc_" in name})
    if not sites:
        raise CsidError(f"{path} has no shank sensor: expected columns like shank_acc_forward")
    legs = [_Sensor(sensors, site, path) for site in sites[:2]]

    joints = idle(rng, len(grid_s))
    swing = np.mean([leg.swing_rate() for leg in legs], axis=0)
    turn_rate = smooth(np.mean([leg.yaw_rate for leg in legs], axis=0), 0.3)
    speed = _METRES_PER_RADIAN * np.maximum(swing - _STANDING_SWING, 0)
    speed = np.maximum(speed, _HALF_STANCE_M * np.abs(turn_rate))  # a turn goes round one foot
    arm_swing = rng.uniform(0.05, 0.3)
    for side, (knee, ankle, hand) in enumerate(zip(KNEES, ANKLES, HANDS, strict=True)):
        leg, sign = legs[side % len(legs)], -1 if side >= len(legs) else 1
        thigh_m = sign * _THIGH_M * np.sin(0.55 * leg.pitch)
        joints[:, knee] += sign * _sensor_or(leg, sensors, "thigh", path).shake(_LEG_SHAKE_HZ)
        joints[:, knee, FORWARD] += thigh_m
        joints[:, ankle] += sign * leg.shake(_LEG_SHAKE_HZ)
        joints[:, ankle, FORWARD] += thigh_m + sign * _SHANK_M * np.sin(leg.pitch)
        joints[:, ankle, LEFT] += sign * _SHANK_M * np.sin(leg.roll)
        joints[:, [knee, ankle], FORWARD] += sign * _HALF_STANCE_M * leg.twist[:, None]
        joints[:, hand, FORWARD] -= arm_swing * 2 * thigh_m
    trunk = _sensor_or(legs[0], sensors, "trunk", path)
    trunk_shake = trunk.shake(_TRUNK_SHAKE_HZ) * (_TRUNK_SHARE if trunk is legs[0] else 1)
    joints[:, [PELVIS, NECK, *HANDS]] += trunk_shake[:, None]
    # Each step shifts the weight to the other foot.
    weight_shift_m = 0.03 * np.tanh(_band(legs[0].pitch + legs[0].twist, 0.3, 1.5) / 0.25)
    joints[:, [PELVIS, NECK, *HANDS], LEFT] += weight_shift_m[:, None]
    return Motion(speed, turn_rate, joints, _spans(speed, turn_rate, swing, frozen))


def wearer(path: str | Path) -> str:
    """Who wore the sensors, from a file named `<study>_<patient>_<run>`."""
    return "_".join(Path(path).name.partition(".")[0].split("_")[:2])


class _Sensor:
    """One site's movement in the body's axes, whatever way the sensor was strapped on."""

    def __init__(self, sensors: dict[str, Floats], site: str, path: str | Path) -> None:
        prefix = f"{site}_acc_"
        axes = [name.removeprefix(prefix) for name in sensors if name.startswith(prefix)]
        if len(axes) != 3:
            raise CsidError(f"{path} needs three {site}_acc_ columns, and has {len(axes)}")
        acceleration = np.stack([sensors[f"{site}_acc_{axis}"] for axis in axes], axis=1)
        gravity = np.median(acceleration, axis=0)
        if not 5 < np.linalg.norm(gravity) < 15:
            raise CsidError(f"{path}: {site}_acc_ columns must be in m/s^2, with gravity")
        up = gravity / np.linalg.norm(gravity)
        if all(f"{site}_gyr_{axis}" in sensors for axis in axes):
            rotation = np.stack([sensors[f"{site}_gyr_{axis}"] for axis in axes], axis=1)
            left = _liveliest_level_axis(rotation, up)
            left *= np.copysign(1, np.mean((rotation @ left) ** 3))  # the swing is the quick part
            forward = np.cross(left, up)
            self.pitch = _integral(rotation @ left, 0.3, 15)  # rad
            self.roll = _integral(rotation @ forward, 0.3, 15)
            self.yaw_rate = rotation @ up
        else:
            forward = _liveliest_level_axis(acceleration, up)
            left = np.cross(up, forward)
            travel_m = _integral(_integral(acceleration @ forward, 0.55, 2), 0.55, 15)
            self.pitch = np.clip(_TRAVEL_GAIN * travel_m / _SHANK_M, -0.8, 0.8)
            self.roll = self.yaw_rate = np.zeros(len(acceleration))
        self.twist = _integral(self.yaw_rate, 0.5, 15)  # rad, against the body
        self._acceleration = acceleration @ np.stack([forward, left, up], axis=1)

    def shake(self, above_hz: float) -> Floats:
        """The site's quick movements, [sample, axis], in metres."""
        return _integral(_integral(self._acceleration, above_hz, 20), above_hz, 20)

    def swing_rate(self) -> Floats:
        """How fast the shank swings at the pace of strides, rad/s, averaged over one."""
        return smooth(np.abs(np.gradient(_band(self.pitch, 0.3, 2)) * MOTION_RATE_HZ), 0.3)


def _sensor_or(
    stand_in: _Sensor, sensors: dict[str, Floats], site: str, path: str | Path
) -> _Sensor:
    # A sensor that was switched off reads zero.
    is_worn = any(np.median(sensors[name]) for name in sensors if name.startswith(f"{site}_acc_"))
    return _Sensor(sensors, site, path) if is_worn else stand_in


def _liveliest_level_axis(vectors: Floats, up: Floats) -> Floats:
    """The horizontal direction along which `vectors` vary most at the pace of strides."""
    level = np.linalg.svd(up[None])[2][1:]  # [2, axis], at right angles to `up`
    strides = _band(vectors @ level.T, 0.5, 3)
    axis: Floats = np.linalg.eigh(strides.T @ strides)[1][:, -1] @ level
    return axis


def _band(track: Floats, low_hz: float, high_hz: float) -> Floats:
    sections = butter(2, (low_hz, high_hz), "bandpass", fs=MOTION_RATE_HZ, output="sos")
    return np.asarray(sosfiltfilt(sections, track, axis=0), np.float64)


def _integral(rate: Floats, low_hz: float, high_hz: float) -> Floats:
    """The integral over time, kept from drifting by a band-pass."""
    return _band(np.cumsum(rate - rate.mean(axis=0), axis=0) / MOTION_RATE_HZ, low_hz, high_hz)


def _spans(
    speed: Floats, turn_rate: Floats, swing: Floats, frozen: NDArray[np.bool_]
) -> list[Span]:
    """Freezes as the file marks them; the rest is named from the motion."""
    rules = {
        "fog": frozen,
        "slow_walk": smooth(speed, 0.5) > 0.25,
        "turn": smooth(np.abs(turn_rate), 0.5) > 0.35,
        "still": smooth(swing, 0.5) < 0.03,
    }
    labels = np.select(list(rules.values()), list(rules), "other")
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels) - 1]
    return [
        Span(str(labels[start]), start / MOTION_RATE_HZ, end / MOTION_RATE_HZ)
        for start, end in pairwise(edges)
        if end > start
    ]


def _filled_lines(path: str | Path) -> list[str]:
    lines, size = [], 0
    for number, line in enumerate(read_lines(path, _MAX_LINE_BYTES)):
        size += len(line)
        if size > _MAX_BYTES or number > _MAX_ROWS:
            raise CsidError(
                f"{path} is over the limit of {_MAX_ROWS:,} rows or {_MAX_BYTES >> 20} MiB: "
                "cut it into shorter files"
            )
        if line.strip(b",;\t "):
            lines.append(line.decode("utf-8-sig", "replace"))
    return lines


def _read_columns(path: str | Path) -> dict[str, Floats]:
    header, *rows = _filled_lines(path) or [""]
    separator = max(",;\t", key=header.count)
    names = [name.strip(' "').lower() for name in header.split(separator)]
    if "time_s" not in names or not rows:
        raise CsidError(
            f"{path} is no motion file: its first row must name a time_s column, and numbers follow"
        )
    used = [at for at, name in enumerate(names) if _COLUMN.fullmatch(name)]
    try:
        table = np.loadtxt(
            rows, delimiter=separator, quotechar='"', comments=None, usecols=used, ndmin=2
        )
    except ValueError as error:
        raise CsidError(f"{path} is no table of numbers under one row of names: {error}") from error
    columns = {names[at]: values for at, values in zip(used, table.T, strict=True)}
    time_s = columns["time_s"]
    if not np.isfinite(table).all() or (np.diff(time_s) < 0).any():
        raise CsidError(f"{path} must hold finite numbers, and time_s must not go back")
    if not _MIN_DURATION_S <= time_s[-1] <= MAX_DURATION_S:
        raise CsidError(
            f"{path} ends at time_s {time_s[-1]:g}: expected seconds from the start, "
            f"{_MIN_DURATION_S} to {MAX_DURATION_S}"
        )
    if len(time_s) < _MIN_RATE_HZ * (time_s[-1] - time_s[0]):
        raise CsidError(f"{path} has under {_MIN_RATE_HZ} rows a second: too slow for trembling")
    return columns
