import json
import time

import pytest
from click.testing import CliRunner
from journal_support import ZONE, eventful_night, save

from csid.daemon.cli.commands.report import command


@pytest.fixture(autouse=True)
def local_zone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", ZONE)
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def night(tmp_path):
    return save(tmp_path / "journal", *eventful_night())


@pytest.fixture
def report():
    """Runs `csid report --json`, and gives its rows of one kind."""

    def run(*args, of="source"):
        result = CliRunner().invoke(command, ["--json", *map(str, args)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return [row for row in map(json.loads, result.stdout.splitlines()) if row["of"] == of]

    return run
