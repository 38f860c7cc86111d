"""`csid eval`."""

from pathlib import Path

import click

from ....models.tasks import FreezeSetting
from . import learning_options as learning
from . import options


@click.command("eval")
@click.argument("name", metavar="MODEL", type=learning.PATH)
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=learning.PATH)
@click.option(
    "--by",
    type=learning.GROUPS,
    help="Group the figures.  [default: by person, else by setup, if there are several]",
)
@learning.label_map
@learning.verdicts
@learning.plot
@options.freezes
@options.as_json
def command(
    *,
    name: Path,
    folders: tuple[Path, ...],
    by: str | None,
    rules: tuple[str, ...],
    table: Path | None,
    plot: Path | None,
    freezes: FreezeSetting | None,
    as_json: bool,
) -> None:
    """Score a model on labelled recordings, through the streaming path.

    MODEL is a model folder, or a task such as `gesture` for its default model. DIR has a folder
    of recordings for each label, or a labels.csv. To cross-validate, see `csid train`.
    """
    from ....models.evaluation.groups import replay_all, scorer_of
    from ....models.store.folders import find_model
    from ...labels.label_set import LabelSet
    from ...labels.showing import survey_and_show, with_progress
    from ...scores.output import ScoreOutput

    model = find_model(name).in_setting(freezes or "watch")
    task, classes, output = model.card.task, model.card.labels, ScoreOutput(as_json, table, plot)
    scorer_of(task)
    labelled = LabelSet(folders, rules)
    output.check([*folders, *(it.path for it in labelled.recordings)])
    labelled.check(task, classes)
    surveys = survey_and_show(labelled, task, classes)
    output.give(replay_all(model, with_progress(surveys, "scoring")), by, model.setting)
