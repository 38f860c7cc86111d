"""Scores a user's own model through the streaming path. docs/research.md defines each figure."""

from collections import defaultdict
from collections.abc import Sequence

from ..evaluation.classes import named_class
from ..evaluation.figures import NO_EVENT, Evaluation
from ..evaluation.observation import Observation, hours_by_kind
from ..evaluation.shares import Share


def score(observations: Sequence[Observation]) -> Evaluation:
    """The figures. A span gets the label that was reported longest within it."""
    result = Evaluation()
    for seen in observations:
        episodes = [it for it in seen.detections if it.topic == "custom.end"]
        for span in seen.spans:
            seconds: defaultdict[str, float] = defaultdict(float)
            for it in episodes:
                if shared_s := span.overlap_s(it.start_s, it.end_s or 0):
                    seconds[it.label] += shared_s
            expected = named_class(span.label, seen.card.labels) or NO_EVENT
            moving = seen.watched(span.start_s, span.end_s)
            if expected == NO_EVENT and not len(moving):
                continue  # no data is no proof that nothing was found
            result.add_verdict(
                span, expected, max(seconds, key=seconds.__getitem__, default=NO_EVENT)
            )
            if expected == NO_EVENT:
                n_begun = sum(span.start_s <= it.start_s < span.end_s for it in episodes)
                result.add_false_events(n_begun, *hours_by_kind(len(moving), int(moving.sum())))
    if right := [it.expected in it.found for it in result.verdicts]:
        result.add_estimates({"accuracy": Share.of(right)})
    return result
