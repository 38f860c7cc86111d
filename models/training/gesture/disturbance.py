"""Changes streams of features as another day, or another room, would."""

from typing import Final, NamedTuple

import numpy as np

from ...frontend.frames import Values
from ...gesture.features import DIRECTION, LEAST_DB, LEVELS, PLACE

# For each level, how fast the motion is that it shows, and how much of the noise it holds, in dB.
_SPEED: Final = np.array([-1, -0.4, 0.2, 0.6, 1, -1, -1, -1.2, -1.4, -1.5], np.float32)
_NOISE_DB: Final = np.array([0, 0, 0, 0, 5, -4, 0, 1, 1, 1], np.float32)
_FADING_FRAMES: Final = 6
_PER_DB: Final = np.float32(np.log(10) / 10)


class Disturbance(NamedTuple):
    """How unlike the clips a stream may be. The numbers are standard deviations."""

    pace: float  # of its logarithm
    gain_db: float
    fading_db: float
    place: float  # of the offsets of place features
    same_place: bool

    def scaled(self, factor: float) -> "Disturbance":
        """The same, stronger or weaker."""
        pace, gain_db, fading_db, place = (factor * it for it in self[:4])
        return Disturbance(pace, gain_db, fading_db, place, self.same_place)


def disturb(features: Values, how: Disturbance, rng: np.random.Generator) -> None:
    """Change [stream, frame, feature] in place."""
    n_streams, n_frames, _ = features.shape

    def spread(deviation: float, *shape: int) -> Values:
        return rng.standard_normal((n_streams, *shape), np.float32) * np.float32(deviation)

    # Echoes are stronger or weaker, and fade in and out as the body moves.
    fading = spread(0.7 * how.fading_db, n_frames // _FADING_FRAMES + 2, 1)
    fading = fading.repeat(_FADING_FRAMES, axis=1)
    fading = fading[:, :n_frames] + fading[:, _FADING_FRAMES // 2 :][:, :n_frames]
    levels = features[..., LEVELS]
    middle_db = levels.mean(axis=1, keepdims=True)
    levels += (levels - middle_db) * spread(0.04 * how.gain_db, 1, 1)
    levels += spread(how.gain_db, 1, 1) + spread(how.gain_db / 4, 1, 1) * _SPEED + fading
    # The level at rest is the room's, and would give away clips that were recorded in blocks.
    noise_db = LEAST_DB + np.abs(spread(6, 1, 1)) + _NOISE_DB + spread(1.5, *levels.shape[1:])
    levels[:] = np.log(np.exp(levels * _PER_DB) + np.exp(noise_db * _PER_DB)) / _PER_DB
    levels += spread(0.5, *levels.shape[1:])
    direction = features[..., DIRECTION]
    direction += spread(0.1, *direction.shape[1:])
    if how.same_place:
        place = features[..., PLACE]
        place *= 1 + spread(how.place, 1, place.shape[2])
        place += spread(how.place, 1, place.shape[2])
    else:
        direction[rng.random(n_streams) < 0.5] *= -1
