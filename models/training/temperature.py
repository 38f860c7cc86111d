"""Temperature scaling, which makes a classifier's probabilities as often right as they say."""

from collections.abc import Callable

import numpy as np
from torch import Tensor


def fit_temperature(
    logits: Tensor, loss: Callable[[Tensor], Tensor], least: float = 0.5, most: float = 4.0
) -> float:
    """What to divide logits by for the least loss."""
    candidates: list[float] = np.geomspace(least, most, 43).tolist()
    return min(candidates, key=lambda temperature: float(loss(logits / temperature)))
