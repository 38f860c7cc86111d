"""Builds short streams from clips, with a target for each decision."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ...frontend.v1 import DOPPLER_HZ, FRAMES_PER_DECISION
from ...gesture.features import BALANCE, BALANCE_RISE, DOPPLER_RISE, N_SPECTRA, level_db
from ...gesture.scoring import NO_GESTURE
from .clips import Clip, View

IGNORE: Final = -100
_SIMULATED: Final = ""  # in place of a person and set-up
N_FRAMES: Final = 72
_SEEN_AFTER: Final = 2  # frames after its last one, from which an action can be known to be over
_DUE_FRAMES: Final = 8  # for so long it then counts as just completed
_MIRROR: Final = [*range(len(DOPPLER_HZ) - 2, -1, -1), len(DOPPLER_HZ) - 1]
_SPEED: Final = (np.abs(DOPPLER_HZ) / 4 - 1.5).astype(np.float32)


class Batch(NamedTuple):
    """Streams and their targets."""

    features: torch.Tensor  # [stream, frame, feature]
    classes: torch.Tensor  # [stream, decision]; 0 is no gesture
    complete: torch.Tensor  # [stream, decision]; 0, 1 or IGNORE


class Batches:
    """Endless augmented batches. `variety` scales how unlike the clips they may be."""

    def __init__(
        self,
        clips: Sequence[Clip],
        classes: Sequence[str],
        variety: float,
        rng: np.random.Generator,
    ) -> None:
        self._rng, self._variety, self._classes = rng, variety, classes
        # A class, then a person and set-up, then a clip: so that no one person sets the norm.
        groups: dict[str, dict[str, list[Clip]]] = defaultdict(lambda: defaultdict(list))
        for clip in clips:
            source = clip.recording
            key = (
                f"{source.person} {source.setup}" if source and not source.simulated else _SIMULATED
            )
            groups[clip.label][key].append(clip)
        self._clips = [clip for by in groups.values() for group in by.values() for clip in group]
        odds = []
        for label, by_source in groups.items():
            share = max(1.5, 0.35 * len(groups)) if label == NO_GESTURE else 1
            sizes = {key: min(len(group), 20) ** 0.5 for key, group in by_source.items()}
            if _SIMULATED in sizes and len(sizes) > 1:
                real = sum(sizes.values()) - sizes[_SIMULATED]
                sizes[_SIMULATED] = real * (0.6 if label == NO_GESTURE else 0.15)
            for key, group in by_source.items():
                odds += [share * sizes[key] / sum(sizes.values()) / len(group)] * len(group)
        self._odds = np.cumsum(odds) / sum(odds)
        self._rests: dict[int, NDArray[np.intp]] = {}

    def draw(self, n_streams: int) -> Batch:
        """The next batch."""
        features, classes, complete = map(
            np.stack, zip(*(self._stream() for _ in range(n_streams)), strict=True)
        )
        features = self._disturb(features).reshape(n_streams, N_FRAMES, -1)
        last = np.s_[:, FRAMES_PER_DECISION - 1 :: FRAMES_PER_DECISION]
        return Batch(*map(torch.from_numpy, (features, classes[last], complete[last])))

    def _pick(self) -> tuple[int, View]:
        clip = self._clips[int(self._odds.searchsorted(self._rng.random()))]
        view = clip.views[int(self._rng.integers(len(clip.views)))]
        return self._classes.index(clip.label), view

    def _stream(self) -> tuple[NDArray[np.float32], NDArray[np.int64], NDArray[np.float32]]:
        rng = self._rng
        target, view = self._pick()
        classes, complete = np.zeros(N_FRAMES, np.int64), np.zeros(N_FRAMES, np.float32)
        # A pace that drifts, as a path through the clip's frames.
        knots = rng.normal(0, 0.1 * self._variety) + rng.normal(0, 0.2 * self._variety, 8)
        pace = np.exp(np.interp(np.arange(N_FRAMES), np.linspace(0, N_FRAMES, 8), knots))
        if view.action is None:
            start = rng.uniform(-4, max(len(view.features) - N_FRAMES / 2, 1))
            features = self._sample(view, np.abs(start + pace.cumsum()))
            return self._cut_short(features) if rng.random() < 0.4 else features, classes, complete

        first, last = view.action
        chance = rng.random()
        too_late = chance < 0.06  # only the end of the action is there
        if chance < 0.16:
            start = first + (last - first) * (
                rng.uniform(0.7, 1) if too_late else rng.uniform(0, 0.2)
            )
        else:
            start = first - rng.uniform(2, max(3, min(30, N_FRAMES - 14 - (last - first))))
        position = start + pace.cumsum() - 1
        features = self._sample(view, position)
        if too_late:
            return features, classes, complete
        onset, middle, end = position.searchsorted([first, first + 0.5 * (last - first), last])
        if onset > 14 and rng.random() < 0.5:
            self._lead_in(features, classes, complete, int(rng.integers(6, onset - 6)))
        due = end + _SEEN_AFTER
        classes[middle:], classes[max(end - 2, middle) : due + _DUE_FRAMES] = IGNORE, target
        complete[max(end - 1, 0) :], complete[due : due + _DUE_FRAMES] = IGNORE, 1
        complete[due + 2 * _DUE_FRAMES :] = 0
        return features, classes, complete

    def _cut_short(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """Make motion begin and end. A recorded walk never stops, and a stop is no gesture."""
        rng = self._rng
        end = rng.uniform(16, N_FRAMES - 6)
        start = end - rng.uniform(16, 90)
        corners = [start - rng.uniform(2, 8), start, end, end + rng.uniform(2, 10)]
        share = np.interp(np.arange(N_FRAMES), corners, [0, 1, 1, 0])[:, None, None]
        rise_db = features[:, BALANCE_RISE.start :]
        change_db = (1 - share) * (rng.normal(1.5, 1, rise_db.shape) - rise_db)
        features[:, BALANCE] += change_db[:, :2]
        rise_db += change_db
        return features

    def _lead_in(
        self,
        features: NDArray[np.float32],
        classes: NDArray[np.int64],
        complete: NDArray[np.float32],
        n_frames: int,
    ) -> None:
        """Open a stream with the end of some other motion."""
        _, view = self._pick()
        last = view.action[1] + 2 if view.action else self._rng.integers(len(view.features))
        other = self._sample(view, last - np.arange(n_frames, dtype=np.float64)[::-1])
        rise_db = other[:, BALANCE_RISE]
        floor_db = features[0, BALANCE] - features[0, BALANCE_RISE]
        features[:n_frames] = other
        features[:n_frames, BALANCE] = floor_db + rise_db
        if view.action:
            classes[: n_frames + 6], complete[: n_frames + 6] = IGNORE, IGNORE

    def _sample(self, view: View, position: NDArray[np.float64]) -> NDArray[np.float32]:
        """The features at fractional frames. Beyond its ends a clip goes on as it is at rest."""
        features = view.features
        if (rest := self._rests.get(id(view))) is None:
            level = features[:, BALANCE].mean(axis=(1, 2)) + 0.1 * level_db(features)
            rest = self._rests[id(view)] = level.argsort()[: max(2, len(level) // 8)]
        below = np.floor(position).astype(np.intp)
        share = (position - below).astype(np.float32)[:, None, None]
        rows = np.stack([below, below + 1])
        outside = (rows < 0) | (rows >= len(features))
        rows[outside] = rest[self._rng.integers(len(rest), size=outside.sum())]
        mixed: NDArray[np.float32] = features[rows[0]] * (1 - share) + features[rows[1]] * share
        return mixed

    def _disturb(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """The same motion in other rooms; [stream, frame, spectrum, bin]."""
        rng, n_streams = self._rng, len(features)

        def spread(deviation: float, *shape: int) -> NDArray[np.float32]:
            draws = rng.standard_normal((n_streams, *shape), np.float32)
            return draws * np.float32(deviation * self._variety)

        floor_db = features[:, :, BALANCE] - features[:, :, BALANCE_RISE]
        rise_db = features[:, :, BALANCE_RISE.start :]
        # Echoes are stronger or weaker, and fade in and out as the body moves.
        fading = spread(1.2, N_FRAMES // 6 + 2, N_SPECTRA - 2, 1).repeat(6, axis=1)
        fading = (fading[:, :N_FRAMES] + fading[:, 3 : N_FRAMES + 3]) * np.float32(0.7)
        gain_db = spread(2, 1, 1, 1) + spread(1.5, 1, 3, 1) + spread(0.8, 1, 1, 1) * _SPEED + fading
        rise_db = rise_db * np.exp(spread(0.1, 1, 1, 1))
        rise_db += gain_db * np.clip(rise_db / 8, 0, 1)
        # The level at rest is the room's, and would give away clips that were recorded in blocks.
        extra_db = np.abs(rng.standard_normal((n_streams, 1, 1, 1), np.float32)) * 2
        extra_db = np.maximum(extra_db + spread(1, 1, 1, 1) * _SPEED, 0)
        extra = 10 ** (extra_db / 10) - 1
        rise_db = 10 * np.log10(10 ** (rise_db / 10) + extra) + spread(0.6, *rise_db.shape[1:])
        features[:, :, BALANCE] = floor_db + rise_db[:, :, :2] + spread(2, 1, 1, 1)
        features[:, :, BALANCE_RISE.start :] = rise_db - extra_db + spread(0.7, 1, 1, 1)
        features[:, :, DOPPLER_RISE] += spread(0.7, 1, 1, 1)
        if self._variety > 0.5:  # another room has its antennas elsewhere; the same room has not
            mirrored = rng.random(n_streams) < 0.3
            features[mirrored] = features[mirrored][..., _MIRROR]
        return features
