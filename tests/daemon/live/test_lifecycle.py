"""Starting, stopping, stalling and crashing."""

import json
import signal
import socket
import stat
from datetime import datetime, timedelta
from pathlib import Path

import zmq
from live_support import (
    PATIENCE_S,
    SECOND,
    Daemon,
    essence,
    eventually,
    free_port,
    hear,
    namespace,
    private_env,
    scene,
    sending,
    stand_in_gait,
)

from csid.daemon import replay, subscribe
from support import run_csid


def assert_refused(result, status, *words):
    assert result.returncode == status
    assert result.stderr.count("\n") == 1
    assert all(word in result.stderr for word in words)


def test_a_lost_signal_ends_the_freeze_and_the_daemon_recovers(tmp_path):
    with Daemon(tmp_path) as daemon, daemon.connect() as link:
        assert daemon.heard[-1].sources["room"].state == "waiting"
        link.sendall(scene()[: 6 * SECOND])
        start, end = daemon.hear("fog.start"), daemon.hear("fog.end")
        lost = daemon.until(lambda it: it.state == "no_signal")
        link.sendall(scene()[6 * SECOND : 12 * SECOND])
        again = daemon.hear("fog.start")
        daemon.until(lambda it: it.state == "ok")
        notes = [line for line in daemon.journal_lines() if line["topic"] == "journal.source"]

    assert (end.episode, end.reason) == (start.episode, "signal_lost")
    assert (lost.activity, lost.episode, lost.rate_hz) == (None, None, 0)
    assert again.episode != start.episode
    assert again.start_s == end.end_s  # nothing was lost, so it goes on where it was ended
    assert [note["state"] for note in notes[:4]] == ["waiting", "ok", "no_signal", "ok"]
    assert "stand-in" in notes[1]["models_on"]


def test_events_after_a_long_rest_are_those_of_a_replay(tmp_path):
    (path := tmp_path / "rest.dat").write_bytes(data := scene("still:12,fast_walk:3"))
    with Daemon(tmp_path) as daemon, sending(daemon.port, data, head_start_s=10.5):
        daemon.hear("fog.start")

    expected = essence(replay(path, models=tmp_path / "stand-in"))
    assert essence(daemon.events) == expected[: len(daemon.events)]


def test_a_late_subscriber_learns_of_the_freeze_and_sigterm_ends_it(tmp_path):
    with Daemon(tmp_path) as daemon, sending(daemon.port):
        start = daemon.hear("fog.start")
        with subscribe(endpoint=daemon.endpoint) as late:
            status = hear(late, "status")[-1]
            assert daemon.stop() == 0
            *heard, gone = hear(late, "daemon.gone")

    assert status.sources["room"].episode == start.episode
    ends = [(it.episode, it.reason) for it in heard if it.topic == "fog.end"]
    assert ends == [(start.episode, "shutdown")]
    assert gone.reason == "stopped"
    assert daemon.journal_lines()[-1]["topic"] == "journal.stop"


