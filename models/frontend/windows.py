"""Stage 4: follows one channel through each window, and puts its samples on an even grid.

Short waits are bridged by straight lines. Longer ones are holes, which get no weight: a line
through them would pass for slow motion.
"""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .averaging import Samples
from .covariance import SHARE
from .frames import SAMPLE_RATE_HZ, SAMPLES_PER_WINDOW, WINDOW_S, Values
from .linking import APART, LEAP_RATIO, MIN_LEAP

GRID_S: Final = (np.arange(SAMPLES_PER_WINDOW) + 0.5) / SAMPLE_RATE_HZ - WINDOW_S  # before its end
TAPER: Final = (np.sin(np.pi * GRID_S / WINDOW_S) ** 2).astype(np.float32)  # Hann's
REACH_S: Final = WINDOW_S + 0.125  # a sample before the window bridges the way into it
_HOLE_RATIO: Final = 3.3  # times the mean wait
_MAX_BRIDGE_S: Final = 0.26
_MIN_HOLE_S: Final = 0.02
_MAX_GROWTH: Final = 300.0
_MAX_HARMLESS: Final = 0.15
_LOYALTY: Final = 1.6  # another channel must be so much heavier to be followed instead


class Windows(NamedTuple):
    """The followed channel in each window."""

    values: Values  # [window, time, stream, group, value]
    weights: Values  # [window, time], the taper, and 0 in holes
    rate_hz: Values  # [window], of the samples between holes
    packet_rate_hz: Values  # [window], the same before averaging
    noise: Values  # [window], of one packet, at most
    foreign: Values  # [window], the share of the packets that were not followed
    middle: NDArray[np.intp]  # [window], a followed sample near the middle
    is_new: NDArray[np.bool_]  # [window], the last window followed another channel


