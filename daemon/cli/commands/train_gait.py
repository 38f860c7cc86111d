"""`csid train gait`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ....drivers.errors import CsidError
from ....drivers.outputs import check_output_folder
from ....models.tasks import FreezeSetting
from ...process.extras import needs_extra
from .. import complain
from . import learning_options as learning
from . import options

if TYPE_CHECKING:
    from ....models.datasets.labels import LabelledRecording
    from ....models.training.gait.examples import Example


@click.command("gait")
@click.argument("folders", metavar="DIR...", nargs=-1, type=learning.PATH)
@learning.model_out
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
@learning.model_name
@learning.credit
@learning.seed
@learning.label_map
@learning.cross_validate
@learning.folds
@learning.verdicts
@learning.plot
@options.freezes
@options.as_json
def command(
    *,
    folders: tuple[Path, ...],
    out: Path | None,
    motion: tuple[Path, ...],
    scenes: int,
    samples: int,
    tune: bool,
    trials: int,
    name: str | None,
    credit: tuple[str, ...],
    seed: int,
    rules: tuple[str, ...],
    hold_out: str | None,
    n_folds: int,
    table: Path | None,
    plot: Path | None,
    freezes: FreezeSetting | None,
    as_json: bool,
) -> None:
    """Train activities and freezing of gait on recordings and simulated scenes.

    DIR has a folder of recordings for each label, or a labels.csv, in which start_s and end_s
    mark spans. With no DIR the model learns from simulation alone.
    """
    learning.check_purpose(out, hold_out, as_json, table, plot, freezes)
    from rich.console import Console
    from rich.progress import Progress

    with needs_extra("train"):
        from ....models.training.gait.corpus import describe, find_motion_files, gather
        from ....models.training.gait.trainer import Trainer
    from ....drivers.simulator.mark import SIMULATED_RADIO
    from ....models.datasets.labels import fingerprint
    from ....models.evaluation.cross_validation import Fold, cross_validate, make_folds
    from ....models.gait.activities import ACTIVITIES
    from ....models.store.card import ModelCard
    from ....models.store.folders import save_model
    from ....models.store.model import Model
    from ...labels.label_set import LabelSet
    from ...labels.showing import survey_and_show
    from ...scores.output import ScoreOutput

    labelled, motion_files = LabelSet(folders, rules), find_motion_files(motion)
    output, setting = ScoreOutput(as_json, table, plot), freezes or "watch"
    output.check([*folders, *(it.path for it in labelled.recordings)])
    if out:
        check_output_folder(out)
    labelled.check("gait", ACTIVITIES)
    folds = make_folds(labelled.recordings, hold_out, n_folds) if hold_out else []
    surveys = survey_and_show(labelled, "gait", ACTIVITIES)
    model_name = name or (out.resolve().name if out else "cross-validated")

    def train(recordings: "list[LabelledRecording]") -> tuple[ModelCard, bytes, str]:
        with Progress(console=Console(stderr=True), transient=True) as progress:
            examples = gather(recordings, motion_files, scenes, seed, progress)
            _check_freezes(recordings, examples)
            trainer = Trainer(examples, samples, seed, progress)
            fusion = trainer.fusion(trainer.networks(trials if tune else 0))
            card, graph = trainer.export(fusion, model_name)
        radios = {it.radio for it in surveys if it.recording in recordings} or {SIMULATED_RADIO}
        provenance = {
            "radios": sorted(radios),
            "trained_on": [*describe(recordings, motion_files, scenes), *credit],
            "training_files": sorted({fingerprint(recording.path) for recording in recordings}),
        }
        return card.model_copy(update=provenance), graph, fusion.summary()

    def train_without(fold: Fold) -> Model:
        click.echo(f"training without {fold}", err=True)
        card, graph, _ = train([it for it in labelled.recordings if not fold.holds(it)])
        return Model(card, graph).in_setting(setting)

    if not out:
        output.give(cross_validate(surveys, folds, train_without), hold_out, setting)
        return
    card, graph, summary = train(labelled.recordings)
    save_model(out, card, graph)
    click.echo(f"wrote {out}: {summary}")
    click.echo(f"held-back accuracy of single decisions: {card.scores['held_back_accuracy']:.0%}")
    if card.simulated_labels:
        click.echo(f"known only from simulation: {', '.join(card.simulated_labels)}")
    click.echo(f"score it on people it has not seen: csid eval {out} DIR")


def _check_freezes(recordings: "list[LabelledRecording]", examples: "list[Example]") -> None:
    """Refuse real freezes of which the model would learn nothing."""
    from ....models.gait.activities import FOG, activity_of

    real = [it for it in recordings if not it.simulated]
    taught = (it.allowed[it.awake] for it in examples if it.origin.kind == "real")
    if not any(activity_of(span.label) == "fog" for it in real for span in it.spans):
        if real:
            complain("no freeze is marked: the model will know freezes from simulation only")
    elif not any((allowed[:, FOG] & (allowed.sum(axis=1) == 1)).any() for allowed in taught):
        raise CsidError(
            "no freeze is usable: each lies where there is no signal, or no motion near it; "
            "compare their times with `csid inspect --plot`"
        )
