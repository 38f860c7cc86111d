"""`csid train gait`."""

from pathlib import Path

import click

from ....drivers.outputs import check_output_folder
from ...process.extras import needs_extra
from . import options

_PATH = click.Path(path_type=Path)


@click.command("gait")
@click.argument("folders", metavar="DIR...", nargs=-1, type=_PATH)
@options.model_out
@click.option(
    "--motion",
    metavar="PATH",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Worn-sensor files, or a folder of them, to simulate people from.",
)
@click.option(
    "--scenes",
    default=500,
    show_default=True,
    type=click.IntRange(8, 5000),
    help="Scripted scenes of 50 s to simulate.",
)
@click.option(
    "--samples",
    default=60_000,
    show_default=True,
    type=click.IntRange(1000, 5_000_000),
    help="Decisions that each large network is shown; the encoder's training grows with it.",
)
@click.option("--tune", is_flag=True, help="First search for training settings, with optuna.")
@click.option(
    "--trials",
    default=12,
    show_default=True,
    type=click.IntRange(min=1),
    help="Of the search, for each network.",
)
@options.model_name
@options.credit
@options.training_seed
def command(
    *,
    folders: tuple[Path, ...],
    out: Path,
    motion: tuple[Path, ...],
    scenes: int,
    samples: int,
    tune: bool,
    trials: int,
    name: str | None,
    credit: tuple[str, ...],
    seed: int,
) -> None:
    """Train activities and freezing of gait on recordings and simulated scenes.

    DIR has a folder of .dat files for each label, or a labels.csv, in which start_s and end_s
    mark spans. With no DIR the model learns from simulation alone.
    """
    from rich.console import Console
    from rich.progress import Progress

    with needs_extra("train"):
        from ....models.store.folders import save_model
        from ....models.training.gait.corpus import describe, find_motion_files, gather
        from ....models.training.gait.trainer import Trainer
    from ....models.datasets.labels import fingerprint, read_recordings

    recordings, motion_files = read_recordings(folders), find_motion_files(motion)
    check_output_folder(out)
    with Progress(console=Console(stderr=True), transient=True) as progress:
        examples = gather(recordings, motion_files, scenes, seed, progress)
        trainer = Trainer(examples, samples, seed, progress)
        fusion = trainer.fusion(trainer.networks(trials if tune else 0))
        card, graph = trainer.export(fusion, name or out.resolve().name)
    provenance = {
        "trained_on": [*describe(recordings, motion_files, scenes), *credit],
        "training_files": sorted({fingerprint(recording.path) for recording in recordings}),
    }
    save_model(out, card.model_copy(update=provenance), graph)
    click.echo(f"wrote {out}: {fusion.summary()}")
    click.echo(f"held-back accuracy of single decisions: {card.scores['held_back_accuracy']:.0%}")
    if card.simulated_labels:
        click.echo(f"known only from simulation: {', '.join(card.simulated_labels)}")
    click.echo(f"score it on people it has not seen: csid eval {out} DIR")
