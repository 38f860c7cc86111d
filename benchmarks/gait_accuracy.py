"""Reproduces every figure in docs/gait.md.

DATA holds the public sets: hu, hu-quiet, wiar, cai, rooms and forbes, each with its labels.csv,
and fog-motion. Four models are trained, which takes most of the half hour that a run needs on one
core; `--models DIR` keeps them for the next run.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from gait_models import SAW, VARIANTS, Part, models_for
from rich.console import Console
from rich.progress import Progress

from csid.drivers.recordings import read_packets
from csid.drivers.simulator import script, worn
from csid.drivers.simulator.recording import Link, simulate_packets
from csid.models.datasets.labels import LabelledRecording, read_recordings
from csid.models.evaluation.observation import observe
from csid.models.evaluation.rates import FalseRate
from csid.models.gait.activities import activity_of
from csid.models.gait.scoring import MOVEMENTS, Outcome, evaluate, freeze_scores
from csid.models.store.card import CARD_FILE
from csid.models.store.folders import read_card
from csid.models.store.model import Model
from csid.models.training.gait.corpus import find_motion_files
from csid.models.training.gait.recorded import recorded_examples
from csid.models.training.gait.simulated import SCENE_S

# hu and hu-quiet share their people. wiar's unknown people, rooms and forbes are never trained on.
PEOPLE = ({"p1", "p3", "v7"}, {"p2", "p4", "p5", "v8", "v9"})
SETS = ("hu", "hu-quiet", "wiar", "cai", "rooms", "forbes")
FIVE_CLASSES = ("slow_walk", "fast_walk", "stop", "sit_stand", "fog")
LINKS = {
    "20 Hz": Link(20),
    "100 Hz": Link(100),
    "1,000 Hz": Link(1000),
    "100 Hz at 2.4 GHz": Link(100, "2.4"),
}
COMPARED_AT = "100 Hz"
BACKGROUNDS = "Real backgrounds, 20 Hz"
FREEZE_FIGURES = (
    "sensitivity",
    "specificity",
    "episode_recall",
    "median_delay_s",
    "time_frozen_error",
)
N_TEST_SCENES = 40  # for each fold and link
QUIET_PIECE_S = 16  # as long as hu's clips

Results = defaultdict[tuple[str, ...], list[Outcome]]  # (model, kind of stream, condition)


def split(data: Path) -> tuple[list[Part], list[LabelledRecording]]:
    """Two halves that share no person or patient, and the recordings that belong to neither."""
    recordings = read_recordings(data / name for name in SETS)
    motion_files = find_motion_files([data / "fog-motion"])
    patients = sorted({worn.wearer(path) for path in motion_files})
    halves = [
        Part(
            [recording for recording in recordings if recording.person in people],
            [path for path in motion_files if worn.wearer(path) in patients[half::2]],
        )
        for half, people in enumerate(PEOPLE)
    ]
    return halves, [r for r in recordings if r.person not in PEOPLE[0] | PEOPLE[1]]


def set_of(recording: LabelledRecording) -> str:
    """The public set that a recording belongs to."""
    return recording.path.parts[-3]


def score_real(
    results: Results, loaded: list[Model], recordings: Iterable[LabelledRecording]
) -> None:
    """Stream real recordings."""
    for recording in recordings:
        blocks, spans = read_packets(recording.path), recording.spans
        outcomes = map(Outcome.of, observe(loaded, blocks, recording.person, spans))
        for loaded_model, outcome in zip(loaded, outcomes, strict=True):
            results[loaded_model.card.name, "real", set_of(recording)].append(outcome)


def score_simulated(
    results: Results,
    conditions: dict[str, tuple[list[Model], list[Link]]],
    sources: Iterable[Path | int],
) -> None:
    """Stream worn-sensor files, or scripted scenes by their seed, each in a new room."""
    for number, source in enumerate(sources):
        if isinstance(source, Path):
            rng = np.random.default_rng(list(source.name.encode()))
            kind, person, motion = "worn", worn.wearer(source), worn.follow(source, rng)
        else:
            rng = np.random.default_rng([1, source])
            kind, person = "scripted", f"scene {source}"
            motion = script.perform(script.random_script(rng, SCENE_S), rng)
        room = int(rng.integers(2**32))
        for condition, (loaded, links) in conditions.items():
            blocks = simulate_packets(motion, links[number % len(links)], room)
            outcomes = map(Outcome.of, observe(loaded, blocks, person, motion.spans))
            for loaded_model, outcome in zip(loaded, outcomes, strict=True):
                results[loaded_model.card.name, kind, condition].append(outcome)


def measure(data: Path, folder: Path, n_draws: int, progress: Progress) -> Results:
    """Train the models, and stream through each what it has not seen."""
    results: Results = defaultdict(list)
    halves, strangers = split(data)
    for fold, (seen, unseen) in enumerate([halves, halves[::-1]]):
        loaded = models_for(seen, VARIANTS, folder / f"fold-{fold}", n_draws, progress)
        saw = [loaded_model for loaded_model in loaded if loaded_model.card.name == SAW]
        score_real(results, loaded, progress.track(unseen.recordings + strangers[fold::2]))
        backgrounds = [
            Link(background=background)
            for recording in unseen.recordings
            if set_of(recording) == "hu-quiet"
            for background in recorded_examples(recording, np.random.default_rng(0))[1]
        ]
        conditions = {
            name: (loaded if name == COMPARED_AT else saw, [link]) for name, link in LINKS.items()
        } | {BACKGROUNDS: (saw, backgrounds)}
        scenes = range(fold * N_TEST_SCENES, (fold + 1) * N_TEST_SCENES)
        score_simulated(results, conditions, progress.track([*unseen.motion_files, *scenes]))

    recordings = halves[0].recordings + halves[1].recordings
    motion_files = halves[0].motion_files + halves[1].motion_files
    alone = models_for(Part([], motion_files), ["simulation"], folder, n_draws // 2, progress)
    score_real(results, alone, [r for r in recordings if set_of(r).startswith("hu")])

    daphnet = [path for path in motion_files if path.name.startswith("daphnet")]
    others = Part(halves[0].recordings, [path for path in motion_files if path not in daphnet])
    loaded = models_for(others, ["no-daphnet"], folder, n_draws // 2, progress)
    score_simulated(results, {COMPARED_AT: (loaded, [LINKS[COMPARED_AT]])}, daphnet)
    return results


def verdicts(outcomes: Iterable[Outcome], among: Sequence[str]) -> Counter[tuple[str, str]]:
    """(labelled, found) for each span of one of some activities. Turns are left out."""
    return Counter(
        (activity_of(label), outcome.verdict(start_s, end_s, among))
        for outcome in outcomes
        for label, start_s, end_s in outcome.spans
        if activity_of(label) in among and label != "turn"
    )


def accuracy(pairs: Counter[tuple[str, str]]) -> float:
    """The share of verdicts that are right."""
    return sum(n for (truth, found), n in pairs.items() if truth == found) / pairs.total()


def false_starts(results: Results, model: str) -> dict[str, FalseRate]:
    """Over all real recordings; nobody in them freezes."""
    rates = evaluate(o for name in SETS for o in results[model, "real", name]).false_rates
    return rates | {"all": FalseRate(*map(sum, zip(*rates.values(), strict=True)))}


def simulation_alone(results: Results) -> dict[str, float]:
    """How often each of three kinds of real recording is told from the other two."""
    pairs = verdicts(results["simulation", "real", "hu"], MOVEMENTS)
    for outcome in results["simulation", "real", "hu-quiet"]:
        for start_s in range(0, int(outcome.duration_s) - QUIET_PIECE_S, QUIET_PIECE_S):
            pairs["still", outcome.verdict(start_s, start_s + QUIET_PIECE_S, MOVEMENTS)] += 1
    by_kind: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for pair, count in pairs.items():
        truth, found = (label.removeprefix("slow_").removeprefix("fast_") for label in pair)
        by_kind[truth][truth, found] += count
    shares = {kind: accuracy(own) for kind, own in by_kind.items()}
    return shares | {"mean": fmean(shares.values())}


def print_table(title: str, rows: dict[str, dict[str, object]]) -> None:
    """Print Markdown. A number is a share, unless its column is named *_s."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name, row in rows.items():
        cells = [
            format(value, ".1f" if column.endswith("_s") else ".1%")
            if isinstance(value := row.get(column, ""), float)
            else str(value)
            for column in columns
        ]
        print(f"| {name} | {' | '.join(cells)} |")


