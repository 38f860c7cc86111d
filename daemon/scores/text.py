"""Scores as lines of text."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from ...models.evaluation.control import RANDOM_SPLIT, Control
from ...models.evaluation.figures import NO_EVENT, Evaluation
from ...models.evaluation.groups import Group
from ..playback.blind_spots import WORTH_SAYING_S, describe_damage
from ..process.text import plain

_MOST_CONFUSIONS: Final = 8


def describe_group(group: Group, setting: str | None) -> list[str]:
    """A heading, the figures, and what could not be watched."""
    notes = [f"{group.n_files} files"]
    notes += [f"setting {setting}"] if setting else []
    notes += [f"{len(group.seen)} in the training set"] if group.seen else []
    notes += [f"{group.n_simulated} simulated"] if group.n_simulated else []
    blind_spots = [
        f"could not watch for {seconds:.1f} s of {group.duration_s:.1f}: {cause}"
        for cause, seconds in group.unwatched_s.items()
        if seconds >= WORTH_SAYING_S or seconds == group.duration_s
    ]
    blind_spots += describe_damage(group.damaged_s, group.duration_s, "the files")
    heading = f"{plain(group.name)} ({', '.join(notes)})"
    return [heading, *describe_evaluation(group.evaluation), *(f"  {it}" for it in blind_spots)]


def describe_evaluation(evaluation: Evaluation) -> list[str]:
    """The figures and the commonest mistakes."""
    rows = []
    for key, value in evaluation.figures.items():
        text = f"{value:.2f} s" if key.endswith("_s") else f"{value:.1%}"
        name = key.removesuffix("_s").replace("_", " ")
        rows.append((name, str(evaluation.estimates.get(key, text))))
    rows += [(f"false events, {kind}", str(rate)) for kind, rate in evaluation.false_rates.items()]
    expected = {it.expected for it in evaluation.verdicts} - {NO_EVENT}
    mistakes = Counter(
        {
            (truth, found): count
            for (truth, found), count in evaluation.confusion.items()
            if truth != found and (found != NO_EVENT or truth in expected)
        }
    )
    for (truth, found), count in mistakes.most_common(_MOST_CONFUSIONS):
        if found == NO_EVENT:
            rows.append(("missed", f"{truth}: {count}"))
        else:
            rows.append(("confused", f"{truth} taken for {found}: {count}"))
    return _table(rows)


def describe_classes(evaluation: Evaluation) -> list[str]:
    """Each class's recall and precision."""
    names = ("recall", "precision")
    rows = [
        (label, *(str(shares.get(name, "-")) for name in names))
        for label, shares in evaluation.by_class().items()
    ]
    return ["each class", *_table([("", *names), *rows])] if rows else []


def describe_control(control: Control) -> list[str]:
    """What the static channel gives away, and what follows from it."""
    rows = [
        (
            "random split" if split == RANDOM_SPLIT else f"another {split}",
            str(share),
            "LEAKS" if control.leaks(split) else "",
        )
        for split, share in control.right.items()
    ]
    lines = [
        f"static-channel control: labels told without motion, where chance is {control.chance:.1%}"
    ]
    lines += _table(rows)
    if any(map(control.leaks, control.right)):
        lines.append(
            "  Where it leaks, a model can score well without sensing motion. Hold out what does "
            "not leak,\n  and record the labels in shuffled order."
        )
    return lines


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(len(plain(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return [f"  {'  '.join(map(str.ljust, map(plain, row), widths))}".rstrip() for row in rows]
