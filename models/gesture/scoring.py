"""Scores a gesture model through the streaming path. docs/gestures.md defines each figure."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Final, NamedTuple

from ...drivers.span import Span
from ..datasets.names import name_key
from ..detection import Detection
from ..evaluation.classes import is_negative
from ..evaluation.figures import NO_EVENT, Evaluation, Verdict
from ..evaluation.observation import Observation, hours_by_kind
from ..evaluation.shares import Share
from .action import action_times, find_action

_SLACK_S: Final = 1.0  # between an event and a marked span


class ScoredSpan(NamedTuple):
    """One labelled action and the events that belong to it."""

    label: str  # `NO_EVENT` for what lies outside every marked span
    events: list[Detection]
    end_s: float | None
    n_watched: int  # frames during which the model was on
    n_moving: int  # those of them with motion
    start_s: float | None = None  # of a marked span

    @property
    def marked(self) -> Span:
        """As it was labelled."""
        if self.start_s is None or self.end_s is None:
            return Span(self.label)
        return Span(self.label, self.start_s, self.end_s)


def score(observations: Sequence[Observation]) -> Evaluation:
    """All figures of one model's observations."""
    scored = [span for seen in observations for span in assign_events(seen)]
    return evaluate(scored, observations[0].card.labels)


def assign_events(seen: Observation) -> list[ScoredSpan]:
    """Share out a recording's events and watched time among its spans."""
    scored, events, moving = [], list(seen.detections), seen.watched()
    n_watched, n_moving = len(moving), int(moving.sum())
    for label, start_s, end_s in (span for span in seen.spans if not span.is_whole_clip):
        slack_s = 0 if is_negative(label) else _SLACK_S
        first_s, last_s = start_s - slack_s, end_s + slack_s
        own = [e for e in events if first_s <= (e.start_s + (e.end_s or 0)) / 2 <= last_s]
        events, moving = [e for e in events if e not in own], seen.watched(first_s, last_s)
        scored.append(ScoredSpan(label, own, end_s, len(moving), int(moving.sum()), start_s))
        n_watched, n_moving = n_watched - len(moving), n_moving - int(moving.sum())
    clip = next((span.label for span in seen.spans if span.is_whole_clip), None)
    action_end_s = None
    if clip and seen.frames and (action := find_action(seen.frames.motion_db)):
        action_end_s = action_times(seen.frames.time_s, action)[1]
    rest = max(n_watched, 0), max(n_moving, 0)
    return [*scored, ScoredSpan(clip or NO_EVENT, events, action_end_s, *rest)]


def count_shares(spans: Sequence[ScoredSpan], labels: Sequence[str]) -> dict[str, Share]:
    """The shares of a model that knows `labels`, with their counts."""
    counts = Counter[str]()
    for truth, found, _ in _judged(spans, labels):
        counts["events"] += len(found)
        if truth in labels:
            counts.update(gestures=1, hits=truth in found, exact=found == [truth])
        elif truth != NO_EVENT:
            counts.update(others=1, fired=bool(found))
    shares = {
        "recall": ("hits", "gestures"),
        "precision": ("hits", "events" if counts["gestures"] else ""),
        "exactly_right": ("exact", "gestures"),
        "other_clips_firing": ("fired", "others"),
    }
    return {key: Share(int(counts[a]), counts[b]) for key, (a, b) in shares.items() if counts[b]}


def evaluate(spans: Sequence[ScoredSpan], labels: Sequence[str]) -> Evaluation:
    """The figures of a model that knows `labels`."""
    result, delays_s = Evaluation(), []
    result.add_estimates(count_shares(spans, labels))
    for truth, found, span in _judged(spans, labels):
        if found or truth != NO_EVENT:
            result.confusion.update((truth, label) for label in found or [NO_EVENT])
            expected = truth if truth in labels else NO_EVENT
            result.verdicts.append(Verdict(span.marked, expected, tuple(found or [NO_EVENT])))
        if truth not in labels:
            result.add_false_events(len(found), *hours_by_kind(span.n_watched, span.n_moving))
        elif truth in found and span.end_s is not None:
            delays_s.append(span.events[found.index(truth)].decided_s - span.end_s)
    if delays_s:
        result.figures["median_delay_s"] = median(delays_s)
    return result


def _judged(
    spans: Sequence[ScoredSpan], labels: Sequence[str]
) -> Iterator[tuple[str, list[str], ScoredSpan]]:
    """Each span with its label as the model spells it, and the labels of its events."""
    known = {name_key(label): label for label in labels}
    for span in spans:
        yield known.get(name_key(span.label), span.label), [e.label for e in span.events], span
