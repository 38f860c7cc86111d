from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csid.drivers.radios.intel5300.decoder import decode
from csid.drivers.radios.intel5300.encoder import encode, encode_other
from csid.drivers.radios.intel5300.framer import Framer
from csid.drivers.radios.intel5300.records import to_bytes
from support import still_channel


def record(number, n_rx=3, n_tx=1, **header):
    csi = still_channel(1, n_tx=n_tx, seed=number)
    return to_bytes(encode(csi, 1000 * number, n_rx=n_rx, count=number, **header))


GOOD = [record(n, 1 + n % 3, 1 + n // 3 % 3) for n in range(12)]


def frame(data, cuts=()):
    framer = Framer()
    parts = [framer.feed(data[a:b]) for a, b in pairwise([0, *sorted(cuts), len(data)])]
    parts.append(framer.feed(b"", final=True))
    records = b"".join(to_bytes(part.records) for part in parts)
    return records, b"".join(piece for part in parts for piece in part.whole), framer.counts


def patched(data, at, value):
    return data[:at] + bytes(value) + data[at + len(value) :]


def test_records_of_every_shape_pass_unchanged():
    records, whole, counts = frame(b"".join(GOOD))

    assert records == whole == b"".join(GOOD)
    assert (counts.records, counts.rejected, counts.skipped_bytes) == (12, 0, 0)


def test_a_record_is_out_as_soon_as_its_last_byte_is_in():
    framer = Framer()

    assert [len(framer.feed(data).records) for data in GOOD] == [1] * 12


@pytest.mark.parametrize("size", [0, 10, 1100, 1500, 7935])
def test_frames_between_records_are_passed_over_but_kept_whole(size):
    data = b"".join(encode_other(bytes(size)) + good for good in GOOD)

    records, whole, counts = frame(data)

    assert (records, whole) == (b"".join(GOOD), data)
    assert (counts.other, counts.rejected) == (12, 0)


def test_a_record_carried_inside_a_frame_is_not_csi():
    data = GOOD[0] + encode_other(bytes(24) + GOOD[5]) + GOOD[1]

    assert frame(data)[0] == GOOD[0] + GOOD[1]


DAMAGED = {
    "outer length off by ten": patched(record(99), 0, [0, 223]),
    "outer length zero": patched(record(99), 0, [0, 0]),
    "outer length huge": patched(record(99), 0, [0x13, 0x88]),
    "inner length wrong": patched(record(99), 19, [7, 0]),
    "four antennas": patched(record(99), 11, [4]),
    "no streams": patched(record(99), 12, [0]),
    "antenna order repeats": patched(record(99), 18, [0b010100]),
    "antenna order has a 3": patched(record(99), 18, [0b110100]),
    "no RSSI": record(99, rssi_db=0),
    "all CSI zero": to_bytes(encode(np.zeros((1, 30, 3, 1), complex), 0)),
    "zero but for skipped bits": patched(
        to_bytes(encode(np.zeros((1, 30, 3, 1), complex), 0)), 23, [7]
    ),
    "code damaged": patched(record(99), 2, [0x42]),
    "frame with too long a length": b"\x03\x00\xc1" + bytes(30),
    "cut in the header": record(99)[:10],
    "cut in the payload": record(99)[:100],
    "cut near the end": record(99)[:-3],
    "text": b"received 213 bytes: id: 26 val: 1\n",
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_a_bad_record_costs_only_itself(damage):
    records, _, counts = frame(b"".join([*GOOD[:4], DAMAGED[damage], *GOOD[4:]]))

    assert records == b"".join(GOOD)
    assert (counts.records, counts.rejected) == (12, 1)


def test_bad_records_in_a_row_are_each_counted():
    assert frame(GOOD[0] + DAMAGED["four antennas"] * 3 + GOOD[1])[2].rejected == 3


@pytest.mark.parametrize("n_missing", [1, 2])
def test_a_record_short_of_a_byte_or_two_does_not_cost_the_next(n_missing):
    assert frame(GOOD[0][:-n_missing] + GOOD[1] + GOOD[2])[0].endswith(GOOD[1] + GOOD[2])


def test_a_stream_may_begin_and_end_inside_a_record():
    records, _, counts = frame(b"".join(GOOD)[40:-40])

    assert records == b"".join(GOOD[1:-1])
    assert counts.rejected == 2


PIECES = st.one_of(
    st.sampled_from([*GOOD, *DAMAGED.values()]),
    st.builds(lambda data, n: data[:n], st.sampled_from(GOOD), st.integers(1, 574)),
    st.builds(lambda data, n: data[:-n], st.sampled_from(GOOD), st.integers(1, 25)),
    st.builds(encode_other, st.binary(max_size=40) | st.sampled_from(GOOD)),
    st.binary(max_size=30),
)


@given(st.lists(PIECES, max_size=12), st.integers(1, 300))
def test_any_bytes_frame_alike_however_they_are_chunked(pieces, size):
    data = b"".join(pieces)

    assert frame(data, range(size, len(data), size)) == frame(data)


def test_fuzzed_streams_decode_without_a_crash_or_nan():
    rng = np.random.default_rng(0)
    n_decoded = 0
    for _ in range(300):
        data = np.frombuffer(b"".join(GOOD), np.uint8).copy()
        data[rng.integers(len(data), size=60)] = rng.choice([0, 1, 3, 0xBB, 0xC1, 0x80, 255], 60)
        csi = decode(Framer().feed(data.tobytes()).records, scaled=True)
        n_decoded += len(csi)

        assert np.isfinite(csi).all()
    assert n_decoded > 2000
