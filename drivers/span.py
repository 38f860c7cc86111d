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
