"""Every kind of source, through the unchanged `csid run`."""

import os
import random
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
from live_support import (
    RECORD_SIZE,
    SECOND,
    Daemon,
    essence,
    free_port,
    namespace,
    private_env,
    running,
    scene,
    send_as_driver,
    sending,
    stand_in_gait,
)

from csid.daemon import replay
from csid.drivers.recordings import load_packets
from csid.drivers.sources.tcp import MAX_CANDIDATES
from support import CSID, run_csid, still_bytes


@pytest.fixture
def recording(data):
    return min((data / "wiar/two_hand_wave").glob("*.dat"))


def assert_same_as_replay(daemon, recording, tmp_path):
    expected = list(replay(recording, models=stand_in_gait(tmp_path / "again")))
    n_packets = len(load_packets(recording))
    daemon.until(lambda it: it.packets == n_packets and it.state in ("no_signal", "ended"))

    assert "fog.start" in [event.topic for event in expected]
    assert essence(daemon.events) == essence(expected)
    assert {event.origin for event in daemon.events} == {"live"}
    assert all(event.time for event in daemon.events)


def test_netlink_gives_the_events_of_a_replay(tmp_path, recording):
    with Daemon(tmp_path, source="netlink", wrapper=namespace("--net")) as daemon:
        send_as_driver(daemon.process, recording.read_bytes())

        assert_same_as_replay(daemon, recording, tmp_path)


def test_tcp_cut_at_random_bytes_gives_the_events_of_a_replay(tmp_path, recording):
    data = recording.read_bytes()
    cuts = sorted(random.Random(0).sample(range(len(data)), 500))
    with Daemon(tmp_path) as daemon:
        with daemon.connect() as link:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
                link.sendall(data[start:end])
                os.sched_yield()

        assert_same_as_replay(daemon, recording, tmp_path)


def test_a_netlink_overrun_is_counted_and_survived(tmp_path):
    (config := tmp_path / "config.yaml").write_text("netlink: {group: 25, buffer_mb: 0.05}")
    data, cut = still_bytes(10.2), 1000 * RECORD_SIZE
    with Daemon(tmp_path, "--config", config, source="netlink", wrapper=namespace("--net")) as it:
        it.process.send_signal(signal.SIGSTOP)
        send_as_driver(it.process, data[:cut], group=25)
        it.process.send_signal(signal.SIGCONT)
        survivors = it.until(lambda source: source.packets).packets
        send_as_driver(it.process, data[cut:], group=25)

        status = it.until(lambda source: source.packets == survivors + 20)

    assert status.overruns >= 1
    assert status.dropped == 1000 - survivors > 0


def test_netlink_without_the_privilege_names_it(tmp_path):
    without = ["setpriv", "--bounding-set=-net_admin", "--inh-caps=-net_admin"]
    command = [*namespace("--net"), *without, CSID, "run", "--source", "netlink"]

    result = subprocess.run(
        command, env=private_env(tmp_path), capture_output=True, text=True, check=False
    )

    assert result.returncode == 1
    assert "CAP_NET_ADMIN" in result.stderr
    assert result.stderr.count("\n") == 1


def test_a_sender_killed_mid_record_costs_that_record_only(tmp_path):
    data = still_bytes(2)
    forward = (
        "import socket, sys, signal; link = socket.create_connection(('127.0.0.1', sys.argv[1]));"
        "link.sendall(sys.stdin.buffer.read()); signal.pause()"
    )
    with Daemon(tmp_path) as daemon:
        with running(sys.executable, "-c", forward, daemon.port, stdin=subprocess.PIPE) as sender:
            sender.stdin.write(data[: SECOND + 100])
            sender.stdin.close()
            daemon.until(lambda it: it.packets == 100)
        daemon.until(lambda it: it.rejected == 1)
        with daemon.connect() as link:
            link.sendall(data[SECOND:])

        assert daemon.until(lambda it: it.packets == 200).rejected == 1


def test_garbage_and_idle_connections_do_not_lock_out_the_sender(tmp_path):
    with Daemon(tmp_path) as daemon, ExitStack() as others:
        for _ in range(MAX_CANDIDATES + 4):
            others.enter_context(daemon.connect())
        others.enter_context(daemon.connect()).sendall(b"GET / HTTP/1.1\r\n\r\n")
        others.enter_context(daemon.connect()).sendall(random.Random(0).randbytes(30_000))
        others.enter_context(daemon.connect()).sendall(still_bytes(3))

        status = daemon.until(lambda it: it.packets == 300)

    assert (status.rejected, status.dropped) == (0, 0)


def test_each_source_has_its_own_state(tmp_path):
    hall = free_port()
    with Daemon(tmp_path, "--source", f"hall=tcp://127.0.0.1:{hall}") as daemon, sending(hall):
        start = daemon.hear("fog.start")
        status = daemon.hear("status")

    assert start.source == "hall"
    assert status.sources["hall"].episode == start.episode
    assert (status.sources["room"].state, status.sources["room"].episode) == ("waiting", None)
    assert status.models["stand-in"].on


def test_a_link_that_is_too_slow_or_too_fast_turns_the_models_off(tmp_path):
    with Daemon(tmp_path) as daemon:
        with daemon.connect() as link:
            link.sendall(still_bytes(10, rate_hz=5))
            slow = daemon.until(lambda it: it.state == "too_slow")
        with daemon.connect() as link:
            link.sendall(still_bytes(0.3, rate_hz=50_000))
            fast = daemon.until(lambda it: it.state == "too_fast")

    assert "too slow" in slow.models["stand-in"].reason
    assert not fast.models["stand-in"].on
    assert fast.dropped > 0


def test_a_file_is_a_replay_and_keeps_off_the_live_endpoint_and_journal(tmp_path):
    (path := tmp_path / "walk.dat").write_bytes(scene()[: 6 * SECOND])
    model, env = stand_in_gait(tmp_path / "model"), private_env(tmp_path)

    plain = run_csid("run", "--source", path, env=env)
    kept = run_csid("run", "--source", path, "--model", model, "--journal", tmp_path / "j", env=env)
    onto_live = run_csid(
        "run", "--source", path, "--publish", f"ipc://{tmp_path}/csid/events", env=env
    )

    assert (plain.returncode, kept.returncode, onto_live.returncode) == (0, 0, 2)
    assert not {"events", "events.lock", "journal"} & {it.name for it in tmp_path.glob("csid/*")}
    text = next(tmp_path.glob("j/*.jsonl")).read_text()
    assert '"reason":"stream_ended"' in text
    assert '"live"' not in text
