"""Reproduces every figure in docs/gait.md, and trains the bundled model into WORK/gait.

DATA holds the public sets. What WORK already holds is not made again.
"""

import argparse
import pickle
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import correlation, fmean

import numpy as np
import torch
from gait_folds import (
    INTEL_SETS,
    N_FOLDS,
    SAW,
    SETS,
    UNTOUCHED,
    VARIANTS,
    Corpus,
    models_without,
    train_on_everyone,
)

from csid.daemon.cli.commands import demo
from csid.drivers.packets import Packets
from csid.drivers.recordings import read_packets
from csid.drivers.simulator import script, worn
from csid.drivers.simulator.body import Motion
from csid.drivers.simulator.recording import Link, simulate_packets
from csid.drivers.span import Span
from csid.models.evaluation.observation import observe
from csid.models.evaluation.rates import FalseRate
from csid.models.evaluation.shares import Share
from csid.models.gait.activities import ACTIVITIES, activity_of
from csid.models.gait.scoring import Outcome, evaluate, freeze_scores
from csid.models.store.card import CARD_FILE, Measurement
from csid.models.store.folders import default_model, load_model, read_card
from csid.models.store.model import Model
from csid.models.training.gait.simulated import leaving

LINKS = {"20 Hz": Link(20), "100 Hz": Link(100), "200 Hz": Link(200), "1,000 Hz": Link(1000)}
OTHER_LINKS = {"200 Hz, 2.4 GHz": Link(200, "2.4"), "200 Hz, one antenna": Link(200, n_rx=1)}
HEADLINE = "200 Hz"
N_ROOMS = 2  # for each walking recording at the headline's rate; else one
N_SCENES = 20  # scripted, for each fold
N_EXITS = 2  # for each walking recording and scene
N_DEMOS = 30
WALKS = ("slow_walk", "fast_walk")
FOUR_CLASSES = (*WALKS, "sit_stand", "other")
ON_THE_SPOT = ("jump", "wave", "squat", "pick_up")
SETTINGS = ("test", "watch")

Results = defaultdict[tuple[str, ...], list[Outcome]]  # by model, setting, source and link


def stream(
    results: Results,
    models: Sequence[Model],
    key: tuple[str, str],
    blocks: Iterable[Packets],
    truth: tuple[str, Sequence[Span]],
) -> None:
    """Note what some models, as `named` gives them, find in one stream."""
    for model, seen in zip(models, observe(models, blocks, *truth), strict=True):
        results[(*model.card.name.split("/"), *key)].append(Outcome.of(seen))


def stream_exits(
    results: Results, models: Sequence[Model], motion: Motion, who: str, rng: np.random.Generator
) -> None:
    """The same for some walks of a motion, had they led out of the room."""
    for scene in filter(None, [leaving(motion, rng) for _ in range(N_EXITS)]):
        blocks = simulate_packets(scene, LINKS[HEADLINE], int(rng.integers(2**32)))
        stream(results, models, ("leaving", who), blocks, (who, scene.spans))


def named(model: Model, setting: str) -> Model:
    """A model in a setting, with both in its name."""
    model = model.in_setting(setting)
    model.card = model.card.model_copy(update={"name": f"{model.card.name}/{setting}"})
    return model


def measure_fold(corpus: Corpus, work: Path, n_draws: int, fold: int) -> Results:
    """Stream a fold's people through the models that have not seen them."""
    path = work / f"fold-{fold}.pickle"
    if path.exists():
        return pickle.loads(path.read_bytes())
    *others, saw = models_without(corpus, fold, work, n_draws)
    both = [named(saw, setting) for setting in SETTINGS]
    every = [*both, *(named(model, "test") for model in others)]
    results: Results = defaultdict(list)
    for name, recordings in corpus.recordings.items():
        for it in recordings:
            if corpus.fold_of[it.person] == fold:
                models = every if name == "hu" else both
                stream(results, models, (name, ""), read_packets(it.path), (it.person, it.spans))
    for file in corpus.motion_files:
        if corpus.fold_of[patient := worn.wearer(file)] != fold:
            continue
        rng = np.random.default_rng([1, *file.name.encode()])
        motion, rooms = worn.follow(file, rng), rng.integers(2**32, size=N_ROOMS).tolist()
        source = "turning" if patient.startswith("souza") else "walking"
        runs = [(name, rooms[0], every if name == HEADLINE else both) for name in LINKS]
        runs += [(name, rooms[0], both) for name in OTHER_LINKS]
        runs += [("more rooms", room, both) for room in rooms[1:]]
        for name, room, models in runs if source == "walking" else [(HEADLINE, rooms[0], both)]:
            blocks = simulate_packets(motion, (LINKS | OTHER_LINKS).get(name, Link(200)), room)
            stream(results, models, (source, name), blocks, (patient, motion.spans))
        if source == "walking":
            stream_exits(results, both, motion, "patients", rng)
    for seed in range(fold * N_SCENES, (fold + 1) * N_SCENES):
        rng = np.random.default_rng([1, seed])
        motion = script.perform(script.random_script(rng, 50), rng)
        blocks = simulate_packets(motion, LINKS[HEADLINE], seed)
        stream(results, both, ("scripted", HEADLINE), blocks, (f"scene {seed}", motion.spans))
        stream_exits(results, both, motion, "scripted", rng)
    path.write_bytes(pickle.dumps(results))
    return results


