"""Serves the page, and gives each open page a subscription of its own."""

import asyncio
import errno
import os
import socket
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final

from ...drivers.errors import CsidError
from ..bus.client import Subscription
from ..events import TOPICS
from ..process.extras import needs_extra

with needs_extra("view"):
    from aiohttp import web
    from aiohttp.typedefs import Handler

    from .access import refusal
    from .relay import Relay

PAGE_TOPICS: Final = (*TOPICS, "picture")
_STATIC: Final = Path(__file__).with_name("static")
_HEADERS: Final = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_HEARTBEAT_S: Final = 10.0  # finds a page that went without a word, so that pictures stop


@contextmanager
def serving(
    subscribe: Callable[[], Subscription], port: int = 0, journal: Path | None = None
) -> Iterator[str]:
    """Serve on loopback, in a thread, and give the address. Port 0 is any free one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        why = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise CsidError(
            f"cannot serve on port {port}: {why}; choose another with --port"
        ) from error
    relay = Relay(subscribe, journal, keeps_port=port != 0)
    runner = web.AppRunner(_application(relay), access_log=None, shutdown_timeout=0.2)
    with listener, asyncio.Runner(loop_factory=asyncio.new_event_loop) as tasks:
        loop = tasks.get_loop()
        loop.run_until_complete(runner.setup())
        loop.run_until_complete(web.SockSite(runner, listener).start())
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.run_until_complete(runner.cleanup())


def open_browser(url: str) -> None:
    """Open the page if there is a screen. Without one, Python would start a text browser."""
    if any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def _application(relay: Relay) -> web.Application:
    async def page(_: web.Request) -> web.FileResponse:
        return web.FileResponse(_STATIC / "index.html")

    async def bus(request: web.Request) -> web.WebSocketResponse:
        browser = web.WebSocketResponse(heartbeat=_HEARTBEAT_S, compress=False)
        await browser.prepare(request)
        sending = asyncio.create_task(relay.serve(browser))
        try:
            async for _ in browser:  # a page says nothing, but reading notices when it goes
                pass
        finally:
            sending.cancel()
        return browser

    application = web.Application(middlewares=[_guard])
    application.add_routes([web.get("/", page), web.get("/bus", bus), web.static("/", _STATIC)])
    return application


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    if why := refusal(request):
        raise web.HTTPForbidden(text=why)
    response = await handler(request)
    response.headers.update(_HEADERS)
    return response
