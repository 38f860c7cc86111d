"""Beeps a walking beat while a live freeze lasts: python cue.py [ENDPOINT]."""

import sys
import time

from csid.daemon import subscribe
from csid.daemon.events import DaemonGone, FogEnd, FogStart, Status

BEAT_S = 0.6  # 100 steps a minute

freezes: set[str] = set()
beat_due_s = 0.0
with subscribe("fog", "status", endpoint=sys.argv[1] if sys.argv[1:] else None) as bus:
    while True:
        was_cueing = bool(freezes)
        match bus.receive(timeout_s=max(0, beat_due_s - time.monotonic()) if freezes else 1):
            case FogStart(origin="live", episode=episode):  # a replay must not cue anyone
                freezes.add(episode)
            case FogEnd(episode=episode):
                freezes.discard(episode)
            case Status(sources=sources):  # makes up for a late start or a lost message
                live = [source for source in sources.values() if source.origin == "live"]
                freezes = {source.episode for source in live if source.episode}
            case DaemonGone():  # no fog.end can come now
                freezes.clear()
        if bool(freezes) != was_cueing:
            print("cue on" if freezes else "cue off", flush=True)
        if freezes and time.monotonic() >= beat_due_s:
            print("\a", end="", flush=True)  # the terminal's bell: put your speaker here
            beat_due_s = time.monotonic() + BEAT_S
