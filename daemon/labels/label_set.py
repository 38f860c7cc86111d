"""The labelled recordings of one command, and how their labels are understood."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Final

from ...drivers.errors import CsidError
from ...models.datasets.label_map import new_names, relabelled
from ...models.datasets.labels import read_recordings
from ...models.datasets.survey import Survey
from ...models.evaluation.classes import is_negative
from ...models.evaluation.figures import NO_EVENT
from ...models.gait.activities import may_be_freeze
from ...models.tasks import FREEZE, TASKS
from ..process.text import plain
from .clock_times import ClockTimes

_MIN_FREEZE_S: Final = 0.5  # two decisions
_MOST_NAMED: Final = 6


class LabelSet:
    """Recordings with their labels, after the rules of `--map`."""

    def __init__(self, folders: Iterable[Path], rules: Sequence[str] = ()) -> None:
        self._as_written = read_recordings(folders, ClockTimes())
        written = sorted({span.label for it in self._as_written for span in it.spans})
        self._names = new_names(written, rules)
        self.recordings = [relabelled(it, self._names) for it in self._as_written]
        self.labels = sorted(set(self._names.values()))

    def check(self, task: str, classes: Sequence[str]) -> None:
        """Refuse labels that would make a model of these classes, or its score, mean nothing."""
        meanings = self._meanings(task, classes)
        unknown = [label for label, meaning in meanings.items() if meaning is None]
        if mapped := [new for old, new in self._names.items() if new != old and new in unknown]:
            raise CsidError(
                f"--map gives {mapped[0]!r}, which the model does not know: it has "
                f"{_some([it for it in classes if not is_negative(it)], len(classes))}; "
                "and other for all else"
            )
        if FREEZE in classes:
            self._check_freezes(meanings)
        if unknown and set(meanings.values()) <= {None, NO_EVENT}:
            raise CsidError(
                f"no label is one of the model's: there are {_some(unknown)}, and it knows "
                f"{_some(classes)}; use --map OLD=NEW, or --map '*=other' to count false events"
            )

    def _check_freezes(self, meanings: dict[str, str | None]) -> None:
        if doubtful := [label for label in meanings if may_be_freeze(label)]:
            raise CsidError(
                f"csid cannot tell whether {_some(doubtful)} is a freeze: say so with "
                f"--map '{doubtful[0]}=fog', or else =other"
            )
        spans = [(it, span) for it in self.recordings for span in it.spans]
        lengths_s = [it.end_s - it.start_s for _, it in spans if meanings[it.label] == FREEZE]
        if lengths_s and max(lengths_s) < _MIN_FREEZE_S:
            raise CsidError(
                f"no freeze is usable: the longest lasts {max(lengths_s):.2g} s, and "
                f"{_MIN_FREEZE_S:g} s is the least; give start_s and end_s in seconds"
            )
        marks = {it.label for own, it in spans if not (it.is_whole_clip or own.simulated)}
        if not lengths_s and (unknown := sorted(it for it in marks if meanings[it] is None)):
            raise CsidError(
                f"no freeze is marked, and csid does not know {_some(unknown)}: say what is meant, "
                f"as in --map '{unknown[0]}=fog', or --map '{unknown[0]}=other'"
            )

    def describe(
        self, surveys: Sequence[Survey], class_of: Callable[[str], str | None]
    ) -> list[str]:
        """A table of each label as written: how much it marks, and what it is taken as."""
        counts, seconds = Counter[str](), defaultdict[str, float](float)
        for recording, survey in zip(self._as_written, surveys, strict=True):
            for span in recording.spans:
                counts[span.label] += 1
                seconds[span.label] += survey.length_s(span)
        rows = [("label", "count", "seconds", "taken as")]
        for label, name in self._names.items():
            meaning = class_of(name) or "other: the model has no such class"
            meaning = "other" if meaning == NO_EVENT else meaning
            rows.append((plain(label), f"{counts[label]}", f"{seconds[label]:.1f}", meaning))
        width = max(len(row[0]) for row in rows)
        lines = [f"{a:{width}}  {b:>6}  {c:>9}  {plain(d)}" for a, b, c, d in rows]
        if n_joined := counts.total() - sum(len(it.spans) for it in self.recordings):
            lines.append(f"rows joined to another of their label, which they overlap: {n_joined}")
        if unread := sorted({name for it in self.recordings for name in it.unread_columns}):
            lines.append(f"columns that are not read: {', '.join(unread)}")
        return lines

    def _meanings(self, task: str, classes: Sequence[str]) -> dict[str, str | None]:
        return {label: TASKS[task].code.class_of(label, classes) for label in self.labels}


def _some(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more
