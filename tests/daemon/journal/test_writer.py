from datetime import UTC, datetime, timedelta

import pytest
from live_support import Daemon, sending

from csid.daemon.bus.publisher import Run
from csid.daemon.events import FogStart, SourceStatus
from csid.daemon.journal import writer as module
from csid.daemon.journal.lines import WatchedNote, journal_files, read_journal
from csid.daemon.journal.writer import Journal
from csid.drivers.errors import CsidError

EVENING = datetime(2027, 3, 1, 23, 59, 50, tzinfo=UTC)


@pytest.fixture
def set_clock(monkeypatch):
    return lambda after_s: monkeypatch.setattr(
        module, "_now", lambda: EVENING + timedelta(seconds=after_s)
    )


def freeze_in(journal, run):
    times = {"time": EVENING, "start_s": 100, "end_s": None, "decided_s": 101}
    what = {"label": "fog", "confidence": 0.9, "model": "m", "simulated_training": True}
    counts = {"rate_hz": 100, "packets": 1, "dropped": 0, "lag_s": 0}
    frozen = SourceStatus(origin="live", state="ok", activity="fog", episode="e", **counts)
    journal.note_source("room", frozen)
    journal.write(
        FogStart(run=run.id, seq=0, source="room", origin="live", episode="e", **times, **what)
    )
    return {"room": frozen}


def test_a_freeze_across_midnight_is_closed_where_its_account_ends(tmp_path, set_clock):
    set_clock(1)
    with pytest.raises(MemoryError), Journal(tmp_path, run := Run(), []) as journal:  # noqa: PT012
        sources = freeze_in(journal, run)
        set_clock(25)
        where = {"run": run.id, "time": EVENING, "source": "room", "origin": "live"}
        spans = {"gait": [("watched", 100, 125)]}
        journal.tick(sources, [WatchedNote(**where, packets=2500, spans=spans, anchors=[])])
        raise MemoryError
    with journal_files(tmp_path)[-1].open("a") as file:
        file.write('{"schema":1,"topic":"jour')

    set_clock(3600)
    with Journal(tmp_path, Run(), []) as journal:
        (end,) = journal.close_crashed_episodes()

    assert (end.reason, end.time, end.start_s, end.end_s) == ("crash", EVENING, 100, 125)
    _, second_day = journal_files(tmp_path)
    head, source, _, alive, torn, *rest = read_journal(second_day)
    assert (head.continued, source.episode, alive.topic, torn) == (True, "e", "journal.alive", None)
    assert alive.suspended_s == 24
    assert [line.topic for line in rest] == ["journal.run", "fog.end", "journal.stop"]


def test_the_freeze_of_another_daemon_that_is_alive_stays_open(tmp_path):
    with Daemon(tmp_path) as daemon, sending(daemon.port):
        daemon.hear("fog.start")

        with Journal(daemon.journal, Run(), []) as journal:
            assert journal.close_crashed_episodes() == []


def test_lines_past_the_bound_are_counted_while_the_disk_refuses(tmp_path, monkeypatch, set_clock):
    set_clock(1)
    monkeypatch.setattr(module, "MAX_WAITING", 4)
    (tmp_path / "2027-03-01.jsonl").mkdir()
    with (  # noqa: PT012
        pytest.raises(CsidError, match="has lost 7 lines"),
        Journal(tmp_path, run := Run(), []) as journal,
    ):
        sources = freeze_in(journal, run)  # three lines, with the head of the file
        for _ in range(3):
            journal.tick(sources)

        assert (journal.status().error, journal.status().dropped) == ("Is a directory", 2)
