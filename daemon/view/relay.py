"""What one open page is sent: the bus, the journal's last day, and a beat."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import Final, NamedTuple

from aiohttp import web

from ...drivers.errors import CsidError
from ..bus.client import Subscription
from ..bus.endpoints import ipc_path, is_live_endpoint
from ..events import DaemonGone, Status
from .history import history_message, usual_journal

_BEAT_S: Final = 0.5  # by which a page knows that its link is neither stalled nor behind


class Relay(NamedTuple):
    """The same for every page."""

    subscribe: Callable[[], Subscription]
    journal: Path | None  # if the user has named it
    keeps_port: bool

    async def serve(self, browser: web.WebSocketResponse) -> None:
        """Until cancelled. A page that falls behind loses messages at ZeroMQ's limit."""
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(_beat(browser))
                try:
                    with self.subscribe() as subscription:
                        await self._follow(subscription, browser, tasks)
                except CsidError as error:
                    await browser.send_json({"topic": "view.error", "message": str(error)})
                    await browser.close()
        except* ConnectionError:
            pass  # the page has gone

    async def _follow(
        self, subscription: Subscription, browser: web.WebSocketResponse, tasks: asyncio.TaskGroup
    ) -> None:
        endpoints = subscription.endpoints
        hello = {"topic": "view.hello", "bus": endpoints, "keeps_port": self.keeps_port}
        await browser.send_json(hello)
        run = None  # the one that history was last sent for
        if self.journal:
            tasks.create_task(_send_history(browser, self.journal))
        async for message in subscription:
            await browser.send_str(message.to_json())
            if isinstance(message, Status) and message.run != run:
                run, named = message.run, message.journal and message.journal.folder
                folder = Path(named) if named and ipc_path(endpoints[0]) else None
                tasks.create_task(_send_history(browser, self.journal or folder))
            elif isinstance(message, DaemonGone) and run is None and not self.journal:
                run, folder = "", usual_journal() if is_live_endpoint(endpoints[0]) else None
                tasks.create_task(_send_history(browser, folder))
            await asyncio.sleep(0)  # a flood must not keep other pages waiting


async def _beat(browser: web.WebSocketResponse) -> None:
    while True:
        await browser.send_json({"topic": "view.beat", "clock_s": time.monotonic()})
        await asyncio.sleep(_BEAT_S)


async def _send_history(browser: web.WebSocketResponse, folder: Path | None) -> None:
    await browser.send_json(await asyncio.to_thread(history_message, folder))
