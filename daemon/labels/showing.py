"""Reads labelled recordings through, and shows how their labels are understood."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import click
from rich.console import Console
from rich.progress import track

from ...models.datasets.survey import Survey, survey
from ...models.tasks import TASKS
from .label_set import LabelSet

_Item = TypeVar("_Item")


def with_progress(items: Sequence[_Item], doing: str) -> Iterable[_Item]:
    """The items, with a progress bar if standard error is a terminal."""
    console = Console(stderr=True)
    return track(items, doing, console=console, transient=True, disable=not console.is_terminal)


def survey_and_show(
    labelled: LabelSet, task: str, classes: Sequence[str], sender: int | None = None
) -> list[Survey]:
    """The surveys of the recordings. The table of their labels goes to standard error."""
    surveys = [survey(it, sender) for it in with_progress(labelled.recordings, "reading")]
    if surveys:
        class_of = TASKS[task].code.class_of
        lines = labelled.describe(surveys, lambda label: class_of(label, classes))
        click.echo("\n".join(lines), err=True)
    return surveys
