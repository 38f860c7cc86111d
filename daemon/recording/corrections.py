"""Fetches a running daemon's latest gesture, to be saved under the label that it should have."""

import time
from collections.abc import Sequence
from typing import Final

from ...drivers.errors import CsidError
from ..bulk import LastGestureMessage
from ..bus.client import subscribe

_PATIENCE_S: Final = 10.0


def fetch_last_gesture(endpoint: str, sources: Sequence[str]) -> LastGestureMessage:
    """The latest gesture of any of these sources, with its records."""
    answers: dict[str, LastGestureMessage] = {}
    deadline_s = time.monotonic() + _PATIENCE_S
    with subscribe("last_gesture", endpoint=endpoint) as subscription:
        while len(answers) < len(sources):
            message = subscription.receive(deadline_s - time.monotonic())
            if not isinstance(message, LastGestureMessage):
                raise CsidError(
                    f"the daemon on {endpoint} did not send its last gesture: check that it "
                    "still runs, and restart it if it is older than this csid"
                )
            if message.source in sources:
                answers[message.source] = message
    if not (found := [it for it in answers.values() if it.label is not None and it.data]):
        raise CsidError(
            f"the daemon has seen no gesture on {', '.join(sources)} since it started: "
            "run this just after a gesture event"
        )
    return min(found, key=lambda it: it.age_s)
