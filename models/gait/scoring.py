"""Scores a gait model through the streaming path. docs/gait.md defines each figure."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median
from typing import Final, Self

from ...drivers.span import Span
from ..datasets.spans import join_overlaps
from ..detection import Detection
from ..evaluation.figures import Evaluation
from ..evaluation.observation import Observation, hours_by_kind
from ..evaluation.shares import MeanShare, Share
from ..frontend.frames import FRAME_RATE_HZ
from .activities import ACTIVITIES, activity_of, named_activity

_LONG_FREEZE_S: Final = 3.0
_AFTER_STOP_S: Final = 1.0  # a freeze that begins this long after a stop is still the stop's doing


@dataclass(frozen=True)
class Outcome:
    """What a model found in one recording, and what was there."""

    person: str
    spans: Sequence[Span]  # a clip is one span
    detections: Sequence[Detection]
    duration_s: float
    n_watched: int = 0  # frames during which the model was on
    n_moving: int = 0  # those of them with motion
    unwatched_s: float = 0.0  # outside marked freezes, where it is neither right nor wrong

    @classmethod
    def of(cls, seen: Observation) -> Self:
        """The outcome of an observation."""
        moving = seen.watched()
        outcome = cls(
            seen.person, seen.spans, seen.detections, seen.duration_s, len(moving), moving.sum()
        )
        marked = outcome.marked("fog")
        n_free = len(moving) - sum(len(seen.watched(it.start_s, it.end_s)) for it in marked)
        unwatched_s = seen.duration_s - _length_s(marked) - n_free / FRAME_RATE_HZ
        return replace(outcome, unwatched_s=max(unwatched_s, 0))

    def marked(self, activity: str) -> list[Span]:
        """The labelled spans of one activity, cut to the recording. No moment is in two."""
        return join_overlaps(
            Span(activity, max(span.start_s, 0), min(span.end_s, self.duration_s))
            for span in self.spans
            if activity_of(span.label) == activity and span.start_s < self.duration_s
        )

    def freezes(self) -> list[tuple[Span, float]]:
        """The detected freezes, each with the time at which its start was announced."""
        starts = [d.decided_s for d in self.detections if d.topic == "fog.start"]
        ends = [d for d in self.detections if d.topic == "fog.end"]
        return [
            (Span("fog", end.start_s, end.end_s or self.duration_s), announced_s)
            for end, announced_s in zip(ends, starts, strict=True)
        ]

    def false_starts(self) -> int:
        """Detected freezes that touch no marked one."""
        marked = self.marked("fog")
        return sum(not _overlap_s([found], marked) for found, _ in self.freezes())

    def activity_seconds(self, start_s: float, end_s: float) -> Counter[str]:
        """How long each activity was reported within a span."""
        changes = [d for d in self.detections if d.topic == "activity"]
        ends_s = [*(change.start_s for change in changes[1:]), self.duration_s]
        seconds: defaultdict[str, float] = defaultdict(float)
        for change, until_s in zip(changes, ends_s, strict=False):
            seconds[change.label] += Span("", change.start_s, until_s).overlap_s(start_s, end_s)
        return +Counter(seconds)

    def verdict(self, start_s: float, end_s: float, among: Sequence[str]) -> str:
        """Which of some activities was reported longest within a span; `still` if none was."""
        longest_first = self.activity_seconds(start_s, end_s).most_common()
        return next((label for label, _ in longest_first if label in among), "still")


def class_of(label: str, _classes: Sequence[str]) -> str | None:
    """The activity that a label names."""
    return named_activity(label)


def score(observations: Sequence[Observation]) -> Evaluation:
    """All figures of some observations."""
    return evaluate(map(Outcome.of, observations))


def evaluate(outcomes: Iterable[Outcome]) -> Evaluation:
    """All figures. A recording in which the model was never on counts for nothing."""
    heard = [outcome for outcome in outcomes if outcome.n_watched]
    result = _score_freezes(heard)
    for outcome in heard:
        for span in outcome.spans:
            truth = activity_of(span.label)
            # A clip has stillness around its action, so only the movements compete for it.
            among = ACTIVITIES if not span.is_whole_clip or truth == "still" else ACTIVITIES[1:]
            result.add_verdict(span, truth, outcome.verdict(span.start_s, span.end_s, among))
    if right := [it.expected in it.found for it in result.verdicts]:
        result.add_estimates({"activity_accuracy": Share.of(right)})
    for outcome in heard:
        result.add_false_events(
            outcome.false_starts(), *hours_by_kind(outcome.n_watched, outcome.n_moving)
        )
    return result


def freeze_scores(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """The figures for freezing. One that the labels leave undefined is left out."""
    return _score_freezes(outcomes).figures


def _score_freezes(outcomes: Sequence[Outcome]) -> Evaluation:
    seconds: defaultdict[str, Counter[str]] = defaultdict(Counter)
    delays_s: list[float] = []
    recalled: list[bool] = []
    long_recalled: defaultdict[str, list[bool]] = defaultdict(list)  # by person
    stops: list[bool] = []
    for outcome in outcomes:
        marked, freezes = outcome.marked("fog"), outcome.freezes()
        found = [span for span, _ in freezes]
        hit_s = _overlap_s(marked, found)
        seconds[outcome.person].update(
            {"all": outcome.duration_s - outcome.unwatched_s, "marked": _length_s(marked)}
            | {"found": _length_s(found), "hit": hit_s}
        )
        for span in marked:
            announced_s = [at_s for freeze, at_s in freezes if _overlap_s([freeze], [span])]
            recalled.append(bool(announced_s))
            if span.end_s - span.start_s >= _LONG_FREEZE_S:
                long_recalled[outcome.person].append(bool(announced_s))
            # A freeze that was open before the onset was not detected with any delay.
            delays_s += [at_s - span.start_s for at_s in announced_s[:1] if at_s >= span.start_s]
        for stop in outcome.marked("stop"):
            after = stop._replace(end_s=stop.end_s + _AFTER_STOP_S)
            stops.append(bool(_overlap_s([after], found)) and not _overlap_s([after], marked))

    people = list(seconds.values())
    frozen = [s for s in people if s["marked"]]
    free = [s for s in people if s["all"] - s["marked"] > 0.1]
    by_person = {
        "sensitivity": [s["hit"] / s["marked"] for s in frozen],
        "specificity": [
            max(1 - (s["found"] - s["hit"]) / (s["all"] - s["marked"]), 0) for s in free
        ],
        "long_episode_recall": [fmean(own) for own in long_recalled.values()],
        "time_frozen_error": [abs(s["found"] - s["marked"]) / s["all"] for s in people if s["all"]],
    }
    counted = {"episode_recall": recalled, "stops_called_freeze": stops}
    result = Evaluation()
    result.add_estimates({name: MeanShare(own) for name, own in by_person.items() if own})
    result.add_estimates({name: Share.of(own) for name, own in counted.items() if own})
    result.figures |= {"median_delay_s": median(delays_s)} if delays_s else {}
    return result


def _length_s(spans: Iterable[Span]) -> float:
    return sum(span.end_s - span.start_s for span in spans)


def _overlap_s(some: Iterable[Span], others: Sequence[Span]) -> float:
    return sum(one.overlap_s(other.start_s, other.end_s) for one in some for other in others)