def report(results: Results) -> dict[str, float]:
    """Print the tables, and return the headline figures."""

    def freezing(outcomes: list[Outcome], *more: str) -> dict[str, object]:
        scores = freeze_scores(outcomes)
        return {name: scores.get(name, "") for name in (*FREEZE_FIGURES, *more)}

    def compared(model: str) -> dict[str, object]:
        patients = freeze_scores(results[model, "worn", COMPARED_AT])
        scripted = results[model, "scripted", COMPARED_AT]
        return {
            "real_walk_run_sit": accuracy(verdicts(results[model, "real", "hu"], MOVEMENTS)),
            "real_false_starts": false_starts(results, model)["all"].events,
            "simulated_sensitivity": patients["sensitivity"],
            "simulated_specificity": patients["specificity"],
            "scripted_episode_recall": freeze_scores(scripted)["episode_recall"],
            "scripted_five_classes": accuracy(verdicts(scripted, FIVE_CLASSES)),
        }

    print_table("Model", {model: compared(model) for model in VARIANTS})
    rates = false_starts(results, SAW)
    print_table("Real time", {kind: {"false_starts": rate} for kind, rate in rates.items()})
    by_set = {name: sum(o.false_starts() for o in results[SAW, "real", name]) for name in SETS}
    print(f"\nBy set: {by_set}")
    print_table("Real, by simulation alone", {"right": simulation_alone(results)})

    conditions = [*LINKS, BACKGROUNDS]
    rows = {condition: freezing(results[SAW, "worn", condition]) for condition in conditions}
    for study in ("daphnet", "oday", "souza"):
        own = [o for o in results[SAW, "worn", COMPARED_AT] if o.person.startswith(study)]
        rows[f"{study} alone"] = freezing(own)
    rows["daphnet, left out of training"] = freezing(results["no-daphnet", "worn", COMPARED_AT])
    print_table("Simulated from patients", rows)
    rows = {c: freezing(results[SAW, "scripted", c], "stops_called_freeze") for c in conditions}
    print_table("Scripted scenes", rows)
    return compared(SAW) | {"real_false_starts_an_hour": rates["all"].per_hour}


def main() -> None:
    """Measure and report."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, help="keep the trained models here, and reuse them")
    parser.add_argument("--samples", type=int, default=200_000, help="as for csid train gait")
    parser.add_argument("--card", type=Path, help="note the headline figures in this model's card")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Progress(console=Console(stderr=True), transient=True) as bars,
    ):
        results = measure(options.data, options.models or Path(scratch), options.samples, bars)
    headlines = report(results)
    if options.card:
        card = read_card(options.card)
        scores = card.scores | {f"two_folds_{k}": round(v, 3) for k, v in headlines.items()}
        text = card.model_copy(update={"scores": scores}).model_dump_json(indent=1)
        (options.card / CARD_FILE).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
