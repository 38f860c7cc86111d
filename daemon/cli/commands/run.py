"""`csid run`."""

from pathlib import Path

import click

from ....models.tasks import FreezeSetting
from . import options


@click.command("run")
@options.config
@click.option(
    "--source",
    "sources",
    metavar="[NAME=]S",
    multiple=True,
    help="netlink, serial:///dev/PORT, udp://HOST:PORT or tcp://HOST:PORT (it listens), - or the "
    "path of a FIFO or file.",
)
@click.option("--publish", metavar="ENDPOINT", multiple=True, help="Where to publish events.")
@click.option("--journal", metavar="DIR", help="Where to keep events.")
@options.sender
@options.models
@options.freezes
def command(
    *,
    config_path: Path | None,
    sources: tuple[str, ...],
    publish: tuple[str, ...],
    journal: str | None,
    sender: int | None,
    models: tuple[Path, ...],
    freezes: FreezeSetting | None,
) -> None:
    """Run the daemon until all its sources have ended. Options override the config."""
    from ...config.settings import Config, parse_source
    from ...live.service import serve
    from ...process.logs import configure_logging
    from ...process.memory import keep_freed_memory

    config = Config.load(
        config_path,
        sources=[parse_source(source) for source in sources],
        publish=publish,
        journal=journal and {"folder": journal},
        models=models,
        freezes=freezes,
    )
    if sender is not None:
        following = [source.model_copy(update={"sender": sender}) for source in config.sources]
        config = config.model_copy(update={"sources": following})
    configure_logging(config.log.level, as_json=config.log.format == "json")
    keep_freed_memory()
    serve(config)
