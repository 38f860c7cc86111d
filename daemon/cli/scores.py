"""Shows an evaluation to people: as lines of text, and as a picture."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Final

from ...drivers.errors import CsidError
from ...models.evaluation.figures import Evaluation
from ...models.evaluation.shares import Share
from ...models.gesture.scoring import NO_GESTURE
from ..process.extras import needs_extra
from ..report.plot_file import save_plot

_MOST_CONFUSIONS: Final = 8


def describe_evaluation(evaluation: Evaluation, shares: Mapping[str, Share] | None = None) -> str:
    """The figures and the commonest mistakes, one a line. `shares` has the counts of some."""
    rows = [
        (key.removesuffix("_s"), f"{value:.2f} s" if key.endswith("_s") else f"{value:.1%}")
        for key, value in evaluation.figures.items()
    ]
    rows = [(key, str((shares or {}).get(key, text))) for key, text in rows]
    rows += [(f"false events, {kind}", str(rate)) for kind, rate in evaluation.false_rates.items()]
    known = {found for _, found in evaluation.confusion}
    mistakes = Counter(
        {
            (truth, found): count
            for (truth, found), count in evaluation.confusion.items()
            if truth != found and (found != NO_GESTURE or truth in known)
        }
    )
    for (truth, found), count in mistakes.most_common(_MOST_CONFUSIONS):
        if found == NO_GESTURE:
            rows.append(("missed", f"{truth}: {count}"))
        else:
            rows.append(("confused", f"{truth} taken for {found}: {count}"))
    width = max((len(name) for name, _ in rows), default=0)
    return "\n".join(f"  {name.replace('_', ' '):{width}}  {value}" for name, value in rows)


def draw_confusion(evaluation: Evaluation, title: str, out: Path) -> None:
    """Write the confusion matrix as a picture, shaded by each row's shares."""
    import numpy as np

    with needs_extra("view"):
        from matplotlib.figure import Figure

    found = sorted({found for _, found in evaluation.confusion}, key=lambda s: (s == NO_GESTURE, s))
    truths = sorted(
        {truth for truth, _ in evaluation.confusion},
        key=lambda s: (s == NO_GESTURE or s not in found, s),
    )
    counts = np.array([[evaluation.confusion[row, column] for column in found] for row in truths])
    if not counts.size:
        raise CsidError("there is nothing to draw: no recording has a label that can be scored")
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure = Figure((3.5 + 0.45 * len(found), 2.4 + 0.36 * len(truths)), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in zip(*np.nonzero(counts), strict=True):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    axes.set_xticks(range(len(found)), found, rotation=40, ha="right", parse_math=False)
    axes.set_yticks(range(len(truths)), truths, parse_math=False)
    axes.set(xlabel="found", ylabel="labelled")
    axes.set_title(title, parse_math=False)
    save_plot(figure, out)
