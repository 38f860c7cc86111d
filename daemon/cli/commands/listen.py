"""`csid listen`."""

import click

from . import options


@click.command("listen")
@click.argument("topics", metavar="[TOPIC]...", nargs=-1)
@options.connect
@options.as_json
@options.server_key
@options.client_key
def command(
    topics: tuple[str, ...],
    connect: str | None,
    as_json: bool,
    server_key: str | None,
    client_key: str | None,
) -> None:
    """Print events from the bus. A TOPIC, such as gesture, fog or status, may be a prefix.

    With no TOPIC all are printed, though without --json a status only when it tells of a change.
    """
    from ...bus.client import subscribe
    from ...events import DaemonGone, Event, Status
    from ..terminal import describe

    shown, missed = None, 0
    with subscribe(*topics, endpoint=connect, server_key=server_key, client_key=client_key) as bus:
        for message in bus:
            if bus.missed > missed:
                click.echo(f"{bus.missed - missed} messages were lost on the way", err=True)
                missed = bus.missed
            if isinstance(message, DaemonGone):
                shown = None
                click.echo(f"{describe(message)} on {' or '.join(bus.endpoints)}", err=True)
            elif as_json or not isinstance(message, Event | Status):
                click.echo(message.to_json())
            elif isinstance(message, Status) and not topics:
                states = [
                    (name, source.state, [it.on for it in source.models.values()])
                    for name, source in message.sources.items()
                ]
                if shown != (shown := (states, message.journal and message.journal.error)):
                    click.echo(describe(message))
            else:
                click.echo(describe(message))
