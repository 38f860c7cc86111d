"""Gives the scores of `csid eval` and of a cross-validation, in the forms that were asked for."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from ...drivers.outputs import check_output, write_output
from ...models.evaluation.control import static_channel_control
from ...models.evaluation.groups import Replayed, score_groups
from ..report.plot_file import check_plot_path
from .confusion import draw_confusion
from .objects import control_object, group_object
from .text import describe_classes, describe_control, describe_group
from .verdicts import VERDICTS_TABLE, verdicts_csv


class ScoreOutput(NamedTuple):
    """Where scores go."""

    as_json: bool
    table: Path | None
    plot: Path | None

    def check(self, inputs: Sequence[Path]) -> None:
        """Refuse, before the work is done, what could not be written."""
        if self.plot:
            check_plot_path(self.plot, inputs)
        if self.table:
            check_output(self.table, VERDICTS_TABLE, inputs)

    def give(self, replayed: Sequence[Replayed], by: str | None, setting: str | None) -> None:
        """Print the figures, and write the files."""
        *parts, everything = score_groups(replayed, by)
        control = static_channel_control([it.survey for it in replayed])
        if everything.seen:
            click.echo(
                f"csid: {len(everything.seen)} of {everything.n_files} files were in this model's "
                f"training set, such as {everything.seen[0]}: the figures flatter it",
                err=True,
            )
        if self.as_json:
            objects = [group_object(it) | {"setting": setting} for it in (*parts, everything)]
            objects[-1]["static_channel_control"] = control and control_object(control)
            lines = [json.dumps(it, ensure_ascii=False) for it in objects]
        else:
            lines = [line for it in (*parts, everything) for line in describe_group(it, setting)]
            lines += describe_classes(everything.evaluation)
            lines += describe_control(control) if control else []
        click.echo("\n".join(lines))
        if self.table:
            write_output(self.table, VERDICTS_TABLE, verdicts_csv(replayed))
        if self.plot:
            simulated = ", with simulated recordings" if everything.n_simulated else ""
            name = replayed[0].observation.card.name
            draw_confusion(everything.evaluation, name + simulated, self.plot)
