"""Scores a gesture model through the streaming path. docs/gestures.md defines each figure."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median
from typing import Final, NamedTuple

import numpy as np

from ...drivers.files import read_packets
from ..bundle import Bundle
from ..detection import Detection
from ..evaluation import Evaluation
from ..frontend import FRAME_RATE_HZ, Frames
from ..labels import Recording
from ..rates import FalseRate
from ..sensor import OFF_BELOW, Sensor
from .action import action_times, find_action
from .features import GestureFeatures

NO_GESTURE: Final = "(none)"
NEGATIVE_LABELS: Final = ("still", "other", "none")
_SLACK_S: Final = 1.0  # between an event and a marked span


def is_negative(label: str) -> bool:
    """Whether a label says that there is no gesture."""
    return label.casefold() in NEGATIVE_LABELS


class Trial(NamedTuple):
    """One labelled action and the events that belong to it."""

    label: str  # `NO_GESTURE` for what lies outside every marked span
    events: list[Detection]
    end_s: float | None
    quiet_s: float  # time during which the model was on, with the gate closed
    moving_s: float


def observe(bundle: Bundle, recording: Recording) -> list[Trial]:
    """Replay a recording, telling the model nothing of its labels."""
    sensor, parts = Sensor([bundle]), list[Frames]()
    sensor.on_frames = parts.append
    events = [found for block in read_packets(recording.path) for found in sensor.push(block)]
    events += sensor.interrupt("stream_ended")
    if sensor.failure:
        raise sensor.failure
    return judge(recording, Frames.join(parts) if parts else None, events, bundle.card.min_rate_hz)


def judge(
    recording: Recording, frames: Frames | None, events: list[Detection], min_rate_hz: float
) -> list[Trial]:
    """Share out a recording's events and time among its marks."""
    if frames is None:
        return [Trial(mark.label, [], None, 0, 0) for mark in recording.marks]
    free = frames.rate_hz >= OFF_BELOW * min_rate_hz
    trials = []
    spans = [mark for mark in recording.marks if mark.start_s is not None]
    whole = [mark.label for mark in recording.marks if mark.start_s is None]

    def trial(label: str, end_s: float | None, first_s: float, last_s: float) -> Trial:
        nonlocal events
        own = [e for e in events if first_s <= (e.start_s + (e.end_s or 0)) / 2 <= last_s]
        events = [event for event in events if event not in own]
        during = free & (frames.time_s >= first_s) & (frames.time_s <= last_s)
        free[during] = False
        moving_s = float((during & frames.moving).sum() / FRAME_RATE_HZ)
        return Trial(label, own, end_s, float(during.sum() / FRAME_RATE_HZ) - moving_s, moving_s)

    for label, start_s, end_s in spans:
        assert start_s is not None and end_s is not None  # noqa: PT018
        slack_s = 0 if is_negative(label) else _SLACK_S
        trials.append(trial(label, end_s, start_s - slack_s, end_s + slack_s))
    action = find_action(GestureFeatures().push(frames)) if whole else None
    end_s = action_times(frames.time_s, action)[1] if action else None
    return [*trials, trial(whole[0] if whole else NO_GESTURE, end_s, -np.inf, np.inf)]


def evaluate(trials: Iterable[Trial], labels: Sequence[str]) -> Evaluation:
    """The figures of a model that knows `labels`."""
    known = {label.casefold(): label for label in labels}
    result, counts = Evaluation(), Counter[str]()
    delays_s, hours = [], {"quiet": 0.0, "moving": 0.0}
    for trial in trials:
        found = [event.label for event in trial.events]
        truth = known.get(trial.label.casefold(), trial.label)
        if found or truth != NO_GESTURE:
            result.confusion.update((truth, label) for label in found or [NO_GESTURE])
        counts["events"] += len(found)
        if truth in labels:
            counts.update(gestures=1, hits=truth in found, exact=found == [truth])
            if truth in found and trial.end_s is not None:
                delays_s.append(trial.events[found.index(truth)].decided_s - trial.end_s)
            continue
        # An event needs motion, so it counts as quiet if its recording is mostly at rest.
        kind = "quiet" if trial.moving_s < 0.2 * (trial.quiet_s + trial.moving_s) else "moving"
        hours[kind] += (trial.quiet_s + trial.moving_s) / 3600
        counts.update({kind: len(found)})
        counts.update(others=truth != NO_GESTURE, fired=truth != NO_GESTURE and bool(found))

    shares = {
        "recall": ("hits", "gestures"),
        "precision": ("hits", "events" if counts["gestures"] else ""),
        "exactly_right": ("exact", "gestures"),
        "other_clips_firing": ("fired", "others"),
    }
    result.figures = {k: counts[a] / counts[b] for k, (a, b) in shares.items() if counts[b]}
    if delays_s:
        result.figures["median_delay_s"] = median(delays_s)
    result.false_rates = {kind: FalseRate(counts[kind], h) for kind, h in hours.items() if h}
    return result
