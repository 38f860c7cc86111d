"""`csid train gesture`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from ....drivers.outputs import check_output_folder
from ...process.extras import needs_extra
from . import options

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
    help="The model whose weights to start from.  [default: the bundled one]",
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
    """
    if from_scratch and start_from:
        raise click.UsageError("give --from-scratch or --start-from, not both")
    import numpy as np
    from rich.console import Console
    from rich.progress import Progress

    with needs_extra("train"):
        import onnx  # noqa: F401 - torch needs it only for the export, after all the training

        from ....models.training.gesture.fit import FROM_SCRATCH, TEACHING
        from ....models.training.gesture.package import load_weights
        from ....models.training.gesture.train import count_steps, train
        from ....models.training.gesture.training_set import prepare
    from ....models.datasets.labels import read_recordings
    from ....models.store.folders import BUNDLED, read_card
    from ..scores import describe_evaluation

    check_output_folder(out)
    recordings, background = read_recordings(folders), read_recordings(backgrounds)
    parent = None if from_scratch else start_from or BUNDLED / "gesture"
    start, inherited = (load_weights(parent), read_card(parent)) if parent else (None, None)
    recipe = TEACHING if start else FROM_SCRATCH
    with Progress(console=Console(stderr=True), transient=True) as progress:
        reading = progress.add_task("reading", total=len(recordings) + len(background))
        rng, advance = np.random.default_rng(seed), partial(progress.advance, reading)
        training_set = prepare(recordings, background, gestures, recipe.n_varied, rng, advance)
        for line in training_set.left_out:
            progress.console.print(f"left out {line}", markup=False, soft_wrap=True)
        recipe = replace(recipe, steps=steps or recipe.steps_for(len(training_set.classes)))
        training = progress.add_task("training", total=count_steps(training_set, recipe))
        trained = train(
            training_set,
            recipe,
            start,
            name=name or out.resolve().name,
            credit=credit,
            inherited=inherited,
            seed=seed,
            advance=partial(progress.advance, training),
        )
    trained.save(out)
    click.echo(f"held out: {'; then '.join(fold.name for fold in trained.folds)}")
    click.echo(describe_evaluation(trained.held_out))
    click.echo(f"wrote {out}, trained on every clip; use it with: csid run --model {out}")
