import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csid.drivers.radios.intel5300.encoder import encode
from csid.drivers.radios.intel5300.records import to_bytes
from csid.drivers.stream import PacketStream
from support import still_channel


def stamped(stamps_ms, **header):
    return to_bytes(encode(still_channel(len(stamps_ms)), np.multiply(stamps_ms, 1000), **header))


def times_ms(data, size=1 << 20, stream=None):
    stream = stream or PacketStream()
    blocks = [stream.feed(data[at : at + size]) for at in range(0, len(data), size)]
    return np.concatenate([p.time_s * 1000 for p in [*blocks, stream.finish()]]).round(3).tolist()


WRAP_MS = 2**32 // 1000


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        pytest.param([WRAP_MS - 10, WRAP_MS, WRAP_MS + 10], [0, 10, 20], id="wrap"),
        pytest.param([9000, 9020, 3000, 3020], [0, 20, 40, 60], id="step back"),
        pytest.param([0, 20, 600_000, 600_020], [0, 20, 600_000, 600_020], id="gap"),
        pytest.param([0, 20, 5000], [0, 20, 5000], id="gap before the last packet"),
        pytest.param([0, 1000, 2000], [0, 1000, 2000], id="slow link"),
        pytest.param([4, 4, 4], [0, 10, 20], id="dead clock"),
        pytest.param([0, 20, 20, 20, 40], [0, 20, 20, 20, 40], id="aggregate"),
        pytest.param([0, 20, 900_000, 60], [0, 20, 60], id="stray ahead"),
        pytest.param([9000, 9020, 7, 9060], [0, 20, 60], id="stray behind"),
        pytest.param([0, 20, 15, 30, 40], [0, 20, 20, 30, 40], id="out of order"),
    ],
)
def test_stream_time(stamps, expected):
    assert times_ms(stamped(stamps)) == expected


def test_a_stray_timestamp_is_counted_as_a_bad_record():
    stream = PacketStream()

    times_ms(stamped([0, 20, 900_000, 60]), stream=stream)

    assert (stream.counts.records, stream.counts.rejected) == (3, 1)


def test_over_a_reconnect_time_advances_by_the_hosts_clock():
    stream = PacketStream()
    stream.feed(stamped([0, 10, 20]), arrival_s=100.0)
    stream.finish(100.0)

    packets = stream.feed(stamped([777, 787]), arrival_s=105.0)

    np.testing.assert_allclose(packets.time_s, [5.01, 5.02])
    assert packets.breaks.tolist() == [True, False]


@pytest.mark.parametrize(("waited_s", "expected_s"), [(0.02, 4.02), (900, 904.02)])
def test_a_live_jump_ahead_is_a_gap_only_if_the_host_waited_too(waited_s, expected_s):
    stream = PacketStream()
    for tenth in range(41):
        stream.feed(stamped([100 * tenth]), arrival_s=tenth / 10)

    packets = stream.feed(stamped([904_010, 904_020]), arrival_s=4 + waited_s)

    assert packets.time_s[-1] == pytest.approx(expected_s)


def test_packets_lost_while_the_host_stalled_are_a_gap_even_behind_a_backlog():
    stream = PacketStream()
    for tenth in range(41):
        stream.feed(stamped([100 * tenth]), arrival_s=tenth / 10)
    stream.feed(stamped([4100, 4200]), arrival_s=24)

    packets = stream.feed(stamped([24_000, 24_100]), arrival_s=24.1)

    assert (packets.time_s.tolist(), packets.breaks.any()) == ([24, 24.1], False)


def test_a_clock_that_runs_on_unbroken_over_a_reconnect_is_believed():
    stream = PacketStream()
    stream.feed(stamped([0, 10, 20]), arrival_s=100.0)
    stream.finish(100.0)

    packets = stream.feed(stamped([30, 40]), arrival_s=105.0)

    assert (packets.time_s.tolist(), packets.breaks.any()) == ([0.03, 0.04], False)


@pytest.mark.parametrize("stamps", [[4] * 40, [*range(9000, 9400, 20), *range(0, 400, 20)]])
def test_a_recording_piped_in_flat_out_is_timed_as_the_file_is(stamps):
    data, stream = stamped(stamps), PacketStream()

    blocks = [stream.feed(data[at : at + 2150], at * 1e-8) for at in range(0, len(data), 2150)]

    assert np.concatenate([p.time_s * 1000 for p in blocks]).round(3).tolist() == times_ms(data)


def test_counter_gaps_are_losses_and_a_wrap_is_not():
    stream = PacketStream()

    stream.feed(stamped([0, 10, 20, 30], count=[65534, 65535, 65536, 65540]))

    assert stream.clock.lost == 3


STEPS_MS = st.sampled_from([0, 1, 10, 10, 10, 50, 800, 70_000, -5, -6000, 2_000_000])


@given(st.lists(STEPS_MS, min_size=1, max_size=30), st.integers(50, 900))
def test_time_never_goes_back_and_does_not_depend_on_chunks(steps, size):
    data = stamped(np.cumsum(steps))

    whole = times_ms(data)

    assert whole[0] == 0
    assert whole == sorted(whole) == times_ms(data, size)
