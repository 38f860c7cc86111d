"""Trains the bundled gesture model, and reproduces every CSI figure in docs/gestures.md.

DATA holds the public sets that the page names, each with its labels.csv.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

import numpy as np
import torch

from csid.drivers.packets import Packets
from csid.drivers.recordings import load_packets
from csid.drivers.simulator.moves import MOVES
from csid.drivers.simulator.recording import simulate
from csid.drivers.span import Span
from csid.models.datasets.labels import LabelledRecording, read_recordings
from csid.models.evaluation.observation import observe
from csid.models.evaluation.rates import FalseRate
from csid.models.evaluation.shares import Share
from csid.models.gesture.scoring import ScoredSpan, assign_events, count_shares, evaluate
from csid.models.store.model import Model
from csid.models.training.augment import thinned, with_antennas
from csid.models.training.gesture.clips import random_link
from csid.models.training.gesture.corrections import correct
from csid.models.training.gesture.fit import FROM_SCRATCH, TEACHING
from csid.models.training.gesture.package import Packaged
from csid.models.training.gesture.train import Trained, train
from csid.models.training.gesture.training_set import prepare

VOCABULARY: Final = ("draw_tick", "draw_x", "horizontal_wave", "two_hand_wave")
EVERYDAY: Final = ("walk", "sit_down", "squat", "bend", "drink", "phone_call")
PEOPLE: Final = ("v7", "v8", "v9")
SETUPS: Final = ("hall1", "height60", "height90")
BACKGROUNDS: Final = ("hu", "hu-quiet", "forbes", "walkers", "fast", "bedroom")
N_SIMULATED: Final = 200  # of each move, to learn from; half as many are scored
N_CORRECTIONS: Final = 5
LAST_EARLY_TRIAL: Final = 10
CREDIT: Final = (
    "wiar: Guo et al., doi 10.1155/2018/6163475; no terms stated",
    "hu, hu-quiet, as negatives: Hu et al., doi 10.1109/MSN63567.2024.00018; no terms stated",
    "forbes, as negatives: github.com/Gi-z/CSI-Data; MIT",
    (
        "walkers, as negatives: github.com/mobinets/wifiwalker and "
        "github.com/YunaWang/WiFi-based_Human_Identification; no terms stated"
    ),
    "fast, as negatives: github.com/changjenyin/wifi_vision; no terms stated",
    "bedroom, as negatives: github.com/han1092807973-code/CSI_HAR_Eplipesy; no terms stated",
)
LINKS: Final[dict[str, Callable[[Packets], Packets]]] = {
    "thinned to 20 Hz": lambda packets: thinned(packets, 20),
    "two antennas": lambda packets: with_antennas(packets.of_usual_layout(), [0, 1], [0]),
}


def simulated_moves(
    folder: Path, labels: Iterable[str], count: int, seed: int
) -> list[LabelledRecording]:
    """The simulator's version of these moves, each in a room of its own."""
    recordings, rng = [], np.random.default_rng(seed)
    for number, label in enumerate(sorted(set(labels) & set(MOVES)) * count, seed):
        path = folder / f"{number}.dat"
        path.write_bytes(simulate(f"still:2,{label},still:2", random_link(rng), number)[0])
        recordings.append(LabelledRecording(path, [Span(label)], simulated=True))
    return recordings


def train_bundled(data: Path, scratch: Path) -> Trained:
    """The bundled model. Each of three folds leaves out one of wiar's people and one set-up."""
    wiar = read_recordings([data / "wiar"])
    recordings = wiar + simulated_moves(scratch, (it.label for it in wiar), N_SIMULATED, 10_000)
    backgrounds = read_recordings(data / name for name in BACKGROUNDS)
    rng = np.random.default_rng(0)
    training_set = prepare(
        recordings, backgrounds, VOCABULARY, FROM_SCRATCH.variety, rng, lambda: None
    )
    recipe = replace(FROM_SCRATCH, steps=FROM_SCRATCH.steps_for(len(training_set.classes)))
    return train(training_set, recipe, None, name="csid-gestures", credit=CREDIT)