def test_a_subscriber_that_never_reads_holds_nothing_up(tmp_path):
    with Daemon(tmp_path) as daemon, zmq.Context() as context, context.socket(zmq.SUB) as stuck:
        stuck.rcvhwm, stuck.rcvbuf, stuck.linger = 1, 1024, 0
        stuck.subscribe("")
        stuck.connect(daemon.endpoint)
        stuck.connect(daemon.endpoint + ".bulk")
        with daemon.connect() as link:
            link.sendall(scene())
            assert stuck.poll(PATIENCE_S * 1000)
            link.sendall(scene() * 4)
            daemon.until(lambda it: it.packets == 5 * len(scene()) // (SECOND // 100))

        assert daemon.stop() == 0
        assert daemon.bus.missed == 0


def test_a_stopped_and_continued_daemon_loses_nothing(tmp_path):
    (path := tmp_path / "walk.dat").write_bytes(data := scene()[: 10 * SECOND])
    with Daemon(tmp_path) as daemon:
        with daemon.connect() as link:
            link.sendall(data[: 6 * SECOND])
            daemon.hear("fog.start")
            daemon.process.send_signal(signal.SIGSTOP)
            link.sendall(data[6 * SECOND :])
            assert daemon.hear("daemon.gone").reason == "silent"
            daemon.process.send_signal(signal.SIGCONT)
        status = daemon.until(lambda it: it.state == "no_signal")

    assert (status.packets, status.dropped) == (1000, 0)
    assert essence(daemon.events) == essence(replay(path, models=tmp_path / "stand-in"))


def test_after_kill_9_the_journal_is_whole_and_the_next_start_closes_the_freeze(tmp_path):
    with Daemon(tmp_path) as daemon, sending(daemon.port):
        start = daemon.hear("fog.start")
        eventually(lambda: daemon.journal_lines()[-1]["topic"] == "journal.alive")
        daemon.process.kill()
        daemon.process.wait()
    before = daemon.journal_lines()
    with Daemon(tmp_path) as restarted:
        assert restarted.hear("fog.end").reason == "crash"
    with Daemon(tmp_path) as restarted:
        restarted.stop()

    assert all(json.loads(event.to_json()) in before for event in daemon.events)
    (end,) = [line for line in restarted.journal_lines() if line["topic"] == "fog.end"]
    assert (end["episode"], end["reason"]) == (start.episode, "crash")
    last_sign = [line for line in before if line["topic"] == "journal.alive"][-1]["time"]
    ended = start.time + timedelta(seconds=end["end_s"] - start.start_s)
    assert abs(ended - datetime.fromisoformat(last_sign)) < timedelta(seconds=1.5)


def test_a_full_disk_is_reported_stops_no_event_and_is_caught_up_on(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    fill = f'mount -t tmpfs -o size=64k none {disk}; cat /dev/zero >{disk}/filler; exec "$@"'
    wrapper = [*namespace("--mount"), "sh", "-c", fill, "sh"]
    with Daemon(tmp_path, "--journal", disk, wrapper=wrapper) as daemon, sending(daemon.port):
        start = daemon.hear("fog.start")
        assert "No space" in daemon.hear("status").journal.error
        daemon.journal = Path(f"/proc/{daemon.process.pid}/root{disk}")
        (daemon.journal / "filler").unlink()
        daemon.hear(lambda it: it.topic == "status" and it.journal.error is None)

        assert json.loads(start.to_json()) in daemon.journal_lines()
    assert daemon.log.read_text().count("cannot write the journal") == 1


def test_ready_watchdog_and_stopping_reach_the_notify_socket(tmp_path):
    env = {"NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "600000"}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(env["NOTIFY_SOCKET"])
        systemd.settimeout(PATIENCE_S)
        with Daemon(tmp_path, env=env) as daemon:
            told = []
            while told.count(b"WATCHDOG=1") < 3:
                told.append(systemd.recv(4096))
            daemon.process.terminate()
            while systemd.recv(4096) != b"STOPPING=1":
                pass

    assert told[:3] == [b"STATUS=room: waiting", b"READY=1", b"WATCHDOG=1"]


def test_the_bus_and_the_journal_are_closed_to_others_and_to_a_second_daemon(tmp_path):
    with Daemon(tmp_path, umask=0) as daemon:
        source = f"tcp://127.0.0.1:{free_port()}"
        second = run_csid("run", "--source", source, env=private_env(tmp_path))
        with subscribe(endpoint=daemon.endpoint) as fresh:
            assert hear(fresh, "status")[-1].run == daemon.heard[-1].run
        modes = {path.name: path.stat().st_mode for path in (tmp_path / "csid").rglob("*")}

    assert_refused(second, 1, "another csid is already publishing")
    assert {"events", "events.bulk", "journal"} < set(modes)
    assert not [name for name, mode in modes.items() if mode & stat.S_IRWXO]


def test_stopping_before_any_packet_is_clean_but_an_input_without_csi_is_a_failure(tmp_path):
    with Daemon(tmp_path) as daemon:
        assert daemon.stop() == 0

    result = run_csid("run", "--source", "-", input="no CSI", env=private_env(tmp_path))

    assert result.returncode == 1
    assert "stdin ended without one Intel 5300, ESP32 or Nexmon CSI record" in result.stderr


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        address = f"tcp://127.0.0.1:{squatter.getsockname()[1]}"
        result = run_csid("run", "--source", address, env=private_env(tmp_path))

    assert_refused(result, 1, address, "in use")


def test_a_damaged_model_folder_is_named(tmp_path):
    model = stand_in_gait(tmp_path / "model")
    (model / "model.onnx").write_bytes(b"not a graph")

    result = run_csid("run", "--source", "-", "--model", model, input="", env=private_env(tmp_path))

    assert_refused(result, 2, str(model), "damaged")


def test_a_bad_config_exits_with_the_status_that_stops_restarts(tmp_path):
    (config := tmp_path / "config.yaml").write_text("log:\n  level: loud\n")

    assert_refused(run_csid("run", "--config", config), 2, f"{config}:2:3", "loud")


def test_curve_admits_listed_clients_only(tmp_path):
    for name in ("server", "friend", "stranger"):
        assert run_csid("keys", tmp_path / name).returncode == 0
    remote = f"tcp://127.0.0.1:{free_port()}"
    (config := tmp_path / "config.yaml").write_text(
        f"publish: [default, '{remote}']\n"
        "curve: {secret_key: server.key_secret, clients: friend.key}"
    )

    def client(name):
        keys = {
            "server_key": tmp_path / "server.key",
            "client_key": tmp_path / f"{name}.key_secret",
        }
        return subscribe("status", "raw", endpoint=remote, **keys)

    with (
        Daemon(tmp_path, "--config", config) as daemon,
        client("stranger") as stranger,
        subscribe(endpoint=remote) as keyless,
        client("friend") as friend,
        sending(daemon.port),
    ):
        assert hear(friend, "raw")[-1].data
        assert next(stranger).topic == next(keyless).topic == "daemon.gone"
        assert daemon.stop() == 0

    assert stat.S_IMODE((tmp_path / "server.key_secret").stat().st_mode) == 0o600
    assert run_csid("keys", tmp_path / "server").returncode == 1


def test_stopping_with_a_full_disk_says_what_was_lost_and_fails(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    fill = f'mount -t tmpfs -o size=64k none {disk}; cat /dev/zero >{disk}/filler; exec "$@"'
    wrapper = [*namespace("--mount"), "sh", "-c", fill, "sh"]
    with Daemon(tmp_path, "--journal", disk, wrapper=wrapper) as daemon, sending(daemon.port):
        daemon.hear("fog.start")
        assert daemon.stop() == 1

    last_words = daemon.log.read_text().splitlines()[-1]
    assert all(it in last_words for it in ("has lost", "1 fog.start", "1 fog.end", "No space"))


def test_a_journal_day_past_the_limit_does_not_keep_the_daemon_from_starting(tmp_path):
    (tmp_path / "csid/journal").mkdir(parents=True)
    with (tmp_path / "csid/journal/2020-01-01.jsonl").open("wb") as file:
        file.truncate(3 << 30)

    with Daemon(tmp_path) as daemon:
        assert daemon.stop() == 0


def test_a_model_that_fails_goes_off_with_its_reason_and_its_freeze_ends(tmp_path):
    model = stand_in_gait(tmp_path / "stand-in", fails_in_batches_over=12)
    (path := tmp_path / "walk.dat").write_bytes(scene())
    with Daemon(tmp_path) as daemon, daemon.connect() as link:
        for half_second in range(10):
            link.sendall(scene()[half_second * SECOND // 2 :][: SECOND // 2])
            daemon.until(lambda it, n=half_second: it.packets >= 50 * n)
        link.sendall(scene()[5 * SECOND : 20 * SECOND])
        status = daemon.until(lambda it: it.state == "model_failed")
    replayed = run_csid("replay", path, "--model", model)

    assert "the model failed" in status.models["stand-in"].reason
    assert status.models["csid-gestures"].on
    assert (status.activity, status.episode) == (None, None)
    assert [it.topic for it in daemon.events if "fog." in it.topic] == ["fog.start", "fog.end"]
    assert replayed.returncode == 1
    assert "the model failed" in replayed.stderr
