"""Scores motion through the streaming path. docs/motion.md defines each figure."""

from collections.abc import Sequence
from statistics import fmean, median
from typing import Final

from ..evaluation.figures import Evaluation
from ..evaluation.observation import Observation, hours_by_kind
from ..gait.activities import activity_of
from .detector import MOTION

_STILL: Final = "still"


def score(observations: Sequence[Observation]) -> Evaluation:
    """The figures. A label that means stillness is a time without motion; any other has some."""
    result, found, delays_s = Evaluation(), [], []
    still_s = false_s = 0.0
    for seen in observations:
        starts = [it for it in seen.detections if it.topic == "motion.start"]
        episodes = [
            (it.start_s, it.end_s or 0) for it in seen.detections if it.topic == "motion.end"
        ]
        for label, start_s, end_s in seen.spans:
            moving_s = sum(max(min(end_s, b) - max(start_s, a), 0) for a, b in episodes)
            begun = [it for it in starts if start_s <= it.decided_s <= end_s]
            truth = _STILL if activity_of(label) == _STILL else MOTION
            result.confusion[truth, MOTION if moving_s else _STILL] += 1
            if truth == MOTION:
                found.append(moving_s > 0)
                delays_s += [it.decided_s - start_s for it in begun[:1] if start_s > 0]
            else:
                kind, hours = hours_by_kind(len(seen.watched(start_s, end_s)), 0)
                result.add_false_events(len(begun), kind, hours)
                still_s, false_s = still_s + 3600 * hours, false_s + moving_s
    result.figures |= {"recall": fmean(found)} if found else {}
    result.figures |= {"still_time_called_motion": min(false_s / still_s, 1)} if still_s else {}
    result.figures |= {"median_delay_s": median(delays_s)} if delays_s else {}
    return result