def stream(
    packaged: Packaged,
    recordings: Iterable[LabelledRecording],
    link: Callable[[Packets], Packets] = lambda packets: packets,
) -> list[ScoredSpan]:
    """Replay recordings through the exported model, as the daemon would."""
    model = Model(packaged.card, packaged.graph)
    seen = (observe([model], [link(load_packets(it.path))], "", it.spans)[0] for it in recordings)
    return [span for observation in seen for span in assign_events(observation)]


def unseen_by(trained: Trained, recording: LabelledRecording) -> Packaged:
    """The model of the fold that left out a recording's person or set-up."""
    name = f"set-up {recording.setup}" if recording.person == "unknown" else recording.person
    folds = zip(trained.folds, trained.fold_models, strict=True)
    return next(model for fold, model in folds if name in fold.name.split(", "))


def of(recordings: Iterable[LabelledRecording], name: str) -> list[LabelledRecording]:
    """The recordings of one person or set-up, in the order of their trials."""
    own = [it for it in recordings if name in (it.person, it.setup)]
    return sorted(own, key=lambda recording: int(recording.trial))


def show(title: str, rows: dict[str, list[ScoredSpan]], labels: Sequence[str]) -> None:
    """Print a table with a row for each group of spans."""
    print(f"\n| {title} | Recall | Precision | Other clips firing | Delay |\n{'|---' * 5}|")
    for name, spans in rows.items():
        shares = count_shares(spans, labels)
        cells = [str(shares.get(key, "")) for key in ("recall", "precision", "other_clips_firing")]
        delay_s = evaluate(spans, labels).figures.get("median_delay_s", np.nan)
        print(f"| {name} | {' | '.join(cells)} | {delay_s:.2f} s |", flush=True)


def show_false_events(name: str, spans: Sequence[ScoredSpan]) -> None:
    """Print the rates of events in recordings that hold no gesture."""
    rates = evaluate([span._replace(label="other") for span in spans], []).false_rates
    rates["all"] = FalseRate(*map(sum, zip(*rates.values(), strict=True)))
    print(f"False gestures, {name}: " + "; ".join(f"{k} {v}" for k, v in rates.items()), flush=True)


def left_out(data: Path, trained: Trained) -> dict[str, float]:
    """Print how the bundled vocabulary does for new people and set-ups, and return the scores."""
    wiar, rows, scores = read_recordings([data / "wiar"]), {}, {}
    for kind, names in {"person": PEOPLE, "setup": SETUPS}.items():
        for name in names:
            own = of(wiar, name)
            rows[name] = stream(unseen_by(trained, own[0]), own)
        spans = rows[f"each {kind}"] = [span for name in names for span in rows[name]]
        figures = evaluate(spans, VOCABULARY).figures
        scores |= {f"{kind}_left_out_{key}": round(value, 3) for key, value in figures.items()}
    people = rows["each person"]
    rows["each person, everyday actions only"] = [
        span for span in people if span.label in VOCABULARY + EVERYDAY
    ]
    for name, link in LINKS.items():
        groups = [of(wiar, person) for person in PEOPLE]
        rows[f"each person, {name}"] = [
            span for own in groups for span in stream(unseen_by(trained, own[0]), own, link)
        ]
    with tempfile.TemporaryDirectory() as scratch:
        simulated = simulated_moves(
            Path(scratch), (it.label for it in wiar), N_SIMULATED // 2, 20_000
        )
        rows["simulated, new rooms"] = stream(trained.packaged, simulated)
    show("Left out", rows, VOCABULARY)
    confusion = evaluate(people + rows["each setup"], VOCABULARY).confusion
    wrong = Counter({k: n for k, n in confusion.items() if k[1] in VOCABULARY and k[0] != k[1]})
    print("Commonest mistakes:", wrong.most_common(6))
    return scores


def false_events(data: Path, trained: Trained) -> None:
    """On every real set without one of the gestures, by a model that did not learn from it."""
    everything = []
    for name in (*BACKGROUNDS, "rooms", "cai"):
        spans = []
        for recording in read_recordings([data / name]):
            model = unseen_by(trained, recording) if name in BACKGROUNDS else trained.packaged
            spans += stream(model, [recording])
        show_false_events(name, spans)
        everything += spans
    show_false_events("all sets", everything)


