"""Leads a person through recording examples. It keeps time by the stream, not by the host."""

import time
from collections.abc import Iterator, Sequence
from typing import Final

import click

from ...drivers.errors import CsidError
from ...drivers.packets import Packets
from ...drivers.stream import PacketStream
from ...models.frontend.segments import split_at_gaps
from ...models.sensor import Sensor
from .examples import OTHER, STILL, Examples, Prompt
from .tap import Tap

SETTLE_S: Final = 4.0  # of stillness, in which the gate finds the room's noise floor
COUNTDOWN_S: Final = 3
MAX_ATTEMPTS: Final = 5
_LEAD_IN_S: Final = 2  # of the countdown, kept in the clip
_MAX_OVERTIME_S: Final = 3.0  # for a movement that outlasts its time
_STEP_S: Final = 0.25
_SLICE_BYTES: Final = 1024  # less than a step, on the slowest link
_GIVE_UP_S: Final = 30.0
_EVERYDAY: Final = (
    "walk a few steps",
    "sit down, or stand up",
    "reach for something",
    "turn round and stretch",
    "scratch your head and shift about",
)


class Prompter:
    """Prompts on standard error, and saves each attempt that shows what was asked for."""

    def __init__(self, tap: Tap, examples: Examples, action_s: float) -> None:
        self._tap, self._examples, self._action_s = tap, examples, action_s
        self._sensor = Sensor([])
        self._steps = self._read_steps()
        self._now_s = 0.0
        self._clip: list[bytes] = []
        self._moving: list[bool] = []  # for each step
        self._broken = False

    def record(self, prompts: Sequence[Prompt]) -> None:
        """Record an example for each prompt, in order."""
        minutes = max(len(prompts) * (COUNTDOWN_S + self._action_s) / 60, 1)
        _say(f"{len(prompts)} examples, about {minutes:.0f} min. Ctrl-C stops; a rerun resumes.")
        _say("Get into position and keep still.")
        self._pass(SETTLE_S)
        for number, prompt in enumerate(prompts, 1):
            for _ in range(MAX_ATTEMPTS):
                _say(
                    f"[{number}/{len(prompts)}] {click.style(_wording(prompt), bold=True)}  ",
                    nl=False,
                )
                fault = self._attempt(prompt)
                if fault is None:
                    self._examples.save(prompt, b"".join(self._clip))
                    _say(click.style("saved", fg="green"))
                    break
                _say(click.style(f"{fault}: once more", fg="yellow"))
            else:
                raise CsidError(
                    f"{prompt.label} failed {MAX_ATTEMPTS} times ({fault}): stand between the "
                    "antennas with nobody else about, check `csid doctor`, and run this again"
                )

    def _attempt(self, prompt: Prompt) -> str | None:
        """Record one attempt, and tell what is wrong with it."""
        for left in range(COUNTDOWN_S, 0, -1):
            if left == _LEAD_IN_S:
                self._clip, self._broken = [], False
            _say(f"{left} ", nl=False)
            self._pass(1)
        _say(click.style("GO\a ", fg="green", bold=True), nl=False)
        self._moving = []
        self._pass(self._action_s)
        moving_share = sum(self._moving) / len(self._moving)
        limit_s = self._now_s + _MAX_OVERTIME_S
        while self._sensor.moving and self._now_s < limit_s and prompt.label not in (STILL, OTHER):
            self._pass(_STEP_S)
        if self._broken:
            return "the signal dropped out"
        if prompt.label == STILL:
            return "something moved" if moving_share > 0.25 else None
        return None if moving_share else "no motion was seen"

    def _pass(self, duration_s: float) -> None:
        end_s = self._now_s + duration_s - _STEP_S / 2
        while self._now_s < end_s:
            packets, data = next(self._steps)
            self._broken |= any(after_gap for after_gap, _ in split_at_gaps(packets, self._now_s))
            self._now_s = float(packets.time_s[-1])
            self._sensor.push(packets)
            self._clip.append(data)
            self._moving.append(self._sensor.moving)

    def _read_steps(self) -> Iterator[tuple[Packets, bytes]]:
        """The packets of each step of stream time, with their records byte for byte."""
        stream, heard_s, due_s = PacketStream(), time.monotonic(), _STEP_S
        blocks, records = list[Packets](), list[bytes]()
        stream.tap = records.append
        while not self._tap.ended and time.monotonic() - heard_s < _GIVE_UP_S:
            data = self._tap.read().data
            for start in range(0, len(data), _SLICE_BYTES):
                blocks.append(packets := stream.feed(data[start : start + _SLICE_BYTES]))
                if len(packets) and packets.time_s[-1] >= due_s:
                    yield Packets.join(blocks), b"".join(records)
                    due_s, heard_s = (packets.time_s[-1] // _STEP_S + 1) * _STEP_S, time.monotonic()
                    blocks.clear()
                    records.clear()
        _say("")
        raise CsidError(
            f"no more CSI is coming from {self._tap.name}: check `csid doctor`, then run the "
            "same command to resume"
        )


def _wording(prompt: Prompt) -> str:
    if prompt.label == OTHER:
        return f"no gesture: {_EVERYDAY[(prompt.trial - 1) % len(_EVERYDAY)]}"
    return "keep still" if prompt.label == STILL else prompt.label


def _say(text: str, *, nl: bool = True) -> None:
    click.echo(text, nl=nl, err=True)
