"""Scores motion through the streaming path. docs/motion.md defines each figure."""

from collections.abc import Sequence
from statistics import median
from typing import Final

from ...drivers.span import Span
from ..datasets.spans import join_overlaps
from ..evaluation.figures import Evaluation
from ..evaluation.observation import Observation, hours_by_kind
from ..evaluation.shares import Share
from ..gait.activities import activity_of
from .detector import MOTION

_STILL: Final = "still"


def class_of(label: str, _classes: Sequence[str] = ()) -> str:
    """A label that means stillness is a time without motion; any other has some."""
    return _STILL if activity_of(label) == _STILL else MOTION


def score(observations: Sequence[Observation]) -> Evaluation:
    """The figures."""
    result, found, delays_s = Evaluation(), [], []
    still_s = false_s = 0.0
    for seen in observations:
        starts_s = [it.decided_s for it in seen.detections if it.topic == "motion.start"]
        episodes = [
            Span(MOTION, it.start_s, it.end_s or 0)
            for it in seen.detections
            if it.topic == "motion.end"
        ]
        stills = [it._replace(label=_STILL) for it in seen.spans if class_of(it.label) == _STILL]
        for span in seen.spans:
            _, start_s, end_s = span
            if class_of(span.label) == _STILL and not len(seen.watched(start_s, end_s)):
                continue  # no data is no proof of stillness
            moves = any(it.overlap_s(start_s, end_s) for it in episodes)
            result.add_verdict(span, class_of(span.label), MOTION if moves else _STILL)
            if class_of(span.label) == MOTION:
                found.append(moves)
                begun_s = [it for it in starts_s if start_s <= it <= end_s]
                delays_s += [it - start_s for it in begun_s[:1] if start_s > 0]
        for _, start_s, end_s in join_overlaps(stills):
            kind, hours = hours_by_kind(len(seen.watched(start_s, end_s)), 0)
            result.add_false_events(sum(start_s <= it <= end_s for it in starts_s), kind, hours)
            still_s += 3600 * hours
            false_s += sum(it.overlap_s(start_s, end_s) for it in episodes)
    result.add_estimates({"recall": Share.of(found)} if found else {})
    result.figures |= {"still_time_called_motion": min(false_s / still_s, 1)} if still_s else {}
    result.figures |= {"median_delay_s": median(delays_s)} if delays_s else {}
    return result
