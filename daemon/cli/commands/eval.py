"""`csid eval`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ....models.tasks import FreezeSetting
from . import options

if TYPE_CHECKING:
    from ....models.evaluation.groups import Group

_PATH = click.Path(path_type=Path)


@click.command("eval")
@click.argument("name", metavar="MODEL", type=_PATH)
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=_PATH)
@click.option(
    "--by",
    type=click.Choice(["person", "setup"], case_sensitive=False),
    help="Group the figures.  [default: by person, else by setup, if there are several]",
)
@click.option("--plot", metavar="F.png", type=_PATH, help="Draw the confusion matrix.")
@options.freezes
@options.as_json
def command(
    *,
    name: Path,
    folders: tuple[Path, ...],
    by: str | None,
    plot: Path | None,
    freezes: FreezeSetting | None,
    as_json: bool,
) -> None:
    """Score a model on labelled recordings, through the streaming path.

    MODEL is a model folder, or a task such as `gesture` for its default model. DIR has a folder
    of recordings for each label, or a labels.csv.
    """
    from rich.console import Console
    from rich.progress import track

    from ....models.datasets.labels import read_recordings
    from ....models.evaluation.groups import score_groups
    from ....models.store.folders import find_model
    from ...playback.blind_spots import WORTH_SAYING_S
    from ...report.plot_file import check_plot_path
    from ..scores import describe_evaluation, draw_confusion

    model, recordings = find_model(name).in_setting(freezes or "watch"), read_recordings(folders)
    if plot:
        check_plot_path(plot, [recording.path for recording in recordings])
    progress = track(recordings, "scoring", console=Console(stderr=True), transient=True)
    groups = score_groups(model, progress, by)
    everything = groups[-1]
    if everything.seen:
        click.echo(
            f"csid: {len(everything.seen)} of {everything.n_files} files were in this model's "
            f"training set, such as {everything.seen[0]}: the figures flatter it",
            err=True,
        )
    for group in groups:
        if as_json:
            click.echo(
                json.dumps(_as_object(group) | {"setting": model.setting}, ensure_ascii=False)
            )
            continue
        notes = [f"{group.n_files} files"]
        notes += [f"setting {model.setting}"] if model.setting else []
        notes += [f"{len(group.seen)} in the training set"] if group.seen else []
        notes += [f"{group.n_simulated} simulated"] if group.n_simulated else []
        click.echo(f"{group.name} ({', '.join(notes)})\n{describe_evaluation(group.evaluation)}")
        for cause, seconds in group.unwatched_s.items():
            if seconds >= WORTH_SAYING_S or seconds == group.duration_s:
                click.echo(
                    f"  could not watch for {seconds:.1f} s of {group.duration_s:.1f}: {cause}"
                )
    if plot:
        simulated = ", with simulated recordings" if everything.n_simulated else ""
        draw_confusion(everything.evaluation, model.card.name + simulated, plot)


def _as_object(group: "Group") -> dict[str, object]:
    evaluation = group.evaluation
    return {
        "group": group.name,
        "files": group.n_files,
        "simulated_files": group.n_simulated,
        "in_training_set": list(map(str, group.seen)),
        "duration_s": round(group.duration_s, 3),
        "unwatched_s": {cause: round(it, 3) for cause, it in group.unwatched_s.items()},
        **evaluation.figures,
        "false_events": {
            kind: {**rate._asdict(), "per_hour": rate.per_hour, "upper_bound": rate.upper_bound}
            for kind, rate in evaluation.false_rates.items()
        },
        "confusion": [
            {"labelled": truth, "found": found, "count": count}
            for (truth, found), count in sorted(evaluation.confusion.items())
        ],
    }
