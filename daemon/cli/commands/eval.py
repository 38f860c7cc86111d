"""`csid eval`."""

from pathlib import Path

import click

from ....models.tasks import TASKS, FreezeSetting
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
@options.config
@options.as_source
@options.freezes
@options.sender
@options.as_json
def command(
    *,
    name: Path,
    folders: tuple[Path, ...],
    by: str | None,
    rules: tuple[str, ...],
    table: Path | None,
    plot: Path | None,
    config_path: Path | None,
    source: str | None,
    freezes: FreezeSetting | None,
    sender: int | None,
    as_json: bool,
) -> None:
    """Score a model on labelled recordings, through the streaming path.

    MODEL is a model folder, or a task such as `gesture` for its default model. DIR has a folder
    of recordings for each label, or a labels.csv. To cross-validate, see `csid train`.
    """
    from ....models.evaluation.groups import replay_all, scorer_of
    from ....models.store.card import CARD_FILE
    from ....models.store.folders import find_model, load_models
    from ...config.settings import Config
    from ...labels.label_set import LabelSet
    from ...labels.showing import survey_and_show, with_progress
    from ...scores.output import ScoreOutput

    config = Config.load(config_path, freezes=freezes)
    entry = config.source_named(source)
    sender = entry.sender if entry and sender is None else sender
    # A task's name stands for the model that the daemon would run for it.
    names_task = str(name) in TASKS and not (name / CARD_FILE).exists()
    running = load_models(config.models) if config.models and names_task else []
    model = next((it for it in running if it.card.task == str(name)), None) or find_model(name)
    (model,) = config.tune([model.in_setting(config.freezes)], entry)
    task, classes, output = model.card.task, model.card.labels, ScoreOutput(as_json, table, plot)
    scorer_of(task)
    labelled = LabelSet(folders, rules)
    output.check([*folders, *(it.path for it in labelled.recordings)])
    labelled.check(task, classes)
    surveys = survey_and_show(labelled, task, classes, sender)
    output.give(replay_all(model, with_progress(surveys, "scoring")), by, model.setting)
