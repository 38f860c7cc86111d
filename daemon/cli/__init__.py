"""The `csid` command. Each subcommand is imported only when it is run."""

import io
import os
import signal
import sys
from importlib import import_module
from typing import Final

import click

from ...drivers.errors import CsidError, UsageError

# The summaries stand here so that `--help` imports none of the commands.
COMMANDS: Final = {
    "demo": "Play a simulated scene through the real pipeline.",
    "run": "Run the daemon on live sources.",
    "replay": "Find the events in recordings.",
    "listen": "Print events from the bus.",
    "status": "Tell whether the daemon and its sources are well.",
    "bridge": "Pass events on to Home Assistant, and health to Prometheus.",
    "inspect": "Summarise recordings, one row a file.",
    "doctor": "Tell why no CSI arrives, and how to mend it.",
    "record": "Save raw CSI, or labelled examples with prompts.",
    "train": "Train a gesture or gait model.",
    "eval": "Score a model through the streaming path.",
    "simulate": "Write a simulated recording and its labels.",
    "export": "Write recordings as arrays, for numpy or MATLAB.",
    "view": "Watch the signal and the events in a browser.",
    "report": "Summarise journals or recordings as a page.",
    "keys": "Make a CURVE key pair for remote subscribers.",
    "install": "Set csid up as a systemd service.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:  # noqa: ARG002
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:  # noqa: ARG002
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f".commands.{cmd_name}", __package__).command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:  # noqa: ARG002
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="csid")
def csid() -> None:
    """WiFi sensing: CSI in, motion, gesture and gait events out."""


def main() -> None:
    """Run the command line, and turn what a user can mend into one line and an exit status."""
    # Blocks are small: a pool of BLAS threads costs start-up time and spins for nothing.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # As for Ctrl-C, open freezes get their end and drafts are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # JSON is UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        sys.exit(csid.main(prog_name="csid", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "csid"
        _fail(f"{error.format_message().rstrip('.')}; see `{path} --help`", error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        sys.exit(130)
    except CsidError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)


def complain(message: str) -> None:
    """Print one line about a failure."""
    click.echo(f"csid: {message}", err=True)


def _fail(message: str, status: int) -> None:
    complain(message)
    sys.exit(status)
