"""`csid train gesture`."""

from pathlib import Path

import click

from ....drivers.outputs import check_output_folder
from ...process.extras import needs_extra
from . import learning_options as learning
from . import options


@click.command("gesture")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=learning.PATH)
@learning.model_out
@click.option(
    "--gesture",
    "gestures",
    metavar="LABEL",
    multiple=True,
    help="Give events for this label only; the rest are learned as motion to ignore.",
)
@click.option(
    "--background",
    "backgrounds",
    metavar="DIR",
    multiple=True,
    type=learning.PATH,
    help="Labelled recordings that hold no gesture at all.",
)
@click.option(
    "--start-from",
    metavar="MODEL",
    type=learning.PATH,
    help="The model to start from or to correct.  [default: gesture, the bundled one]",
)
@click.option("--from-scratch", is_flag=True, help="Start from nothing; for thousands of clips.")
@click.option("--steps", type=click.IntRange(10, 1_000_000), help="Batches in each training.")
@learning.model_name
@learning.credit
@learning.seed
@learning.label_map
@learning.cross_validate
@learning.folds
@learning.verdicts
@learning.plot
@options.as_json
def command(
    *,
    folders: tuple[Path, ...],
    out: Path | None,
    gestures: tuple[str, ...],
    backgrounds: tuple[Path, ...],
    start_from: Path | None,
    from_scratch: bool,
    steps: int | None,
    name: str | None,
    credit: tuple[str, ...],
    seed: int,
    rules: tuple[str, ...],
    hold_out: str | None,
    n_folds: int,
    table: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Teach gestures from a few examples of each.

    DIR has a folder of recordings for each label, or a labels.csv, as `csid record --label`
    writes it. The labels still, other and none mean no gesture, and are optional.

    If DIR has only corrections, as `csid record --last` saves them, the model keeps its gestures.
    """
    if from_scratch and start_from:
        raise click.UsageError("give --from-scratch or --start-from, not both")
    learning.check_purpose(out, hold_out, as_json, table, plot)
    with needs_extra("train"):
        import onnx  # noqa: F401 - torch needs it only for the export, after all the training

        from ..teaching import Teaching, choose_parent, correct_model, describe_training
    from ....models.datasets.labels import read_recordings
    from ....models.evaluation.classes import is_negative, named_class
    from ....models.evaluation.cross_validation import Fold, cross_validate, make_folds
    from ....models.store.model import Model
    from ...labels.clock_times import ClockTimes
    from ...labels.label_set import LabelSet
    from ...labels.showing import survey_and_show
    from ...scores.output import ScoreOutput

    if out:
        check_output_folder(out)
    labelled, background = LabelSet(folders, rules), read_recordings(backgrounds, ClockTimes())
    recordings, output = labelled.recordings, ScoreOutput(as_json, table, plot)
    output.check([*folders, *(it.path for it in recordings)])
    classes = [
        label
        for label in labelled.labels
        if not is_negative(label) and (not gestures or named_class(label, gestures))
    ]
    folds = make_folds(recordings, hold_out, n_folds, classes) if hold_out else []
    parent, is_correction = None, False
    if not from_scratch:
        may_correct = not (gestures or hold_out)
        parent, is_correction = choose_parent(start_from, recordings, may_correct=may_correct)
    surveys = survey_and_show(labelled, "gesture", classes)
    name = name or (out.resolve().name if out else "cross-validated")
    teaching = Teaching(parent, gestures, steps, name, credit, seed)

    def train_without(fold: Fold) -> Model:
        click.echo(f"training without {fold}", err=True)
        kept = ([it for it in own if not fold.holds(it)] for own in (recordings, background))
        packaged = teaching.train(*kept)[0].packaged
        return Model(packaged.card, packaged.graph)

    if not out:
        output.give(cross_validate(surveys, folds, train_without), hold_out, None)
    elif parent and is_correction:
        correct_model(parent, recordings, background, teaching, out)
    else:
        trained, training_set = teaching.train(recordings, background)
        trained.packaged.save(out)
        click.echo("\n".join(describe_training(trained, training_set)))
        click.echo(f"wrote {out}, trained on every clip; use it with: csid run --model {out}")