def share(hits: Sequence[bool]) -> str:
    """With its count and its 95% interval."""
    return str(Share.of(hits))


def false_rate(outcomes: Iterable[Outcome]) -> FalseRate:
    """Of quiet and moving time together."""
    return FalseRate(*map(sum, zip(*evaluate(outcomes).false_rates.values(), strict=True)))


def freezing(outcomes: list[Outcome]) -> dict[str, str]:
    """A row of the tables of freezes. The interval resamples patients."""
    scores = freeze_scores(outcomes)
    people = sorted({it.person for it in outcomes})
    each = [freeze_scores([it for it in outcomes if it.person == name]) for name in people]
    recalls = [it["long_episode_recall"] for it in each if "long_episode_recall" in it]
    means = np.random.default_rng(0).choice(recalls, (2000, len(recalls))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    timed = freeze_scores([it for it in outcomes if not it.person.startswith("oday")])
    rated = [sum(b - a for _, a, b in it.marked("fog")) / it.duration_s for it in outcomes]
    found = [sum(b - a for (_, a, b), _ in it.freezes()) / it.duration_s for it in outcomes]
    error = np.abs(np.subtract(rated, found)).mean()
    return {
        "Recall": f"{fmean(recalls):.0%} ({low:.0%}-{high:.0%}; {len(recalls)})",
        "Specificity": f"{scores['specificity']:.1%}",
        "Sensitivity": f"{scores['sensitivity']:.0%}",
        "Delay, s": f"{timed.get('median_delay_s', np.nan):.1f}",
        "False starts an hour": f"{false_rate(outcomes).per_hour:.0f}",
        "Time frozen: error; r": f"{error:.0%}; {correlation(rated, found):.2f}",
    }


def verdicts(outcomes: Iterable[Outcome], labels: Sequence[str] = ()) -> list[tuple[str, str]]:
    """(labelled, found) for whole clips. Every activity but `still` competes."""
    return [
        (activity_of(label), it.verdict(start_s, end_s, ACTIVITIES[1:]))
        for it in outcomes
        for label, start_s, end_s in it.spans
        if label in labels or not labels
    ]


def balanced(pairs: list[tuple[str, str]]) -> str:
    """The mean recall of the four classes, and each one's."""
    each = [
        fmean(found == name for truth, found in pairs if truth == name) for name in FOUR_CLASSES
    ]
    return f"{fmean(each):.1%} ({', '.join(f'{it:.0%}' for it in each)})"


def print_table(title: str, rows: dict[str, dict[str, str]]) -> None:
    """Print Markdown."""
    columns = list(next(iter(rows.values())))
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(row.values())} |")


def walking(results: Results, setting: str, link: str) -> list[Outcome]:
    """The walking studies on one link."""
    more = results[SAW, setting, "walking", "more rooms"] if link == HEADLINE else []
    return results[SAW, setting, "walking", link] + more


