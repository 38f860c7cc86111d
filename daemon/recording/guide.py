"""Leads a person through recording examples. It keeps time by the stream, not by the host."""

import time
from collections.abc import Iterator, Sequence
from typing import Final

import click

from ...drivers.clock import Packets
from ...drivers.errors import CsidError
from ...drivers.records import to_bytes
from ...drivers.stream import PacketStream
from ...models.frontend.stream import MAX_GAP_S
from ...models.sensor import Sensor
from ..player import in_steps
from ..tap import Tap
from .examples import OTHER, STILL, Examples, Take

SETTLE_S: Final = 4.0  # of stillness, in which the gate finds the room's noise floor
COUNTDOWN_S: Final = 3
MAX_ATTEMPTS: Final = 5
_LEAD_IN_S: Final = 2  # of the countdown, kept in the clip
_MAX_OVERTIME_S: Final = 3.0  # for a movement that outlasts its time
_STEP_S: Final = 0.25
_GIVE_UP_S: Final = 30.0
_EVERYDAY: Final = (
    "walk a few steps",
    "sit down, or stand up",
    "reach for something",
    "turn round and stretch",
    "scratch your head and shift about",
)


class Guide:
    """Prompts on standard error, and saves each take that shows what was asked for."""

    def __init__(self, tap: Tap, examples: Examples, take_s: float) -> None:
        self._tap, self._examples, self._take_s = tap, examples, take_s
        self._sensor = Sensor([])
        self._steps = self._read_steps()
        self._now_s = 0.0
        self._clip: list[bytes] = []
        self._moving: list[bool] = []  # for each step
        self._broken = False

    def record(self, takes: Sequence[Take]) -> None:
        """Record the takes in order."""
        minutes = len(takes) * (COUNTDOWN_S + self._take_s) / 60
        _say(
            f"{len(takes)} takes, about {minutes:.0f} min. Ctrl-C stops; the same command resumes."
        )
        _say("Get into position and keep still.")
        self._pass(SETTLE_S)
        for number, take in enumerate(takes, 1):
            for _ in range(MAX_ATTEMPTS):
                _say(f"[{number}/{len(takes)}] {click.style(_prompt(take), bold=True)}  ", nl=False)
                fault = self._attempt(take)
                if fault is None:
                    self._examples.save(take, b"".join(self._clip))
                    _say(click.style("saved", fg="green"))
                    break
                _say(click.style(f"{fault}: once more", fg="yellow"))
            else:
                raise CsidError(
                    f"{take.label} failed {MAX_ATTEMPTS} times ({fault}): stand between the "
                    "antennas with nobody else about, check `csid doctor`, and run this again"
                )

    def _attempt(self, take: Take) -> str | None:
        """Record one take, and tell what is wrong with it."""
        for left in range(COUNTDOWN_S, 0, -1):
            if left == _LEAD_IN_S:
                self._clip, self._broken = [], False
            _say(f"{left} ", nl=False)
            self._pass(1)
        _say(click.style("GO\a ", fg="green", bold=True), nl=False)
        self._moving = []
        self._pass(self._take_s)
        moving_share = sum(self._moving) / len(self._moving)
        limit_s = self._now_s + _MAX_OVERTIME_S
        while self._sensor.moving and self._now_s < limit_s and take.label not in (STILL, OTHER):
            self._pass(_STEP_S)
        if self._broken:
            return "the signal dropped out"
        if take.label == STILL:
            return "something moved" if moving_share > 0.25 else None
        return None if moving_share else "no motion was seen"

    def _pass(self, duration_s: float) -> None:
        end_s = self._now_s + duration_s - _STEP_S / 2
        while self._now_s < end_s:
            packets = next(self._steps)
            waited_s = packets.time_s[0] - self._now_s
            self._broken |= bool(packets.breaks.any() or waited_s > MAX_GAP_S)
            self._now_s = float(packets.time_s[-1])
            self._sensor.push(packets)
            self._clip.append(to_bytes(packets.records))
            self._moving.append(self._sensor.moving)

    def _read_steps(self) -> Iterator[Packets]:
        stream, heard_s = PacketStream(), time.monotonic()
        while not self._tap.ended and time.monotonic() - heard_s < _GIVE_UP_S:
            if data := self._tap.read().data:
                for packets in in_steps(stream.feed(data), _STEP_S):
                    yield packets
                    heard_s = time.monotonic()
        _say("")
        raise CsidError(
            f"no more CSI is coming from {self._tap.name}: check `csid doctor`, then run the "
            "same command to resume"
        )


def _prompt(take: Take) -> str:
    if take.label == OTHER:
        return f"no gesture: {_EVERYDAY[(take.trial - 1) % len(_EVERYDAY)]}"
    return "keep still" if take.label == STILL else take.label


def _say(text: str, *, nl: bool = True) -> None:
    click.echo(text, nl=nl, err=True)
