"""The steps of `csid train gesture`. It needs the `train` extra."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from rich.console import Console
from rich.progress import Progress

from ...drivers.errors import CsidError
from ...models.datasets.labels import LabelledRecording
from ...models.gesture.scoring import evaluate
from ...models.store.folders import BUNDLED, is_task_name, read_card
from ...models.training.gesture.corrections import are_corrections, correct
from ...models.training.gesture.feedback import alike_gestures
from ...models.training.gesture.fit import FROM_SCRATCH, TEACHING
from ...models.training.gesture.package import load_classifier
from ...models.training.gesture.train import Trained, count_steps, train
from ...models.training.gesture.training_set import LAST_TRIALS, TrainingSet, prepare
from ..scores.text import describe_evaluation


class Teaching(NamedTuple):
    """How a gesture model is to be trained."""

    parent: Path | None  # the model folder to start from
    gestures: Sequence[str]
    steps: int | None
    name: str
    credit: Sequence[str]
    seed: int

    def train(
        self, recordings: list[LabelledRecording], background: list[LabelledRecording]
    ) -> tuple[Trained, TrainingSet]:
        """Train one, with a progress bar."""
        start = load_classifier(self.parent).network if self.parent else None
        recipe = TEACHING if self.parent else FROM_SCRATCH
        with Progress(console=Console(stderr=True), transient=True) as progress:
            reading = progress.add_task("preparing", total=len(recordings) + len(background))
            rng, advance = np.random.default_rng(self.seed), partial(progress.advance, reading)
            training_set = prepare(
                recordings, background, self.gestures, recipe.variety, rng, advance
            )
            for line in training_set.left_out:
                progress.console.print(f"left out {line}", markup=False, soft_wrap=True)
            steps = self.steps or recipe.steps_for(len(training_set.classes))
            recipe = replace(recipe, steps=steps)
            training = progress.add_task("training", total=count_steps(training_set, recipe))
            trained = train(
                training_set,
                recipe,
                start,
                name=self.name,
                credit=self.credit,
                inherited=read_card(self.parent) if self.parent else None,
                seed=self.seed,
                advance=partial(progress.advance, training),
            )
        return trained, training_set


def choose_parent(
    start_from: Path | None, recordings: list[LabelledRecording], *, may_correct: bool
) -> tuple[Path, bool]:
    """The model folder to start from, and whether the recordings are corrections to it."""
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


def correct_model(
    parent: Path,
    recordings: list[LabelledRecording],
    background: list[LabelledRecording],
    teaching: Teaching,
    out: Path,
) -> None:
    """Write the parent with these corrections, and say what they changed."""
    card = read_card(parent)
    everything = recordings + [
        replace(it, spans=[span._replace(label="other") for span in it.spans]) for it in background
    ]
    corrected = correct(
        load_classifier(parent), card, everything, name=teaching.name, credit=teaching.credit
    )
    for line in corrected.left_out:
        click.echo(f"left out {line}", err=True)
    corrected.packaged.save(out)
    click.echo(
        f"corrected {card.name}, which keeps {', '.join(card.labels)}\n"
        f"  clips right before  {corrected.before.part} of {corrected.before.whole}\n"
        f"  clips right now     {corrected.after.part} of {corrected.after.whole}\n"
        "These are the corrections themselves: try the motion, and the gestures, anew.\n"
        f"wrote {out}; use it with: csid run --model {out}"
    )


def describe_training(trained: Trained, training_set: TrainingSet) -> list[str]:
    """How it did on the clips that were held out, and which gestures are too alike."""
    labels, names = training_set.labels, [fold.name for fold in trained.folds]
    lines = [f"held out: {'; then '.join(names)} (with counts and 95% intervals)"]
    lines += describe_evaluation(evaluate(trained.held_out, labels))
    if names == [LAST_TRIALS]:
        lines.append(
            "Scores from a single sitting flatter: people move and stand differently on another "
            "day. Record some examples then, and score them with `csid eval`."
        )
    alike = alike_gestures(trained.packaged.classifier, training_set.clips, labels)
    return lines + [
        f"{a} and {b} are too alike: {share.value:.0%} of their examples' nearest neighbours "
        "are of the other; change one of them"
        for (a, b), share in alike.items()
    ]