def corrections(data: Path, trained: Trained) -> None:
    """Correct each look-alike with up to five false events of trials 1-10, one at a time."""
    wiar, totals = read_recordings([data / "wiar"]), Counter[str]()
    for own in (of(wiar, person) for person in PEOPLE):
        before = unseen_by(trained, own[0])
        early = [it for it in own if int(it.trial) <= LAST_EARLY_TRIAL]
        fired = [it for it, span in zip(early, stream(before, early), strict=True) if span.events]
        gestures = [it for it in own if it.label in VOCABULARY]
        for label in sorted({it.label for it in fired} - set(VOCABULARY)):
            wrong = [it for it in fired if it.label == label]
            given = [replace(it, spans=[Span("other")]) for it in wrong[:N_CORRECTIONS]]
            after = correct(before.classifier, before.card, given, name="corrected").packaged
            later = [it for it in own[len(early) :] if it.label == label]
            for when, model in {"before": before, "after": after}.items():
                totals[f"false {when}"] += sum(len(span.events) for span in stream(model, later))
                totals[when] += count_shares(stream(model, gestures), VOCABULARY)["recall"].part
            totals.update(cases=1, given=len(given), gestures=len(gestures))
    print(f"\n{totals['given']} corrections of {totals['cases']} look-alikes")
    for when in ("before", "after") if totals else ():
        recall = Share(totals[when], totals["gestures"])
        print(f"{when}: {totals[f'false {when}']} later false events, recall {recall}", flush=True)


def teach(recordings: Sequence[LabelledRecording], start: Packaged) -> Packaged:
    """As `csid train gesture` does."""
    rng = np.random.default_rng(0)
    training_set = prepare(recordings, [], [], TEACHING.variety, rng, lambda: None)
    recipe = replace(TEACHING, steps=TEACHING.steps_for(len(training_set.classes)))
    return train(training_set, recipe, start.classifier.network, name="taught").packaged


def taught(data: Path, name: str, starts: dict[str, Packaged]) -> None:
    """Teach with each person's trials 1-10, and stream the later ones."""
    recordings, rows, others, times_s = read_recordings([data / name]), {}, [], []
    negatives = read_recordings(data / it for it in ("rooms", "hu-quiet", "forbes", "bedroom"))
    for person, start in starts.items():
        own, began_s = of(recordings, person), time.process_time()
        early = [recording for recording in own if int(recording.trial) <= LAST_EARLY_TRIAL]
        model = teach(early, start)
        times_s.append(time.process_time() - began_s)
        rows[person] = stream(model, own[len(early) :])
        others += stream(model, negatives)
    everyone = [span for spans in rows.values() for span in spans]
    show(f"Taught, {name}", rows | {"all": everyone}, model.card.labels)
    print(f"Teaching took at most {max(times_s):.0f} s of one core")
    show_false_events("these models on rooms, hu-quiet, forbes and bedroom", others)


def taught_on_nexmon(data: Path, start: Packaged) -> None:
    """Each person has four trials of six labels, so one model learns from everyone's first two."""
    recordings = read_recordings([data / "nexmon"])
    model = teach([it for it in recordings if int(it.trial) <= 2], start)
    spans = stream(model, (it for it in recordings if int(it.trial) > 2))
    show("Taught, nexmon", {"trials 3 and 4": spans}, model.card.labels)


def report(data: Path, trained: Trained, out: Path | None) -> None:
    """Print every figure, and write the model as soon as its scores are known."""
    scores = left_out(data, trained)
    if out:
        card = trained.packaged.card.model_copy(update={"scores": scores})
        trained.packaged._replace(card=card).save(out)
    false_events(data, trained)
    corrections(data, trained)
    wiar = read_recordings([data / "wiar"])
    taught(data, "wiar", {person: unseen_by(trained, of(wiar, person)[0]) for person in PEOPLE})
    taught(data, "cai", dict.fromkeys(("p1", "p3", "p5"), trained.packaged))
    taught_on_nexmon(data, trained.packaged)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, help="where to write the model")
    options = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as temporary:
        bundled = train_bundled(options.data, Path(temporary))
    report(options.data, bundled, options.out)
