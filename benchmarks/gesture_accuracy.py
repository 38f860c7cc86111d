"""Trains the bundled gesture model, and reproduces every CSI figure in docs/gestures.md.

DATA holds the public sets wiar, cai, hu, hu-quiet, forbes and rooms, each with its labels.csv.
"""

import argparse
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

import numpy as np
import torch
from rich.console import Console
from rich.progress import track

from csid.drivers.simulator.moves import MOVES
from csid.drivers.simulator.recording import Link, simulate
from csid.drivers.span import Span
from csid.models.datasets.labels import LabelledRecording, read_recordings
from csid.models.evaluation.observation import observe_recording
from csid.models.gesture.scoring import ScoredSpan, assign_events, evaluate
from csid.models.store.model import Model
from csid.models.training.gesture.calibration import Fold, clip_logits
from csid.models.training.gesture.fit import FROM_SCRATCH, TEACHING
from csid.models.training.gesture.network import WLstmA
from csid.models.training.gesture.train import RARE_LOGIT, Trained, train
from csid.models.training.gesture.training_set import TrainingSet, prepare

VOCABULARY: Final = ("draw_tick", "draw_x", "horizontal_wave", "two_hand_wave")
EVERYDAY: Final = ("walk", "sit_down", "squat", "bend", "drink", "phone_call")
OTHER_GESTURES: Final = (
    "clap",
    "forward_kick",
    "high_throw",
    "high_wave",
    "side_kick",
    "toss_paper",
)
BACKGROUNDS: Final = ("hu", "hu-quiet", "forbes")
N_SIMULATED: Final = 25  # of each move
CREDIT: Final = (
    "wiar: Guo et al., doi 10.1155/2018/6163475; no terms stated",
    "hu, hu-quiet, as negatives: Hu et al., doi 10.1109/MSN63567.2024.00018; no terms stated",
    "forbes, as negatives: github.com/Gi-z/CSI-Data; MIT",
)


def simulated_moves(folder: Path, labels: set[str]) -> list[LabelledRecording]:
    """The simulator's version of each move, so that the model knows them in the demo too."""
    recordings = []
    for number, label in enumerate(sorted(labels & set(MOVES)) * N_SIMULATED):
        path = folder / f"{number}.dat"
        link = Link((20, 30, 50, 100)[number % 4])
        path.write_bytes(simulate(f"still:3,{label},still:2", link, seed=10_000 + number)[0])
        recordings.append(LabelledRecording(path, [Span(label)], simulated=True))
    return recordings


def train_bundled(data: Path, scratch: Path) -> tuple[TrainingSet, Trained]:
    """The bundled model, with a fold for each of wiar's named people."""
    wiar = read_recordings([data / "wiar"])
    recordings = wiar + simulated_moves(scratch, {recording.label for recording in wiar})
    backgrounds = read_recordings(data / name for name in BACKGROUNDS)
    rng = np.random.default_rng(0)
    training_set = prepare(
        recordings, backgrounds, VOCABULARY, FROM_SCRATCH.n_varied, rng, lambda: None
    )
    training_set.rare = OTHER_GESTURES
    recipe = replace(FROM_SCRATCH, steps=FROM_SCRATCH.steps_for(len(training_set.classes)))
    return training_set, train(training_set, recipe, None, name="csid-gestures", credit=CREDIT)


def figures(trials: Iterable[ScoredSpan], labels: Sequence[str] = VOCABULARY) -> dict[str, float]:
    """The shares and the delay of some trials."""
    return evaluate(trials, labels).figures


def among(trials: Iterable[ScoredSpan], labels: Sequence[str]) -> list[ScoredSpan]:
    """The trials with one of these labels."""
    return [trial for trial in trials if trial.label in labels]


def clip_accuracy(fold: Fold, training_set: TrainingSet) -> float:
    """On wiar's 16 classes with equal odds, told where each action is."""
    clips = [clip for clip in fold.held_out if clip.views[0].action]
    logits = clip_logits(fold.network, clips)
    logits[:, [training_set.classes.index(label) for label in training_set.rare]] -= RARE_LOGIT
    found = logits[:, 1:].argmax(dim=1) + 1
    return float(
        np.mean(found.numpy() == [training_set.classes.index(clip.label) for clip in clips])
    )