def report(results: Results, untouched: Results) -> None:
    """Print the tables."""
    for setting in SETTINGS:
        groups = {
            f"Walking, {link}": walking(results, setting, link) for link in LINKS | OTHER_LINKS
        }
        groups["Walking, untouched patients"] = walking(untouched, setting, HEADLINE)
        for study in ("daphnet", "oday"):
            own = groups[f"Walking, {HEADLINE}"]
            groups[study] = [it for it in own if it.person.startswith(study)]
        groups["Turning (souza)"] = results[SAW, setting, "turning", HEADLINE]
        groups["Turning, untouched patients"] = untouched[SAW, setting, "turning", HEADLINE]
        print_table(setting, {name: freezing(outcomes) for name, outcomes in groups.items()})
        scripted = freeze_scores(results[SAW, setting, "scripted", HEADLINE])
        print(f"\nScripted: {', '.join(f'{name} {it:.2f}' for name, it in scripted.items())}")
        for who in ("patients", "scripted"):
            exits = [it.false_starts() > 0 for it in results[SAW, setting, "leaving", who]]
            print(f"Leaving the room called a freeze, {who}: {share(exits)}")
        real = {name: results[SAW, setting, name, ""] for name in INTEL_SETS}
        everything = [it for own in real.values() for it in own]
        print(f"Real false starts: {false_rate(everything)}; {evaluate(everything).false_rates}")
        print({name: sum(it.false_starts() for it in own) for name, own in real.items()})

    real = {name: results[SAW, "watch", name, ""] for name in SETS}
    walks = {name: verdicts(real[name], ["walk", "run"]) for name in ("hu", "walkers", "fast")}
    wiar = verdicts(real["wiar"])
    rows = {
        "hu: walk, run, sit or stand, other": balanced(verdicts(real["hu"])),
        "The same, untouched": balanced(verdicts(untouched[SAW, "watch", "hu", ""])),
        "hu: on the spot called walking": share(
            [found in WALKS for _, found in verdicts(real["hu"], ON_THE_SPOT)]
        ),
        "wiar: on the spot called walking": share([b in WALKS for a, b in wiar if a not in WALKS]),
        "Walks found": share([found in WALKS for own in walks.values() for _, found in own]),
        "in walkers and fast": share([b in WALKS for _, b in walks["walkers"] + walks["fast"]]),
        "in wiar": share([found in WALKS for truth, found in wiar if truth in WALKS]),
        "wiar: sitting down found": share([b == a for a, b in wiar if a == "sit_stand"]),
    }
    for name in ("slow_walk", "sit_stand", "other"):
        found = [b == a for a, b in verdicts(real["nexmon"]) if a == name]
        rows[f"nexmon: {name} found"] = share(found)
    print_table("Real", {name: {"Result": text} for name, text in rows.items()})

    def compared(model: str) -> dict[str, str]:
        row = freezing(results[model, "test", "walking", HEADLINE])
        activities = balanced(verdicts(results[model, "test", "hu", ""]))
        return {name: row[name] for name in ("Recall", "Specificity")} | {"hu": activities}

    print_table("Model", {model: compared(model) for model in VARIANTS})


def measurements(results: Results) -> list[Measurement]:
    """For the bundled model's card."""
    return [
        Measurement(
            setting=setting,
            rate_hz=link.rate_hz,
            recall=round(scores["long_episode_recall"], 3),
            specificity=round(scores["specificity"], 3),
            false_starts_an_hour=round(false_rate(outcomes).per_hour, 1),
            simulated=True,
        )
        for setting in SETTINGS
        for name, link in LINKS.items()
        if (scores := freeze_scores(outcomes := walking(results, setting, name)))
    ]


def demo_steps(gait: Model, scene: str, seed: int) -> list[tuple[str, bool]]:
    """Each step of the demo, and whether it is reported during it or within a second of it."""
    motion = script.perform(script.parse_script(scene), np.random.default_rng(seed))
    models = [gait.in_setting(demo.SETTING), default_model("gesture")]
    seen, gestures = observe(models, simulate_packets(motion, demo.LINK, seed), "", motion.spans)

    def is_found(label: str, start_s: float, end_s: float) -> bool:
        if label in gestures.card.labels:
            return any(it.label == label and it.start_s < end_s for it in gestures.detections)
        return activity_of(label) in Outcome.of(seen).activity_seconds(start_s, end_s + 1)

    return [(span.label, is_found(*span)) for span in motion.spans]


def main() -> None:
    """Train, measure and report."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--samples", type=int, default=60_000, help="as for csid train gait")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    torch.set_num_threads(1)
    corpus, work = Corpus.read(options.data), options.work
    work.mkdir(parents=True, exist_ok=True)
    corpus.examples(work)
    with ProcessPoolExecutor(options.jobs) as pool:
        bundled = pool.submit(train_on_everyone, corpus, work, options.samples)
        folds = list(pool.map(partial(measure_fold, corpus, work, options.samples), range(N_FOLDS)))
    results: Results = defaultdict(list)
    for fold in folds:
        for key, outcomes in fold.items():
            results[key] += outcomes
    report(results, folds[UNTOUCHED])

    folder = bundled.result()
    card = read_card(folder).model_copy(update={"measurements": measurements(results)})
    (folder / CARD_FILE).write_text(card.model_dump_json(indent=1) + "\n", encoding="utf-8")
    for scene in (demo.SCENE, demo.SCENE.replace("trembling_fog", "fog")):
        demos = [demo_steps(load_model(folder), scene, seed) for seed in range(N_DEMOS)]
        print(f"\n{scene}\nEvery step found: {share([all(f for _, f in it) for it in demos])}")
        print([(its[0][0], sum(found for _, found in its)) for its in zip(*demos, strict=True)])


if __name__ == "__main__":
    main()
