"""The confusion matrix as a picture."""

from pathlib import Path

import numpy as np

from ...drivers.errors import CsidError
from ...models.evaluation.figures import NO_EVENT, Evaluation
from ..process.extras import needs_extra
from ..report.plot_file import save_plot


def draw_confusion(evaluation: Evaluation, title: str, out: Path) -> None:
    """Write the confusion matrix as a picture, shaded by each row's shares."""
    with needs_extra("view"):
        from matplotlib.figure import Figure

    found = sorted({found for _, found in evaluation.confusion}, key=lambda s: (s == NO_EVENT, s))
    truths = sorted(
        {truth for truth, _ in evaluation.confusion},
        key=lambda s: (s == NO_EVENT or s not in found, s),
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