class Follower:
    """Cuts the windows of one segment."""

    def __init__(self) -> None:
        self._followed_s = -np.inf  # a late sample of the channel that the last window followed

    def cut(self, samples: Samples, ends_s: NDArray[np.float64]) -> Windows:
        """The windows that end at these times."""
        time_s = samples.time_s
        lasts = np.maximum(time_s.searchsorted(ends_s) - 1, 0)
        firsts = np.minimum(time_s.searchsorted(ends_s - REACH_S), lasts)
        grid_s = ends_s[:, None] + GRID_S
        after = time_s.searchsorted(grid_s)
        before, after = np.minimum(np.maximum([after - 1, after], firsts[:, None]), lasts[:, None])
        foreign, is_new = np.zeros(len(ends_s), np.float32), np.zeros(len(ends_s), bool)
        n_long = np.concatenate([[0], (samples.step > MIN_LEAP).cumsum()])
        doubtful = np.flatnonzero(n_long[lasts + 1] > n_long[firsts + 1])
        if doubtful.size:
            doubtful = doubtful[_has_leap(samples, firsts[doubtful], lasts[doubtful])]
        late_s = np.concatenate([[self._followed_s], time_s[before[:, SAMPLES_PER_WINDOW // 2]]])
        for at in doubtful.tolist():
            own = slice(firsts[at], lasts[at] + 1)
            followed, foreign[at] = _follow(samples, own, ends_s[at], late_s[at])
            places = time_s[followed].searchsorted(grid_s[at])
            before[at] = followed[np.maximum(places - 1, 0)]
            after[at] = followed[np.minimum(places, len(followed) - 1)]
            is_new[at] = late_s[at] not in time_s[followed]
            late_s[at + 1] = time_s[before[at, SAMPLES_PER_WINDOW // 2]]
        self._followed_s = late_s[-1]
        is_new |= late_s[:-1] < time_s[firsts]

        apart_s = time_s[after] - time_s[before]
        is_between = apart_s > 0
        share = is_between * (grid_s - time_s[before]) / np.maximum(apart_s, 1e-9)
        wait_s = np.maximum(apart_s, 1 / SAMPLE_RATE_HZ).astype(np.float32)
        mean_wait_s = 1 / np.maximum(_mean(1 / wait_s, is_between), 1)
        longest_s = np.clip(_HOLE_RATIO * mean_wait_s, _MIN_HOLE_S, _MAX_BRIDGE_S)
        is_covered = is_between & (wait_s <= longest_s[:, None])
        is_timed = np.where(is_covered.any(axis=1, keepdims=True), is_covered, is_between)
        rate_hz: Values = np.exp(-_mean(np.log(wait_s), is_timed))
        earlier, values = samples.values[before], samples.values[after]
        values -= earlier
        values *= share.astype(np.float32)[:, :, None, None, None]
        values += earlier
        n_packets = samples.n_packets[before].astype(np.float32)
        per_packet = _mean(1 / n_packets, is_timed)
        return Windows(
            values,
            TAPER * is_covered,
            rate_hz,
            rate_hz / np.maximum(per_packet, np.float32(0.01)),
            np.sort(samples.noise[before], axis=1)[:, SAMPLES_PER_WINDOW // 2],
            foreign,
            before[:, SAMPLES_PER_WINDOW // 2],
            is_new,
        )


def _mean(values: NDArray[np.floating], is_counted: NDArray[np.bool_]) -> Values:
    counts = np.maximum(is_counted.sum(axis=1, dtype=np.float32), 1)
    mean: Values = (values * is_counted).sum(axis=1) / counts
    return mean


def _longest_steps(distance: Values) -> Values:
    """How long each sample's step may be, [..., sample], going by the links on either side."""
    padded = np.zeros((*distance.shape[:-1], distance.shape[-1] + 6), np.float32)
    padded[..., 3:-3] = distance * (distance < APART)
    # The median of each three, because another leap may be near.
    a, b, c = padded[..., :-2], padded[..., 1:-1], padded[..., 2:]
    median = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    longest: Values = np.clip(
        LEAP_RATIO * np.maximum(median[..., :-4], median[..., 4:]), MIN_LEAP, 1
    )
    return longest


def _has_leap(
    samples: Samples, firsts: NDArray[np.intp], lasts: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """A quick look at each window, which spares most of them `_follow`."""
    rows = firsts[:, None] + np.arange((lasts - firsts).max() + 1)
    inside, rows = rows <= lasts[:, None], np.minimum(rows, lasts[:, None])
    leaps = samples.step[rows] * inside > _longest_steps(samples.distance[rows] * inside)
    has_leap: NDArray[np.bool_] = leaps[:, 1:].any(axis=1)
    return has_leap


def _follow(
    samples: Samples, own: slice, end_s: float, followed_s: float
) -> tuple[NDArray[np.intp], float]:
    """The samples of a window's heaviest chain of links, and the share of packets outside it."""
    window = samples[own]
    longest = _longest_steps(window.distance)
    # A fast link's steps do not grow in a moment. At a segment's start every channel is new, and
    # their long first links would pass for each other's ordinary neighbours.
    if len(window) > SAMPLES_PER_WINDOW // 2 or own.start == 0:
        usual = np.sort(window.distance)[len(window) // 2]
        longest = np.minimum(longest, max(_MAX_GROWTH * usual, MIN_LEAP))
    taper = np.sin(np.pi * np.minimum(end_s - window.time_s, WINDOW_S) / WINDOW_S) ** 2
    weights = (taper + 1e-6) * window.n_packets
    is_followed = _heaviest_chain(window, longest, longest, weights, followed_s)
    # After a wait, motion makes a long link too. One within the motion's own size does no harm.
    values = window.values[is_followed, 0]
    shares = values[0, :, SHARE] / (values[0, :, SHARE].sum() + 1e-12)
    harmless = min(LEAP_RATIO * values[..., :SHARE].var(axis=0).sum(axis=1) @ shares, _MAX_HARMLESS)
    if ((window.distance > longest) & (window.distance <= harmless)).any():
        is_followed = _heaviest_chain(
            window, longest, np.maximum(longest, harmless), weights, followed_s
        )
    foreign = window.n_packets[~is_followed].sum() / window.n_packets.sum()
    return own.start + np.flatnonzero(is_followed), foreign


def _heaviest_chain(
    window: Samples,
    longest_step: Values,
    longest_link: Values,
    weights: NDArray[np.float64],
    followed_s: float,
) -> NDArray[np.bool_]:
    order = np.arange(len(window))
    lag = window.lag * ((window.distance <= longest_link) & (window.lag <= order))
    if len(window) < SAMPLES_PER_WINDOW:  # on a slow link, motion often returns to where it was
        lag[window.step <= longest_step] = 1
    if lag[1:].all():  # the usual case: every sample leads back to the first
        return np.ones(len(window), bool)
    roots = np.maximum(order - lag, 0)
    while not np.array_equal(roots, further := roots[roots]):
        roots = further
    totals = np.bincount(roots, weights)
    totals[roots[window.time_s == followed_s]] *= _LOYALTY
    is_heaviest: NDArray[np.bool_] = roots == totals.argmax()
    return is_heaviest