def new_person(data: Path, training_set: TrainingSet, trained: Trained) -> dict[str, float]:
    """Print the figures of the bundled vocabulary, and return those of all people together."""
    models = trained.fold_models
    sets = {name: read_recordings([data / name]) for name in ("wiar", "hu", "hu-quiet", "cai")}

    def held_out(name: str, index: int) -> list[ScoredSpan]:
        people = trained.folds[index].name.split(", ")
        own = [recording for recording in sets[name] if recording.person in people]
        return [
            trial
            for recording in own
            for trial in assign_events(observe_recording(models[index], recording))
        ]

    by_person = {f.name.split(",")[0]: held_out("wiar", n) for n, f in enumerate(trained.folds)}
    by_person["all"] = [trial for trials in by_person.values() for trial in trials]
    accuracies = [clip_accuracy(fold, training_set) for fold in trained.folds]
    table = {}
    for (person, trials), accuracy in zip(
        by_person.items(), [*accuracies, float(np.mean(accuracies))], strict=True
    ):
        own = figures(among(trials, VOCABULARY + EVERYDAY))
        table[person] = {
            "exactly_right": own["exactly_right"],
            "recall": own["recall"],
            "precision_beside_everyday_actions": own["precision"],
            "precision_beside_all_12_other_classes": figures(trials)["precision"],
            "everyday_clips_firing": own["other_clips_firing"],
            "other_gestures_firing": figures(among(trials, OTHER_GESTURES))["other_clips_firing"],
            "median_delay_s": own["median_delay_s"],
            "clip_accuracy_16_classes": accuracy,
        }
    show("Person left out", table)

    final = Model(trained.card, trained.graph)
    rooms = read_recordings([data / "rooms"])
    streams = {
        name: [t for n in range(len(models)) for t in held_out(name, n)]
        for name in ("hu-quiet", "hu")
    }
    for name, recordings in {"rooms": rooms, "cai": sets["cai"]}.items():
        streams[name] = [
            trial
            for recording in recordings
            for trial in assign_events(observe_recording(final, recording))
        ]
    for name, trials in streams.items():
        for kind, rate in evaluate(trials, VOCABULARY).false_rates.items():
            print(f"False gestures, {name}, {kind}: {rate}")
    return table["all"]


def taught(data: Path, name: str, starts: dict[str, WLstmA]) -> None:
    """Teach with each person's trials 1-10, as `csid train gesture` does; stream the later ones."""
    recordings, table, everything = read_recordings([data / name]), {}, []
    walks = [r for r in read_recordings([data / "hu"]) if r.label in ("walk", "run")]
    quiet = read_recordings([data / "rooms"])
    others: list[ScoredSpan] = []
    for person, start in track(starts.items(), name, console=Console(stderr=True), transient=True):
        own = [recording for recording in recordings if recording.person == person]
        early = [recording for recording in own if int(recording.trial) <= 10]
        training_set = prepare(
            early, [], [], TEACHING.n_varied, np.random.default_rng(0), lambda: None
        )
        recipe = replace(TEACHING, steps=TEACHING.steps_for(len(training_set.classes)))
        model = train(training_set, recipe, start, name=person)
        loaded_model = Model(model.card, model.graph)
        trials = [
            t
            for r in own
            if r not in early
            for t in assign_events(observe_recording(loaded_model, r))
        ]
        table[person], everything = figures(trials, training_set.labels), everything + trials
        others += [
            t._replace(label="other")
            for r in walks + quiet
            for t in assign_events(observe_recording(loaded_model, r))
        ]
    show(f"Taught, {name}", table | {"all": figures(everything, training_set.labels)})
    for kind, rate in evaluate(others, training_set.labels).false_rates.items():
        print(f"False gestures of these models on rooms and hu's walks and runs, {kind}: {rate}")


def show(title: str, table: dict[str, dict[str, float]]) -> None:
    """Print figures with a column for each person."""
    print(f"\n| {title} | {' | '.join(table)} |\n|---|{'---|' * len(table)}")
    for key in table["all"]:
        form = "{:.2f} s" if key.endswith("_s") else "{:.1%}"
        cells = [form.format(column[key]) for column in table.values()]
        print(f"| {key.removesuffix('_s').replace('_', ' ')} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, help="where to write the model")
    options = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as temporary:
        whole, bundled = train_bundled(options.data, Path(temporary))
    scores = new_person(options.data, whole, bundled)
    if options.out:
        named = {f"person_left_out_{key}": round(value, 3) for key, value in scores.items()}
        replace(bundled, card=bundled.card.model_copy(update={"scores": named})).save(options.out)
    taught(options.data, "wiar", {f.name.split(",")[0]: f.network for f in bundled.folds})
    taught(options.data, "cai", dict.fromkeys(("p1", "p3", "p5"), bundled.network))
