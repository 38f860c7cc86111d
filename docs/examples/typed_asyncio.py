"""Prints gestures and freezes with the typed client: python typed_asyncio.py [ENDPOINT]."""

import asyncio
import sys

from csid.daemon import subscribe
from csid.daemon.events import DaemonGone, FogEnd, Gesture


async def main(endpoint: str | None = None) -> None:
    """Listen for ever, through restarts of the daemon."""
    with subscribe("gesture", "fog.end", endpoint=endpoint) as messages:
        async for message in messages:
            match message:
                case Gesture(label=label, confidence=confidence):
                    print(f"{label} ({confidence:.0%})", flush=True)
                case FogEnd(start_s=start_s, end_s=float(end_s), reason=reason):
                    print(f"a freeze of {end_s - start_s:.1f} s: {reason}", flush=True)
                case DaemonGone(reason=reason):
                    print(f"the daemon is gone: {reason}", flush=True)


asyncio.run(main(*sys.argv[1:]))
