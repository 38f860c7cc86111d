"""Runs a user's own graph: a window of frames in, a probability for each label out.

docs/research.md has the contract.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

import numpy as np

from ..detection import Detection
from ..evaluation.classes import NEGATIVE_LABELS, is_negative
from ..frontend.frames import (
    DOPPLER_HZ,
    FRAME_RATE_HZ,
    FRAMES_PER_DECISION,
    N_SHOWN,
    WINDOW_S,
    Frames,
    Values,
)
from ..store.model import Model, ModelError, check_probabilities, read_thresholds

# The fields of `Frames` that a graph may name as inputs, with their axes after the frame.
INPUTS: Final = {"doppler_db": (len(DOPPLER_HZ),), "motion_db": (), "amplitude_db": (N_SHOWN,)}
MAX_WINDOW_FRAMES: Final = 240


@dataclass(frozen=True)
class Thresholds:
    """The `thresholds` of the card."""

    probability: float = 0.6  # that a label needs to lead
    settle_s: float = 0.5  # for which it must have led before its episode starts
    hold_s: float = 0.5  # without it, before the end is sent


class CustomDetector:
    """Implements `Detector`: an episode for as long as a label leads."""

    def __init__(self, model: Model) -> None:
        self._model, self._limits = model, read_thresholds(Thresholds, model.card.thresholds)
        self._reported = [label for label in model.card.labels if not is_negative(label)]
        self._n_frames = _window_length(model)
        self._names = [it.name for it in model.session.get_inputs()]
        self._restart()

    def _restart(self) -> None:
        self.probabilities: dict[str, float] = {}
        self._recent = {name: np.zeros((0, *INPUTS[name]), np.float32) for name in self._names}
        self._start: Detection | None = None
        self._leader: str | None = None
        self._leads_since_s = self._last_led_s = 0.0

    def check(self) -> None:
        """Run the model as a stream will, and raise if it does not fit its card."""
        if self._model.card.front_end.version == 1:
            raise ModelError('the card must have "front_end": {"version": 2}')
        if not self._reported:
            raise ModelError(
                f"it has no label but {', '.join(NEGATIVE_LABELS)}, which give no event"
            )
        if not 0 < self._limits.probability <= 1:
            raise ModelError("the threshold 'probability' must be above 0, and at most 1")
        rng, shapes = np.random.default_rng(0), {name: INPUTS[name] for name in self._names}
        for size_db in (0, 20):  # a room at rest gives zeros
            self._classify(
                {
                    name: size_db * rng.random((self._n_frames, *shape), np.float32)
                    for name, shape in shapes.items()
                }
            )

    def push(self, frames: Frames) -> Iterator[Detection]:
        """Take the next frames."""
        n_before = len(self._recent[self._names[0]])
        rows = {
            name: np.concatenate([recent, getattr(frames, name)], dtype=np.float32)
            for name, recent in self._recent.items()
        }
        self._recent = {name: own[-self._n_frames :] for name, own in rows.items()}
        to_middle_s = (WINDOW_S + (self._n_frames - 1) / FRAME_RATE_HZ) / 2
        for last in range(FRAMES_PER_DECISION - 1, len(frames), FRAMES_PER_DECISION):
            if (first := n_before + last + 1 - self._n_frames) >= 0:
                window = {name: own[first : first + self._n_frames] for name, own in rows.items()}
                self.probabilities = self._classify(window)
                moment_s = max(float(frames.time_s[last]) - to_middle_s, 0)
                yield from self._follow(moment_s, float(frames.decided_s[last]))

    def interrupt(self, decided_s: float) -> list[Detection]:
        """The signal has stopped. An episode that was only being held ends when it last led."""
        held = self._start if self._start and self._start.label != self._leader else None
        found = [held.ended("", self._last_led_s, decided_s)] if held else []
        self._restart()
        return found

    def _classify(self, window: dict[str, Values]) -> dict[str, float]:
        labels = self._model.card.labels
        output = self._model.run({name: values[None] for name, values in window.items()})[0]
        check_probabilities(output, (1, len(labels)), exhaustive=True)
        return dict(zip(labels, output[0].tolist(), strict=True))

    def _follow(self, moment_s: float, decided_s: float) -> Iterator[Detection]:
        card, limits = self._model.card, self._limits
        best = max(self._reported, key=self.probabilities.__getitem__)
        confidence = self.probabilities[best]
        leader = best if confidence >= limits.probability else None
        if leader != self._leader:
            self._leader, self._leads_since_s = leader, moment_s
        has_settled = leader and round(moment_s - self._leads_since_s, 6) >= limits.settle_s
        if self._start and self._start.label != leader:
            if not has_settled and round(moment_s - self._last_led_s, 6) < limits.hold_s:
                return
            yield self._start.ended("changed", self._last_led_s, decided_s)
            self._start = None
        self._last_led_s = moment_s
        if has_settled and not self._start:
            times_s = self._leads_since_s, None, decided_s
            simulated = best in card.simulated_labels
            self._start = Detection(
                "custom.start", best, *times_s, confidence, card.name, simulated
            )
            yield self._start


def _window_length(model: Model) -> int:
    """How many frames the graph reads, as its first input says."""
    inputs = model.session.get_inputs()
    for given in inputs:
        if given.name not in INPUTS:
            raise ModelError(
                f"its input {given.name!r} is none of {', '.join(INPUTS)}: name it with "
                "`input_names` when you export"
            )
    if not inputs:
        raise ModelError(f"it has no input: it should read some of {', '.join(INPUTS)}")
    name, shape = inputs[0].name, inputs[0].shape
    is_fixed = len(shape) == 2 + len(INPUTS[name]) and isinstance(shape[1], int)
    if not (is_fixed and 0 < shape[1] <= MAX_WINDOW_FRAMES):
        wanted = ", ".join(map(str, (1, "frames", *INPUTS[name])))
        raise ModelError(
            f"its input {name!r} has the shape {shape}, and should have [{wanted}] with a fixed "
            f"number of frames, at most {MAX_WINDOW_FRAMES}"
        )
    return int(shape[1])
