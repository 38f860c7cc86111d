"""A label on a part of a stream."""

import math
from typing import NamedTuple


class Span(NamedTuple):
    """What happens between two moments of stream time. Without them it labels a whole clip."""

    label: str
    start_s: float = 0.0
    end_s: float = math.inf

    @property
    def is_whole_clip(self) -> bool:
        """Whether the action lies somewhere in the recording, at a time that is not marked."""
        return self.end_s == math.inf

    def overlap_s(self, start_s: float, end_s: float) -> float:
        """How much of the time between two moments it covers."""
        return max(min(self.end_s, end_s) - max(self.start_s, start_s), 0)
