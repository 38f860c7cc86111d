"""Sets of moments, as sorted spans that do not touch."""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
from numpy.typing import NDArray


class Intervals:
    """Some segments of one time axis, in seconds. They combine as sets do: `|`, `&` and `-`."""

    def __init__(self, pairs: Iterable[tuple[float, float]] | NDArray[np.float64] = ()) -> None:
        """Join the pairs that overlap or touch."""
        edges = np.array(pairs if isinstance(pairs, np.ndarray) else [*pairs], float).reshape(-1, 2)
        edges = edges[edges[:, 1] > edges[:, 0]]
        starts, ends = edges[edges[:, 0].argsort()].T
        ends = np.maximum.accumulate(ends)
        apart = starts[1:] > ends[:-1]
        self.edges: NDArray[np.float64] = np.column_stack(  # [span, start or end]
            [np.append(starts[:1], starts[1:][apart]), np.append(ends[:-1][apart], ends[-1:])]
        )

    @classmethod
    def union(cls, parts: Iterable["Intervals"]) -> Self:
        """The moments that are in any of the parts."""
        return cls(np.concatenate([np.empty((0, 2)), *(part.edges for part in parts)]))

    @property
    def total_s(self) -> float:
        """How long they last together."""
        return float(np.diff(self.edges).sum())

    def within(self, start_s: float, end_s: float) -> "Intervals":
        """The part between two moments."""
        first = self.edges[:, 1].searchsorted(start_s)
        last = self.edges[:, 0].searchsorted(end_s)
        return Intervals(self.edges[first:last].clip(start_s, end_s))

    def __iter__(self) -> Iterator[tuple[float, float]]:
        return ((start_s, end_s) for start_s, end_s in self.edges.tolist())

    def __bool__(self) -> bool:
        return len(self.edges) > 0

    def __invert__(self) -> "Intervals":
        return Intervals(np.concatenate([[-np.inf], self.edges.ravel(), [np.inf]]))

    def __or__(self, other: "Intervals") -> "Intervals":
        return Intervals.union([self, other])

    def __and__(self, other: "Intervals") -> "Intervals":
        return ~(~self | ~other)

    def __sub__(self, other: "Intervals") -> "Intervals":
        return ~(~self | other)
