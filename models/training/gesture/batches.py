"""Builds short streams from clips, with a target for each decision."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ...evaluation.figures import NO_EVENT
from ...frontend.frames import FRAMES_PER_DECISION, Values
from ...gesture.features import PLACE, level_db
from .clips import Clip
from .disturbance import Disturbance, disturb

Indices = NDArray[np.intp]

IGNORE: Final = -100
_SIMULATED: Final = ""  # in place of a person and set-up
SEEN_AFTER: Final = 4  # frames after its last one, from which an action can be known to be over
_DUE_FRAMES: Final = 6  # for so long it then counts as just completed
_SPARE_FRAMES: Final = 28  # in a stream, beside a long action
_N_REST_FRAMES: Final = 6
_N_KNOTS: Final = 8


class Batch(NamedTuple):
    """Streams and their targets."""

    features: torch.Tensor  # [stream, frame, feature]
    classes: torch.Tensor  # [stream, decision]; 0 is no gesture
    complete: torch.Tensor  # [stream, decision]; 0, 1 or IGNORE


class Batches:
    """Endless batches, each stream a view of a clip at a pace that drifts."""

    def __init__(
        self,
        clips: Sequence[Clip],
        classes: Sequence[str],
        disturbance: Disturbance,
        rng: np.random.Generator,
    ) -> None:
        self._rng, self.disturbance = rng, disturbance
        views = [view for clip in clips for view in clip.views]
        n_views = [len(clip.views) for clip in clips]
        self._odds = (_odds(clips) / n_views).repeat(n_views)
        self._class = np.repeat([classes.index(clip.label) for clip in clips], n_views)
        self._frames = np.concatenate([view.features for view in views])
        self._length = np.array([len(view.features) for view in views])
        self._offset = self._length.cumsum() - self._length
        self._first, self._last = np.array([view.action or (0, 0) for view in views]).T
        self._rests = np.array(
            [np.resize(_quietest(view.features), _N_REST_FRAMES) for view in views]
        )
        lengths = (self._last - self._first)[self._class > 0]
        self.action_frames = int(np.percentile(lengths, 90))  # nearly all actions fit in so many
        longest = self.action_frames + _SPARE_FRAMES
        self._n_frames = longest // FRAMES_PER_DECISION * FRAMES_PER_DECISION
        self._time = np.arange(self._n_frames)
        knots = np.linspace(0, self._n_frames, _N_KNOTS)
        self._between_knots = np.array([np.interp(self._time, knots, k) for k in np.eye(_N_KNOTS)])

    def draw(self, n_streams: int) -> Batch:
        """The next batch."""
        rng, time = self._rng, self._time
        views = self._pick(self._odds, n_streams)
        first, last, target = self._first[views], self._last[views], self._class[views]
        room = np.clip(self._n_frames - 10 - (last - first), 3, 30)
        start = first - rng.uniform(2, room)
        # A stream may open within an action. With only its end there, it is no gesture.
        chance = rng.random(n_streams)
        is_late = chance < 0.05
        share = np.where(is_late, rng.uniform(0.7, 1, n_streams), rng.uniform(0, 0.15, n_streams))
        start = np.where(chance < 0.13, first + share * (last - first), start)
        anywhere = rng.uniform(-12, np.maximum(self._length[views] - self._n_frames / 2, 1))
        start, is_background = np.where(target == 0, anywhere, start), target == 0
        spread = self.disturbance.pace
        knots = rng.normal(0, spread / 2, (n_streams, 1)) + rng.normal(
            0, spread, (n_streams, _N_KNOTS)
        )
        position = start[:, None] + np.exp(knots @ self._between_knots).cumsum(axis=1) - 1
        features = self._sample(views, position)

        is_action = ~is_background & ~is_late
        onset, middle, end = (
            np.where(is_action, (position < at[:, None]).sum(axis=1), 2 * self._n_frames)[:, None]
            for at in (first, (first + last) / 2, last)
        )
        due = end + SEEN_AFTER
        classes = np.where(time >= middle, IGNORE, 0)
        is_told = (time >= np.maximum(end - 1, middle)) & (time < due + _DUE_FRAMES)
        classes = np.where(is_told, target[:, None], classes)
        complete = np.where((time >= end) & (time < due + 2 * _DUE_FRAMES), IGNORE, 0)
        complete[(time >= due) & (time < due + _DUE_FRAMES)] = 1

        led = np.flatnonzero(is_action & (onset[:, 0] > 14) & (rng.random(n_streams) < 0.3))
        is_lead = self._lead_in(features, led, rng.integers(6, onset[led] - 6))
        classes[led], complete[led] = (
            np.where(is_lead, IGNORE, it[led]) for it in (classes, complete)
        )
        cut = np.flatnonzero(is_background & (rng.random(n_streams) < 0.4))
        self._cut_short(features, cut, views[cut])
        if self.disturbance.same_place:
            moved = np.flatnonzero(is_background & (rng.random(n_streams) < 0.6))
            self._move_to_the_place(features, moved)
        disturb(features, self.disturbance, rng)
        decisions = np.s_[:, FRAMES_PER_DECISION - 1 :: FRAMES_PER_DECISION]
        return Batch(
            torch.from_numpy(features),
            torch.from_numpy(classes[decisions]),
            torch.from_numpy(complete[decisions].astype(np.float32)),
        )

    def _pick(self, odds: NDArray[np.float64], count: int) -> Indices:
        limits = odds.cumsum()
        views: Indices = limits.searchsorted(self._rng.random(count) * limits[-1])
        return views

    def _sample(self, views: Indices, position: NDArray[np.float64]) -> Values:
        """The features at fractional frames. Beyond its ends a clip goes on as it is at rest."""
        below = np.floor(position).astype(np.intp)
        share = (position - below).astype(np.float32)[..., None]
        rows, own = np.stack([below, below + 1]), views[:, None]
        rests = self._rests[own, self._rng.integers(_N_REST_FRAMES, size=rows.shape)]
        rows = np.where((rows < 0) | (rows >= self._length[own]), rests, rows)
        before, after = self._frames[rows + self._offset[own]]
        mixed: Values = before + share * (after - before)
        return mixed

    def _lead_in(self, features: Values, streams: Indices, n_frames: Indices) -> NDArray[np.bool_]:
        """Open some streams with the end of another motion, and tell which frames it bears on."""
        others = self._pick(self._odds, len(streams))
        anywhere = self._rng.integers(self._length[others])
        last = np.where(self._class[others] > 0, self._last[others] + 2, anywhere)
        lead = self._sample(others, (last[:, None] - n_frames + self._time).astype(np.float64))
        features[streams] = np.where((self._time < n_frames)[..., None], lead, features[streams])
        return self._time < n_frames + 6

    def _cut_short(self, features: Values, streams: Indices, views: Indices) -> None:
        """Make motion begin and end. A recorded walk never stops, and a stop is no gesture."""
        rng, shape = self._rng, (len(streams), 1)
        end = rng.uniform(16, self._n_frames - 6, shape)
        rise = (self._time - end + rng.uniform(12, 90, shape)) / rng.uniform(2, 8, shape)
        share = np.minimum(rise, (end - self._time) / rng.uniform(2, 10, shape)).clip(-1, 0) + 1
        calm = self._pick(self._odds * (self._class > 0), len(views))
        rest = self._sample(calm, np.full(share.shape, -2.0))
        features[streams] = rest + share[..., None] * (features[streams] - rest)

    def _move_to_the_place(self, features: Values, streams: Indices) -> None:
        """Give other motion the place features of a gesture, so that they alone decide nothing."""
        donors = self._pick(self._odds * (self._class > 0), len(streams))
        first, last = self._first[donors, None], self._last[donors, None]
        # A random walk through the action keeps its place and loses its course.
        walk = self._rng.normal(0, 2, (len(streams), self._n_frames)).cumsum(axis=1)
        length = last - first + 1
        position = first + np.abs((walk + self._rng.uniform(0, length)) % (2 * length) - length)
        features[streams, :, PLACE] = self._sample(donors, position)[..., PLACE]


def _quietest(features: Values) -> Indices:
    return level_db(features).argsort()[: max(2, len(features) // 8)]


def _odds(clips: Sequence[Clip]) -> NDArray[np.float64]:
    """A class, then a person and set-up, then a clip: so that no one person sets the norm."""
    groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, clip in enumerate(clips):
        source = clip.recording
        key = f"{source.person} {source.setup}" if source and not source.simulated else _SIMULATED
        groups[clip.label][key].append(index)
    odds = np.zeros(len(clips))
    for label, by_source in groups.items():
        share = max(1.5, 0.25 * len(groups)) if label == NO_EVENT else 1
        sizes = {key: min(len(group), 20) ** 0.5 for key, group in by_source.items()}
        if _SIMULATED in sizes and len(sizes) > 1:
            real = sum(sizes.values()) - sizes[_SIMULATED]
            sizes[_SIMULATED] = real * (0.6 if label == NO_EVENT else 0.3)
        for key, group in by_source.items():
            odds[group] = share * sizes[key] / sum(sizes.values()) / len(group)
    return odds
