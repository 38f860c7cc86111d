import os
import random
import socket
import time

import numpy as np
import pytest
from live_support import datagram, split_records

from csid.drivers.radios.intel5300.encoder import encode_other
from csid.drivers.sources.datagrams import DatagramReader
from csid.drivers.sources.netlink import registered_group, unwrap
from csid.drivers.stream import PacketStream
from support import still_bytes

RECORDS = [
    *split_records(still_bytes(0.1) + still_bytes(0.1, n_tx=3, start_us=100_000)),
    encode_other(bytes(1500)),
]


@pytest.fixture
def unwrapped():
    """Passes datagrams through a socket and the reader, whose slots keep older ones' bytes."""
    sender, receiver = socket.socketpair(type=socket.SOCK_DGRAM)
    reader = DatagramReader(receiver)

    def send(datagrams):
        for message in datagrams:
            sender.send(message)
        return unwrap(*reader.receive(), 26)

    with sender, receiver:
        yield send


def test_records_are_sliced_by_the_connectors_length(unwrapped):
    assert unwrapped(map(datagram, RECORDS)) == (b"".join(RECORDS), 0)


def test_foreign_messages_are_ignored_and_cut_ones_counted(unwrapped):
    good = datagram(RECORDS[0])

    assert unwrapped([datagram(RECORDS[1], 1), good[:20], good[:100], good]) == (RECORDS[0], 2)


def test_the_group_comes_from_the_kernels_list(tmp_path):
    listing = tmp_path / "connector"
    assert registered_group(listing) is None

    listing.write_text("Name            ID\ncn_proc         1:1\niwlagn          25:1\n")
    assert registered_group(listing) == 25


def mutate(rng, message):
    damaged = bytearray(message)
    for _ in range(rng.choice([0, 0, 1, 3, 30])):
        damaged[rng.randrange(rng.choice([60, len(damaged)]))] = rng.choice(
            [0, 255, rng.randrange(256)]
        )
    return bytes(
        rng.choice([damaged] * 8 + [damaged[: rng.randrange(300)], damaged + rng.randbytes(9)])
    )


def test_damaged_datagrams_reach_the_decoder_without_a_crash_or_a_nan(unwrapped):
    """Set CSID_FUZZ_S to go on for that many seconds."""
    rng, stream, n_rounds, now_s = random.Random(0), PacketStream(), 0, 0.0
    datagrams = [datagram(record) for record in RECORDS]
    end_s = time.monotonic() + float(os.environ.get("CSID_FUZZ_S", "0"))
    while (n_rounds := n_rounds + 1) <= 300 or time.monotonic() < end_s:
        data, _ = unwrapped([mutate(rng, message) for message in datagrams])
        packets = stream.feed(data)

        assert np.isfinite(packets.csi).all()
        assert (np.diff(packets.time_s, prepend=now_s) >= 0).all()
        now_s = packets.time_s.max(initial=now_s)

    assert stream.counts.records > 5 * n_rounds
    assert stream.counts.rejected > 0
