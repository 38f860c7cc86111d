"""Standard input and FIFOs: a live sender is live, and a recording that is poured in is not."""

import os
import subprocess

import pytest
from live_support import PATIENCE_S, SECOND, Daemon, essence, pacing, private_env, scene

from csid.daemon import replay
from support import CSID, still_bytes


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    return tmp_path / "fifo"


def replayed(tmp_path, data):
    (tmp_path / "a.dat").write_bytes(data)
    return essence(replay(tmp_path / "a.dat", models=tmp_path / "stand-in"))


def test_a_live_sender_with_a_backlog_gives_the_events_of_a_replay(tmp_path):
    data = scene()[: 8 * SECOND]
    with Daemon(tmp_path, source="-", stdin=subprocess.PIPE, bufsize=0) as daemon:
        with pacing(daemon.process.stdin.write, data):
            daemon.until(lambda it: it.packets == 800)
        daemon.process.stdin.close()
        daemon.until(lambda it: it.state == "ended")
        assert daemon.process.wait(PATIENCE_S) == 0

    assert essence(daemon.events) == replayed(tmp_path, data)
    assert {(event.origin, bool(event.time)) for event in daemon.events} == {("live", True)}


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_recording_poured_in_reaches_no_cue_and_no_default_journal(tmp_path, repeats):
    with Daemon(tmp_path, source="-", stdin=subprocess.PIPE) as daemon:
        daemon.process.communicate(scene()[: 30 * SECOND] * repeats, PATIENCE_S)
        daemon.hear(lambda it: it.topic == "status" and it.stopping)

    assert (daemon.events, daemon.process.returncode) == ([], 0)
    assert {line.get("state", "waiting") for line in daemon.journal_lines()} == {"waiting", "ended"}
    assert not [line for line in daemon.journal_lines() if "label" in line]
    assert "csid replay" in daemon.log.read_text()


def test_on_an_endpoint_and_a_journal_of_its_own_it_is_a_replay(tmp_path):
    data, endpoint = scene()[: 8 * SECOND], f"ipc://{tmp_path}/mine"
    options = ("--publish", endpoint, "--journal", tmp_path / "kept")
    daemon = Daemon(tmp_path, *options, source="-", stdin=subprocess.PIPE)
    daemon.endpoint, daemon.journal = endpoint, tmp_path / "kept"
    with daemon:
        daemon.process.communicate(data, PATIENCE_S)
        daemon.hear(lambda it: it.topic == "status" and it.stopping)

    assert essence(daemon.events) == replayed(tmp_path, data)
    assert {(event.origin, event.time) for event in daemon.events} == {("replay", None)}
    assert len([it for it in daemon.journal_lines() if "label" in it]) == len(daemon.events)


def test_each_writer_of_a_fifo_is_judged_by_itself(tmp_path, fifo):
    with Daemon(tmp_path, source=fifo) as daemon:
        fifo.write_bytes(scene()[: 20 * SECOND])
        while "csid replay" not in daemon.log.read_text():
            daemon.hear("status")
        with fifo.open("wb", 0) as pipe, pacing(pipe.write):
            start = daemon.hear("fog.start")

    assert (start.origin, start.seq) == ("live", 1)
    assert start.start_s < 5


@pytest.mark.parametrize("writer_stays", [False, True])
def test_a_fifo_that_is_deleted_and_made_again_is_read(tmp_path, fifo, writer_stays):
    with Daemon(tmp_path, source=fifo) as daemon, fifo.open("wb", 0) as old:
        fifo.unlink()
        if not writer_stays:
            old.close()
        while "FIFO is gone" not in daemon.log.read_text():
            daemon.hear("status")
        os.mkfifo(fifo)
        with fifo.open("wb", 0) as pipe, pacing(pipe.write):
            assert daemon.hear("fog.start").origin == "live"


def test_a_recording_poured_into_record_is_not_dated_today(tmp_path):
    command = [CSID, "record", tmp_path / "out", "--source", "-"]
    subprocess.run(command, input=still_bytes(20), env=private_env(tmp_path), check=True)

    assert [path.suffix for path in (tmp_path / "out").iterdir()] == [".dat"]
