"""How well the model behind a track's freezes was measured to do, on a link like the track's."""

from operator import attrgetter
from typing import Final, NamedTuple

from ...models.store.card import Measurement
from .track import Track

_RATE_SLACK: Final = 1.15  # a link of nominally 100 packets a second gives some fewer


class Accuracy(NamedTuple):
    """A gait model in one setting."""

    model: str
    measured: Measurement | None


def accuracies(track: Track) -> list[Accuracy]:
    """One for each model and setting: at the fastest measured rate that the link reached."""
    signal_s = track.signal.total_s
    rate_hz = sum(it.n_packets for it in track.captures) / signal_s if signal_s else 0
    found: dict[Accuracy, None] = {}
    for capture in track.captures:
        for model in capture.models:
            if model.task == "gait" and capture.watched("gait"):
                by_rate = sorted(model.measurements, key=attrgetter("rate_hz"))
                reached = [it for it in by_rate if it.rate_hz <= rate_hz * _RATE_SLACK]
                found[Accuracy(model.name, next(iter(reached[-1:] or by_rate), None))] = None
    return list(found)
