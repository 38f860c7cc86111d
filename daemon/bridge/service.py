"""The bridge's loop."""

from contextlib import ExitStack
from typing import Final

import structlog

from ..bus.client import subscribe
from ..config.settings import BridgeConfig
from ..events import DaemonGone, Status
from ..live.notify import Notifier
from ..process.stopping import StopRequest
from .home_assistant import HomeAssistant
from .metrics import Metrics
from .privacy import without_freezes

_TURN_S: Final = 0.2  # the longest wait before a signal or a new connection is seen

log = structlog.get_logger()


def serve(config: BridgeConfig) -> None:
    """Run until a signal says to stop, through any restart of the daemon or the broker."""
    with ExitStack() as stack:
        stop = stack.enter_context(StopRequest())
        home = HomeAssistant(config) if config.mqtt else None
        metrics = Metrics(lambda: bus.missed, (lambda: home.broker.connected) if home else None)
        bus = stack.enter_context(
            subscribe(
                endpoint=config.connect, server_key=config.server_key, client_key=config.client_key
            )
        )
        if config.metrics:
            stack.enter_context(metrics.served_on(config.metrics))
        if home:
            stack.enter_context(home)
        notifier, run = Notifier(), None
        notifier.send("READY=1")
        while not stop.made:
            message = bus.receive(_TURN_S)
            if isinstance(message, DaemonGone):
                log.warning("waiting for the daemon", on=bus.endpoints)
                run = None
            elif isinstance(message, Status) and run != (run := message.run):
                log.info("following the daemon", sources=list(message.sources))
            if message and not config.share_freezes:
                message = without_freezes(message)
            if message:
                metrics.take(message)
                if home:
                    home.take(message)
            if home:
                home.update()
            notifier.feed_watchdog()
