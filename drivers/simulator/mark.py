"""What simulated records say of their origin."""

from typing import Final

from ..radios.intel5300.framer import Framer
from ..radios.intel5300.records import NAME, SIMULATED_MARK

SIMULATED_RADIO: Final = NAME


def is_marked_simulated(data: bytes) -> bool:
    """Whether some bytes of a recording are the simulator's."""
    marks = Framer().feed(data).records["reserved"]
    return len(marks) > 0 and bool((marks == SIMULATED_MARK).all())
