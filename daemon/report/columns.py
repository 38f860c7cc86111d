"""Shrinks a series of unknown length to what a picture can show."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

N_COLUMNS: Final = 1200  # no more than the plot has pixels, so that none is skipped


class Columns:
    """The highest values in each column of time. Columns double in width as the series grows."""

    def __init__(self, n_values: int, width_s: float) -> None:
        self.width_s = width_s
        self.highest = np.full((N_COLUMNS, n_values), np.nan)  # [column, value]; NaN if empty

    @property
    def middles_s(self) -> NDArray[np.float64]:
        """The time of each column."""
        return (np.arange(N_COLUMNS) + 0.5) * self.width_s

    def add(self, time_s: NDArray[np.float64], values: NDArray[np.floating]) -> None:
        """Take values, [moment, value], for moments in rising order."""
        while time_s[-1] >= N_COLUMNS * self.width_s:
            halved = np.fmax(self.highest[::2], self.highest[1::2])
            self.highest = np.concatenate([halved, np.full_like(halved, np.nan)])
            self.width_s *= 2
        columns, starts = np.unique((time_s // self.width_s).astype(int), return_index=True)
        self.highest[columns] = np.fmax(self.highest[columns], np.fmax.reduceat(values, starts))
