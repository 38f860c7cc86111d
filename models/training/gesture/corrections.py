"""Corrects a model with a few clips that it got wrong, and leaves all else as it was.

Training on such clips alone would make the network forget its gestures, whose examples are not
at hand. So its weights stay, and it is overruled only for motion much like that of the clips.
"""

import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Final, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ....drivers.errors import CsidError
from ...datasets.labels import LabelledRecording, fingerprint
from ...datasets.names import name_key
from ...evaluation.classes import is_negative
from ...evaluation.figures import NO_EVENT
from ...evaluation.shares import Share
from ...gesture.features import features_of
from ...store.card import ModelCard
from ...store.model import Model
from .calibration import detections_in
from .classifier import Classifier, spread_of
from .clips import Clip, Variety, clips_of
from .package import Packaged, export
from .training_set import MIN_EXAMPLES

MAX_CORRECTIONS: Final = 200
# In units of the distance that is usual between a new performance and the mean of some.
_RADIUS: Final = 1.14
_SAME_MOTION: Final = 1.5
_OWN_RADIUS: Final = 0.7  # round each single clip
_MAX_SPREAD: Final = 1.2  # times the model's; wider, a ball would take in the true gesture


class Corrected(NamedTuple):
    """A corrected model, and how many of the clips gave just what their label says."""

    packaged: Packaged
    before: Share
    after: Share
    left_out: list[str]


class _Mistake(NamedTuple):
    described: Tensor
    wrong: int
    right: int


class _Watched(Model):
    """Keeps the window of its latest decision, which depends on when the detector woke it."""

    window: Tensor

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        outputs = super().run(inputs)
        names = [output.name for output in self.session.get_outputs()]
        self.window = torch.from_numpy(outputs[names.index("next_window")])
        return outputs


def are_corrections(
    recordings: Sequence[LabelledRecording], card: ModelCard, *, is_named: bool
) -> bool:
    """Whether recordings correct a model, rather than teach gestures in place of its own.

    They do if they bring no new gesture, and too few examples to teach with. If the user
    `is_named` the model, lacking one of its gestures is too few.
    """
    labels = (span.label for recording in recordings for span in recording.spans)
    counts = Counter(name_key(label) for label in labels if not is_negative(label))
    known = {name_key(label) for label in card.labels}
    needed = [counts[label] for label in (known if is_named else counts)]
    return set(counts) <= known and min(needed, default=0) < MIN_EXAMPLES


def correct(
    start: Classifier,
    card: ModelCard,
    recordings: Sequence[LabelledRecording],
    *,
    name: str,
    credit: Sequence[str] = (),
) -> Corrected:
    """`start`, whose card is `card`, with a correction for each clip."""
    spelled = {name_key(label): label for label in card.labels}
    rng = np.random.default_rng(0)
    clips = [clip for it in recordings for clip in clips_of(it, Variety(), rng)]
    left_out = [f"{it.recording.path}: {it.fault}" for it in clips if it.fault and it.recording]
    if not (clips := [clip for clip in clips if not clip.fault]):
        raise CsidError(f"no correction can be used: {left_out[0]}")
    if len(clips) > MAX_CORRECTIONS:
        raise CsidError(
            f"{len(clips)} corrections are over the limit of {MAX_CORRECTIONS}: record "
            f"{MIN_EXAMPLES} examples of each gesture beside them, and teach a model"
        )
    for clip in clips:
        clip.label = spelled.get(name_key(clip.label), NO_EVENT)
    classifier = copy.deepcopy(start)
    model = _Watched(card, export(start, card.labels, card.thresholds["gesture"])[1])
    mistakes = [mistake for clip in clips for mistake in _find_mistakes(start, model, clip)]
    for group in _group(mistakes, start.spread):
        spread = start.spread * _OWN_RADIUS
        for mistake in group:
            _add_ball(classifier, [mistake], spread)
        if len(group) > 1:
            own = spread_of(torch.stack([it.described for it in group]))
            _add_ball(classifier, group, _RADIUS * own.clamp(spread, _MAX_SPREAD * start.spread))

    details = {
        "name": name,
        "trained_on": [*card.trained_on, f"corrected with {len(clips)} clips", *credit],
        "scores": {},  # they were another model's
        "training_files": sorted(
            {*card.training_files, *(fingerprint(r.path) for r in recordings)}
        ),
    }
    graph = export(classifier, card.labels, card.thresholds["gesture"])[1]
    before, after = (_count_right(it, clips) for it in (model, Model(card, graph)))
    packaged = Packaged(card.model_copy(update=details), graph, classifier)
    return Corrected(packaged, before, after, left_out)


def _find_mistakes(classifier: Classifier, model: _Watched, clip: Clip) -> list[_Mistake]:
    """Each wrong event of a clip. Without one, the decision that comes nearest to being wrong."""
    classes, labels = classifier.classes, model.card.labels
    right = classes.index(clip.label)
    if mistakes := [
        _Mistake(classifier.describe(model.window[None])[0], classes.index(event.label), right)
        for event in detections_in(model, clip)
        if event.label != clip.label
    ]:
        return mistakes
    reading = classifier.read(np.concatenate([features_of(it) for it in clip.segments]))
    is_rival = [name != clip.label and (right > 0 or name in labels) for name in classes]
    rivals = (reading.logits / classifier.temperature).softmax(dim=1) * torch.tensor(is_rival)
    confidence, wrong = rivals.max(dim=1)
    at = int((reading.complete * (1 if right else confidence)).argmax())
    return [_Mistake(reading.described[at], int(wrong[at]), right)]


def _count_right(model: Model, clips: Sequence[Clip]) -> Share:
    found = [[event.label for event in detections_in(model, clip)] for clip in clips]
    wanted = [[clip.label] if clip.label in model.card.labels else [] for clip in clips]
    return Share(sum(a == b for a, b in zip(found, wanted, strict=True)), len(clips))


def _group(mistakes: Sequence[_Mistake], spread: Tensor) -> list[list[_Mistake]]:
    """One label, such as `other`, may cover several unlike motions."""
    groups: list[list[_Mistake]] = []
    for mistake in mistakes:
        for group in groups:
            distance = (_centre(group) - mistake.described).norm()
            is_near = distance < _SAME_MOTION * spread * _widening(len(group))
            if is_near and group[0].right == mistake.right:
                group.append(mistake)
                break
        else:
            groups.append([mistake])
    return groups


def _add_ball(classifier: Classifier, group: Sequence[_Mistake], spread: Tensor) -> None:
    one_hot = torch.eye(len(classifier.classes))
    wrong = one_hot[[mistake.wrong for mistake in group]].amax(dim=0)
    classifier.centres = torch.cat([classifier.centres, _centre(group)[None]])
    classifier.radii = torch.cat([classifier.radii, spread[None] * _widening(len(group))])
    classifier.wrong = torch.cat([classifier.wrong, wrong[None]])
    classifier.right = torch.cat([classifier.right, one_hot[[group[0].right]]])


def _centre(group: Sequence[_Mistake]) -> Tensor:
    return torch.stack([mistake.described for mistake in group]).mean(dim=0)


def _widening(n_clips: int) -> float:
    """The mean of few clips is itself off the true mean."""
    return float(np.sqrt(1 + 1 / n_clips))
