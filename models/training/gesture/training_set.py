"""Checks what a gesture model is to learn from, before any training."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from ....drivers.errors import CsidError
from ...datasets.labels import LabelledRecording
from ...datasets.names import name_key
from ...evaluation.classes import NEGATIVE_LABELS, is_negative
from ...evaluation.figures import NO_EVENT
from .clips import Clip, Variety, clips_of

MIN_EXAMPLES: Final = 4
MAX_CLASSES: Final = 100
MAX_CLIPS: Final = 20_000
LAST_TRIALS: Final = "the last trials of each label"
_SETUP: Final = "set-up "
_MAX_FOLDS: Final = 3
_HELD_OUT_SHARE: Final = 0.3


@dataclass
class TrainingSet:
    """Clips, ready to train on."""

    clips: list[Clip]
    classes: list[str]  # all that the network tells apart; the first is no gesture
    labels: list[str]  # those that become events
    left_out: list[str]  # for the user: each clip that could not be used, and why


def prepare(
    recordings: Sequence[LabelledRecording],
    backgrounds: Sequence[LabelledRecording],
    gestures: Sequence[str],
    variety: Variety,
    rng: np.random.Generator,
    advance: Callable[[], None],
) -> TrainingSet:
    """Read and check the recordings. Labels beyond `gestures`, if given, yield no event."""
    counts = Counter(m.label for r in recordings for m in r.spans if not is_negative(m.label))
    names = {name_key(label): label for label in sorted(counts)}
    if unknown := [name for name in gestures if name_key(name) not in names]:
        raise CsidError(f"no recording is labelled {unknown[0]!r}: there are {', '.join(counts)}")
    labels = list(dict.fromkeys(names[name_key(name)] for name in gestures)) or sorted(counts)
    if not labels:
        raise CsidError(f"there is no gesture to learn: {', '.join(NEGATIVE_LABELS)} mean none")
    if len(counts) > MAX_CLASSES or counts.total() > MAX_CLIPS:
        raise CsidError(f"the limits are {MAX_CLASSES} labels and {MAX_CLIPS:,} examples")
    _check_counts(counts, labels, [])

    clips, left_out = [], []
    for whole, group in ((False, recordings), (True, backgrounds)):
        for recording in group:
            for clip in clips_of(recording, variety, rng, whole=whole):
                if clip.fault:
                    left_out.append(f"{recording.path}: {clip.fault}")
                else:
                    clips.append(clip)
            advance()
    _check_counts(Counter(clip.label for clip in clips), labels, left_out)
    return TrainingSet(clips, [NO_EVENT, *sorted(counts)], labels, left_out)


def _check_counts(counts: Counter[str], labels: Sequence[str], left_out: Sequence[str]) -> None:
    if few := [
        f"{label!r} has {counts[label]}" for label in labels if counts[label] < MIN_EXAMPLES
    ]:
        why = f" ({len(left_out)} could not be used, such as {left_out[0]})" if left_out else ""
        raise CsidError(
            f"too few examples: {', '.join(few)}{why}; record at least {MIN_EXAMPLES} of each, "
            "better 10"
        )


def held_out_parts(training_set: TrainingSet) -> dict[str, list[Clip]]:
    """The clips to keep back in turn, by name.

    These are people, and set-ups whose person is unknown. With one person they are set-ups, and
    with one of those the last trials. Never a random share: neighbouring clips are too alike.
    """
    wanted = set(training_set.labels)
    for name_of in (_person_or_setup, _setup):
        parts: dict[str, list[Clip]] = {}
        for clip in training_set.clips:
            if clip.recording and (name := name_of(clip.recording)):
                parts.setdefault(name, []).append(clip)
        whole = [name for name, own in parts.items() if wanted <= {clip.label for clip in own}]
        if len(whole) > 1:
            # People first, so that each group gets its share of people and of set-ups.
            whole.sort(key=lambda name: (name.startswith(_SETUP), name))
            names, n_folds = whole + sorted(set(parts) - set(whole)), min(len(whole), _MAX_FOLDS)
            groups = [names[fold::n_folds] for fold in range(n_folds)]
            return {", ".join(g): [clip for name in g for clip in parts[name]] for g in groups}

    last = []
    for label in training_set.classes:
        own = sorted((c for c in training_set.clips if c.label == label), key=_trial_order)
        last += own[len(own) - round(_HELD_OUT_SHARE * len(own)) :]
    return {LAST_TRIALS: last}


def _person_or_setup(recording: LabelledRecording) -> str:
    is_known = name_key(recording.person) not in ("", "unknown")
    return recording.person if is_known else _setup(recording)


def _setup(recording: LabelledRecording) -> str:
    return recording.setup and _SETUP + recording.setup


def _trial_order(clip: Clip) -> int:
    trial = clip.recording.trial if clip.recording else ""
    return int(trial) if trial.isdecimal() else 0  # without numbers, the order as listed
