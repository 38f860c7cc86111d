"""`csid train gesture`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ....drivers.errors import CsidError
from ....drivers.outputs import check_output_folder
from ...process.extras import needs_extra
from . import options

if TYPE_CHECKING:
    from ....models.datasets.labels import LabelledRecording
    from ....models.training.gesture.train import Trained
    from ....models.training.gesture.training_set import TrainingSet

_PATH = click.Path(path_type=Path)


@click.command("gesture")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=_PATH)
@options.model_out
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
    type=_PATH,
    help="Labelled recordings that hold no gesture at all.",
)
@click.option(
    "--start-from",
    metavar="MODEL",
    type=_PATH,
    help="The model to start from or to correct.  [default: gesture, the bundled one]",
)
@click.option("--from-scratch", is_flag=True, help="Start from nothing; for thousands of clips.")
@click.option("--steps", type=click.IntRange(10, 1_000_000), help="Batches in each training.")
@options.model_name
@options.credit
@options.training_seed
def command(
    *,
    folders: tuple[Path, ...],
    out: Path,
    gestures: tuple[str, ...],
    backgrounds: tuple[Path, ...],
    start_from: Path | None,
    from_scratch: bool,
    steps: int | None,
    name: str | None,
    credit: tuple[str, ...],
    seed: int,
) -> None:
    """Teach gestures from a few examples of each.

    DIR has a folder of .dat files for each label, or a labels.csv, as `csid record --label`
    writes it. The labels still, other and none mean no gesture, and are optional.

    If DIR has only corrections, as `csid record --last` saves them, the model keeps its gestures.
    """
    if from_scratch and start_from:
        raise click.UsageError("give --from-scratch or --start-from, not both")
    import numpy as np
    from rich.console import Console
    from rich.progress import Progress

    with needs_extra("train"):
        import onnx  # noqa: F401 - torch needs it only for the export, after all the training

        from ....models.training.gesture.corrections import correct
        from ....models.training.gesture.fit import FROM_SCRATCH, TEACHING
        from ....models.training.gesture.package import load_classifier
        from ....models.training.gesture.train import count_steps, train
        from ....models.training.gesture.training_set import prepare
    from ....models.datasets.labels import read_recordings
    from ....models.store.folders import read_card

    check_output_folder(out)
    recordings, background = read_recordings(folders), read_recordings(backgrounds)
    name, start, inherited = name or out.resolve().name, None, None
    if not from_scratch:
        parent, is_correction = _choose_parent(start_from, recordings, may_correct=not gestures)
        start, inherited = load_classifier(parent), read_card(parent)
        if is_correction:
            everything = recordings + [_without_gestures(it) for it in background]
            corrected = correct(start, inherited, everything, name=name, credit=credit)
            for line in corrected.left_out:
                click.echo(f"left out {line}", err=True)
            corrected.packaged.save(out)
            click.echo(
                f"corrected {inherited.name}, which keeps {', '.join(inherited.labels)}\n"
                f"  clips right before  {corrected.before.part} of {corrected.before.whole}\n"
                f"  clips right now     {corrected.after.part} of {corrected.after.whole}\n"
                "These are the corrections themselves: try the motion, and the gestures, anew.\n"
                f"wrote {out}; use it with: csid run --model {out}"
            )
            return
    recipe = TEACHING if start else FROM_SCRATCH
    with Progress(console=Console(stderr=True), transient=True) as progress:
        reading = progress.add_task("reading", total=len(recordings) + len(background))
        rng, advance = np.random.default_rng(seed), partial(progress.advance, reading)
        training_set = prepare(recordings, background, gestures, recipe.variety, rng, advance)
        for line in training_set.left_out:
            progress.console.print(f"left out {line}", markup=False, soft_wrap=True)
        recipe = replace(recipe, steps=steps or recipe.steps_for(len(training_set.classes)))
        training = progress.add_task("training", total=count_steps(training_set, recipe))
        trained = train(
            training_set,
            recipe,
            start.network if start else None,
            name=name,
            credit=credit,
            inherited=inherited,
            seed=seed,
            advance=partial(progress.advance, training),
        )
    trained.packaged.save(out)
    _report(trained, training_set)
    click.echo(f"wrote {out}, trained on every clip; use it with: csid run --model {out}")


def _choose_parent(
    start_from: Path | None, recordings: "list[LabelledRecording]", *, may_correct: bool
) -> tuple[Path, bool]:
    """The model folder to start from, and whether the recordings are corrections to it."""
    from ....models.store.folders import BUNDLED, is_task_name, read_card
    from ....models.training.gesture.corrections import are_corrections

    bundled, name = BUNDLED / "gesture", start_from or Path("gesture")
    parent = bundled if start_from is None or is_task_name(name) else name
    card = read_card(parent)
    if card.task != "gesture" or (is_task_name(name) and str(name) != "gesture"):
        raise CsidError(f"cannot start from {name}: it is no gesture model")
    is_current = card.front_end.version > 1
    is_named = start_from is not None and is_current
    is_correction = may_correct and are_corrections(recordings, card, is_named=is_named)
    if is_current:
        return parent, is_correction
    if is_correction and set(card.labels) != set(read_card(bundled).labels):
        raise CsidError(
            f"{name} was taught with the first release, and cannot take corrections alone: "
            "give the folder of its examples as well, to teach it again"
        )
    click.echo(f"{name} reads the old front end: starting from the bundled model", err=True)
    return bundled, is_correction


def _without_gestures(recording: "LabelledRecording") -> "LabelledRecording":
    return replace(recording, spans=[span._replace(label="other") for span in recording.spans])


def _report(trained: "Trained", training_set: "TrainingSet") -> None:
    from ....models.gesture.scoring import count_shares, evaluate
    from ....models.training.gesture.feedback import alike_gestures
    from ....models.training.gesture.training_set import LAST_TRIALS
    from ..scores import describe_evaluation

    labels, names = training_set.labels, [fold.name for fold in trained.folds]
    click.echo(f"held out: {'; then '.join(names)} (with counts and 95% intervals)")
    shares = count_shares(trained.held_out, labels)
    click.echo(describe_evaluation(evaluate(trained.held_out, labels), shares))
    if names == [LAST_TRIALS]:
        click.echo(
            "Scores from a single sitting flatter: people move and stand differently on another "
            "day. Record some examples then, and score them with `csid eval`."
        )
    classifier = trained.packaged.classifier
    for (a, b), share in alike_gestures(classifier, training_set.clips, labels).items():
        click.echo(
            f"{a} and {b} are too alike: {share.value:.0%} of their examples' nearest neighbours "
            "are of the other; change one of them"
        )
