"""What a replay shows on standard error: bad files, and on a terminal a progress bar."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import click

from ...drivers.errors import CsidError
from ..playback.files import Observer
from ..process.text import plain, printable

if TYPE_CHECKING:
    from rich.progress import Progress


class ReplayProgress(Observer):
    """Names each bad file and lets the replay go on."""

    def __init__(self) -> None:
        self.played = self.failed = 0
        self._bar: Progress | None = None
        self._sizes: list[int] = []
        self._done = self._within = 0  # bytes of finished files, and of the current one

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def echo(self, line: str, *, err: bool = False) -> None:
        """Print a line without breaking the bar."""
        if self._bar and (err or sys.stdout.isatty()):
            from rich.text import Text

            self._bar.console.print(Text.from_ansi(line), soft_wrap=True)
        else:
            click.echo(line, err=err)

    def waiting(self, endpoint: str) -> None:
        """Say why nothing is happening."""
        self.echo(f"waiting for a subscriber: csid listen --connect {endpoint}", err=True)

    def began(self, files: Sequence[str]) -> None:
        """Start the bar."""
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            self._sizes = [Path(file).stat().st_size for file in files]
            self._bar = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.add_task("replaying", total=sum(self._sizes))
            self._bar.start()

    def advanced(self, n_bytes: int) -> None:
        """Move the bar. A packed file unpacks to more than its size, so it waits at its end."""
        if self._bar:
            self._within = min(n_bytes, self._sizes[self.played + self.failed])
            self._bar.update(self._bar.task_ids[0], completed=self._done + self._within)

    def could_not_watch(self, path: str, sentence: str) -> None:
        """Say so."""
        self.echo(plain(f"csid: {printable(path)}: {sentence}"), err=True)

    def finished(self, path: str, error: CsidError | None) -> None:  # noqa: ARG002
        """Count the file, and name it if it was bad."""
        if self._bar:
            self.advanced(self._sizes[self.played + self.failed])
            self._done, self._within = self._done + self._within, 0
        self.played += error is None
        self.failed += error is not None
        if error:
            self.echo(f"csid: {error}", err=True)
