"""`csid view`."""

import select
from functools import partial
from pathlib import Path

import click

from . import options


@click.command("view")
@options.connect
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=5300,
    help="0 is any free port.",
    show_default=True,
    metavar="N",
)
@click.option("--no-open", is_flag=True, help="Print the address and open no browser.")
@click.option(
    "--journal",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where the last day is read from.  [default: the daemon's, if it is on this machine]",
)
@options.server_key
@options.client_key
def command(
    *,
    connect: str | None,
    port: int,
    no_open: bool,
    journal: Path | None,
    server_key: str | None,
    client_key: str | None,
) -> None:
    """Watch a running daemon or a paced replay in a browser, until Ctrl-C.

    The page is served on this machine only, to you only, and needs no internet.
    """
    from ...bus.client import curve_options, subscribe
    from ...bus.endpoints import check_endpoint
    from ...process.stopping import StopRequest
    from ...view.server import PAGE_TOPICS, open_browser, serving

    curve_options(server_key, client_key)  # a bad key is refused now, not when a page opens
    # Nothing subscribes before a page is open: it would set off a replay that is waiting.
    endpoint = check_endpoint(connect) if connect else None
    for_page = partial(
        subscribe, *PAGE_TOPICS, endpoint=endpoint, server_key=server_key, client_key=client_key
    )
    with StopRequest() as stop, serving(for_page, port, journal) as url:
        click.echo(url)
        if not no_open:
            open_browser(url)
        while not stop.made:
            select.select([stop.descriptor], [], [])
