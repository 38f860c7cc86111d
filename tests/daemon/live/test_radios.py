"""An ESP32 on a pseudo-terminal and Nexmon on loopback UDP, through the daemon and its tools."""

import json
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest
from gesture_support import stand_in_gesture
from live_support import PATIENCE_S, Daemon, essence, eventually, free_port, private_env, running
from radio_support import MAC, OTHER_MAC, esp32_lines, nexmon_payloads, pcap, read

from csid.daemon import replay
from csid.drivers.errors import CsidError
from csid.drivers.sources import Boundary, check_address, open_source
from csid.drivers.sources.pipes import PipeSource
from csid.drivers.stream import PacketStream
from support import CSID, run_csid


@contextmanager
def board(link):
    """A pseudo-terminal that is plugged in at `link`. Gives the end that the board writes to."""
    near, far = os.openpty()
    link.symlink_to(os.ttyname(far))
    try:
        with os.fdopen(near, "wb") as port:
            yield port
    finally:
        link.unlink()
        os.close(far)


@contextmanager
def broadcasting(port, payloads):
    """Send datagrams at their times."""
    done = threading.Event()

    def send():
        began_s = time.monotonic() - payloads[0][0] / 1e6
        with socket.socket(type=socket.SOCK_DGRAM) as link:
            for time_us, payload in payloads:
                if done.wait(began_s + time_us / 1e6 - time.monotonic()):
                    return
                link.sendto(payload, ("127.0.0.1", port))

    (sender := threading.Thread(target=send)).start()
    try:
        yield
    finally:
        done.set()
        sender.join()


def test_a_serial_board_may_come_late_and_be_replugged(tmp_path):
    link, lines = tmp_path / "port", esp32_lines(4, moving_s=2, start_us=2**31 - 10**6)
    (path := tmp_path / "same.csv").write_bytes(b"".join(lines))

    with Daemon(tmp_path, source=f"serial://{link}?baud=921600") as daemon:
        for n_plugged in (1, 2):
            with board(link) as port:
                eventually(lambda n=n_plugged: daemon.log.read_text().count("port is open") == n)
                port.write(b"\xffrst:0x1 (POWERON)\r\n" + b"".join(lines) + lines[0][:99])
                port.flush()
                daemon.until(lambda source, n=n_plugged: source.packets == 400 * n)
            status = daemon.until(lambda source, n=n_plugged: source.rejected == n)
        assert daemon.stop() == 0

    starts = [it for it in daemon.events if it.topic == "motion.start"]
    assert len(starts) == 2
    assert essence(starts[:1]) == essence(it for it in replay(path) if it.topic == "motion.start")
    assert (status.state, status.dropped) == ("no_signal", 0)


def test_a_port_that_is_in_use_or_is_none_is_refused(tmp_path):
    (tmp_path / "file").touch()

    with board(link := tmp_path / "port"), open_source(f"serial://{link}"):
        with pytest.raises(CsidError, match="close the program"):
            open_source(f"serial://{link}")
        with pytest.raises(CsidError, match="check the address"):
            open_source(f"serial://{tmp_path}/file")


@pytest.mark.parametrize(
    "address", ["serial://ttyUSB0", "serial:///dev/x?baud=fast", "serial:///x?baud=000", "udp://pi"]
)
def test_a_bad_address_is_shown_a_good_one(address):
    with pytest.raises(ValueError, match=f"as in {address[:3]}"):
        check_address(address)


def test_udp_gives_events_and_a_recording_and_a_last_clip_that_stand_alone(tmp_path):
    port, env, model = free_port(), private_env(tmp_path), stand_in_gesture(tmp_path / "model")
    own = nexmon_payloads(2.5, moving_s=1.5) + nexmon_payloads(60, rate_hz=50)[125:]
    others = [*nexmon_payloads(60, rate_hz=5, mac=OTHER_MAC, seed=1), (own[9][0], b"hello")]
    record = [CSID, "record", tmp_path / "out", "--sender", MAC]

    with (
        Daemon(tmp_path, "--model", model, source=f"pi=udp://127.0.0.1:{port}") as daemon,
        running(*record, env=env, stdout=subprocess.PIPE, text=True) as recorder,
        broadcasting(port, sorted(own + others)),
    ):
        daemon.hear("gesture")
        last = run_csid("record", tmp_path / "taught", "--last", "wave", env=env)
        path = tmp_path / recorder.stdout.readline().strip()
        status = daemon.until(lambda _: path.stat().st_size > 10_000)
        recorder.terminate()
        assert recorder.wait(PATIENCE_S) == 0

    assert (status.state, status.rejected) == ("ok", 1)
    assert (status.radio, status.sender, [*status.senders]) == ("Nexmon", MAC, [MAC, OTHER_MAC])
    assert "motion.start" in {event.topic for event in daemon.events}
    for file, senders in (path, [MAC]), (tmp_path / last.stdout.strip(), [MAC, OTHER_MAC]):
        _, stream = read(data := file.read_bytes())
        assert (file.suffix, data[:24]) == (".pcap", pcap([]))
        assert (list(stream.senders.busiest()), stream.counts.rejected) == (senders, 0)


def test_doctor_names_a_wrong_baud_rate_and_a_missing_port(tmp_path):
    command = [CSID, "doctor", "--json", "--seconds", 2, "--source", f"serial://{tmp_path}/port"]
    missing = run_csid(*command[1:], env=private_env(tmp_path))

    with (
        board(tmp_path / "port") as port,
        running(*command, env=private_env(tmp_path), stdout=subprocess.PIPE) as doctor,
    ):
        eventually(lambda: (port.write(b"\xf8\x80x") and port.flush()) or doctor.poll() is not None)
        *_, garbled = map(json.loads, doctor.stdout)

    assert (missing.returncode, doctor.returncode) == (1, 1)
    assert "plug the board in" in missing.stdout
    assert "bytes came" in garbled["detail"]
    assert "baud" in garbled["remedy"]


def test_a_device_that_fails_ends_its_source_with_the_reason():
    near, far = os.openpty()
    os.close(far)

    with PipeSource(near) as source:
        assert source.read() == [Boundary.ENDED]

    assert "Input/output error" in str(source.failure)


def test_a_tcp_source_takes_either_radio_one_after_the_other():
    log = b"rst:0x1 (POWERON)\n" + b"I (460) wifi: ready\n" * 5000 + b"".join(esp32_lines(0.2))
    port, stream, radios = free_port(), PacketStream(), []

    def take(source):
        for piece in source.read():
            packets = stream.feed(piece) if isinstance(piece, bytes) else stream.finish()
            radios.extend(layout.radio for layout in packets.layout)
        return len(radios)

    with open_source(f"tcp://127.0.0.1:{port}") as source:
        for data, n_packets in (log, 20), (pcap(nexmon_payloads(0.2)), 40):
            with socket.create_connection(("127.0.0.1", port)) as link:
                for at in range(0, len(data), 8192):
                    link.sendall(data[at : at + 8192])
                    take(source)
            eventually(lambda n=n_packets: take(source) == n)

    assert radios == ["ESP32"] * 20 + ["Nexmon"] * 20
