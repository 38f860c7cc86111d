import math
import socket
from itertools import count
from types import SimpleNamespace

import pytest
from live_support import PATIENCE_S, eventually, free_port

from csid.drivers.sources import Boundary, open_source, tcp
from csid.drivers.sources.buffered import BufferedSource, draining
from support import still_bytes

FIRST, SECOND = still_bytes(0.1), still_bytes(0.1, seed=1)


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def source(port):
    with open_source(f"tcp://:{port}") as opened:
        yield opened


def connect(port, data):
    link = socket.create_connection(("127.0.0.1", port), PATIENCE_S)
    link.sendall(data)
    return link


def read(source, n_pieces):
    pieces = []
    eventually(lambda: pieces.extend(source.read()) or len(pieces) >= n_pieces)
    return pieces


def test_a_new_sender_takes_over_from_one_that_went_silent_without_closing(source, port):
    with connect(port, FIRST), connect(port, SECOND):
        assert read(source, 3) == [FIRST, Boundary.DISCONNECTED, SECOND]


def test_a_second_sender_is_refused_while_the_first_is_sending(source, port, monkeypatch):
    monkeypatch.setattr(tcp, "TAKEOVER_AFTER_S", PATIENCE_S)
    monkeypatch.setattr(tcp, "_REFUSE_AFTER_S", 0)
    with connect(port, FIRST), connect(port, SECOND) as second:
        assert read(source, 1) + source.read() == [FIRST]
        assert second.recv(1) == b""


def test_senders_that_follow_each_other_faster_than_they_are_read_lose_nothing(
    source, port, monkeypatch
):
    looks = count()  # each look at the clock takes 0.1 s, as on a very busy machine
    monkeypatch.setattr(tcp, "time", SimpleNamespace(monotonic=lambda: next(looks) / 10))
    monkeypatch.setattr(tcp, "_REFUSE_AFTER_S", 10)
    monkeypatch.setattr(tcp, "TAKEOVER_AFTER_S", math.inf)
    clips = [still_bytes(0.1, seed=seed) for seed in range(3 * tcp.MAX_CANDIDATES)]
    for clip in clips:
        connect(port, clip).close()

    pieces = read(source, 2 * len(clips))

    assert pieces == [piece for clip in clips for piece in (clip, Boundary.DISCONNECTED)]


def test_a_connection_that_sends_only_garbage_is_closed(source, port):
    with connect(port, bytes(tcp.MAX_GARBAGE)) as link:
        eventually(lambda: source.read() == [] and len(source.descriptors()) == 1)

        assert link.recv(1) == b""


def test_a_busy_reader_does_not_stall_the_sender(source, port):
    data, buffered, taken = FIRST * 1000, BufferedSource(source), bytearray()
    with draining([buffered]), socket.socket() as link:
        link.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 16)
        link.settimeout(PATIENCE_S)
        link.connect(("127.0.0.1", port))
        link.sendall(data)  # more than the kernel holds, while nobody calls `take`
        eventually(
            lambda: taken.extend(b"".join(buffered.take().pieces)) or len(taken) == len(data)
        )

    assert taken == data
