"""`csid demo`: a simulated scene through the real models and the real bus."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import count
from tempfile import TemporaryDirectory
from typing import Final

import click

from ....drivers.errors import CsidError
from ....drivers.simulator.recording import Link, simulate
from ....drivers.span import Span
from ....models.store.folders import load_models
from ...bus.client import Subscription, subscribe
from ...bus.publisher import Bus
from ...events import EVENT_CLASSES, Event
from ...playback.player import Player
from ..terminal import describe
from . import options

SCENE: Final = (
    "still:3,horizontal_wave,still:4,fast_walk:4,stop,still:2.5,"
    "slow_walk:4,turn,trembling_fog:7,slow_walk:3,stop,still:3,sit_down:2.5,still:3"
)
SETTING: Final = "test"
LINK: Final = Link(rate_hz=100)
_SCENE_WIDTH: Final = 25
_DELIVERY_S: Final = 10.0


@click.command("demo")
@click.option(
    "--speed",
    type=click.FloatRange(0.1, 1000),
    help="1 is real time.  [default: 2, or 1 with --view]",
)
@click.option(
    "--seed",
    default=0,
    type=click.IntRange(0),
    help="Another person and room.",
)
@click.option("--view", is_flag=True, help="Watch it in a browser, round and round until Ctrl-C.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=5301,
    help="Of --view; 0 is any free port.",
    show_default=True,
    metavar="N",
)
@options.as_json
def command(speed: float | None, seed: int, view: bool, port: int, as_json: bool) -> None:
    """Play a simulated scene, and show the events that come over the bus beside it."""
    speed = speed or (1 if view else 2)
    recording, spans = simulate(SCENE, LINK, seed)
    # A socket of its own: nothing that waits for real freezes can hear this one.
    with (
        TemporaryDirectory(prefix="csid-demo-") as folder,
        Bus.for_replay(f"ipc://{folder}/events", lossless=False) as bus,
        _page_of(bus, port) if view else nullcontext(),
        subscribe(*EVENT_CLASSES, endpoint=bus.endpoints[0]) as subscription,
        Player(load_models(freezes=SETTING), origin="simulated", speed=speed, bus=bus) as player,
    ):
        bus.await_subscriber()
        click.echo(
            f"This is a SIMULATED person in a simulated room: {spans[-1].end_s:.0f} s of WiFi, "
            f"played at {speed:g} times real time.\nThe models and the bus are the real ones, "
            f"with --freezes {SETTING}. "
            f"To listen in: csid listen --connect {bus.endpoints[0]}\n",
            err=True,
        )
        coming: deque[Span] = deque()
        if not as_json:
            click.secho(f"{'The scene holds':<{_SCENE_WIDTH}}| csid finds", bold=True)
            player.on_progress = lambda now_s, _: _show_steps(coming, now_s)
        for _ in count() if view else range(1):
            coming += [] if as_json else spans
            for _ in player.play_bytes([recording], "demo"):
                event = _delivered(subscription)
                _show_steps(coming, event.decided_s)
                click.echo(
                    event.to_json() if as_json else f"{'':<{_SCENE_WIDTH}}|{describe(event)}"
                )


@contextmanager
def _page_of(bus: Bus, port: int) -> Iterator[None]:
    """Serve the live page, and wait for someone to open it."""
    from ...view.server import PAGE_TOPICS, open_browser, serving

    with serving(lambda: subscribe(*PAGE_TOPICS, endpoint=bus.endpoints[0]), port) as url:
        click.echo(f"The scene begins when this page is open: {url}", err=True)
        open_browser(url)
        bus.await_subscriber()
        yield


def _show_steps(coming: deque[Span], now_s: float) -> None:
    """Print the steps of the scene that have begun by now."""
    while coming and coming[0].start_s <= now_s:
        label, start_s, _ = coming.popleft()
        click.echo(f"{f'{start_s:5.1f} s  {label}':<{_SCENE_WIDTH}}|")


def _delivered(subscription: Subscription) -> Event:
    """The event that was just published, as a subscriber gets it."""
    while message := subscription.receive(_DELIVERY_S):
        if isinstance(message, Event):
            return message
    raise CsidError(f"an event was published but did not arrive within {_DELIVERY_S:g} s")
