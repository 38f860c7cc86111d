import numpy as np
import pytest
from radio_support import MAC, OTHER_MAC, esp32_lines, read, same

from csid.drivers.errors import CsidError
from csid.drivers.packets import Packets, layout_of
from csid.drivers.recordings import read_packets
from csid.drivers.senders import Senders, parse_mac
from csid.drivers.stream import PacketStream


def heard(*times_s):
    """Packets of the senders 0, 1, ... at those times."""
    time_s = np.concatenate(times_s).astype(float)
    packets = Packets.of(time_s, np.ones((len(time_s), 1, 1, 1)), layout_of(20, (0.0,), (0,), 1))
    packets.sender[:] = np.repeat(np.arange(len(times_s)), list(map(len, times_s)))
    return packets[time_s.argsort(kind="stable")]


def followed(packets, named=None):
    whole = Senders(named).select(packets)
    senders = Senders(named)
    parts = [senders.select(packets[at : at + 37]) for at in range(0, len(packets), 37)]
    assert same(Packets.join(parts), whole)
    return whole


def test_the_busiest_is_followed_although_another_came_first():
    kept = followed(heard(np.arange(0, 10, 0.1), np.arange(0.05, 10, 0.02)))

    assert set(kept.between(0.2, 10).sender) == {1}
    assert len(kept) > 490


def test_neither_a_burst_nor_an_equal_takes_over():
    steady = np.arange(0, 20, 0.02)

    kept = followed(heard(steady, steady + 0.01, np.arange(5.5, 6.5, 0.001)))

    assert kept.time_s.tolist() == steady.tolist()


def test_one_that_stays_busier_takes_over_after_three_seconds():
    kept = followed(heard(np.arange(0, 20, 0.1), np.arange(8, 20, 0.02)))

    assert kept.time_s[kept.sender.argmax()] == pytest.approx(11, abs=0.03)
    assert set(kept.between(11.1, 20).sender) == {1}


def test_a_named_sender_is_followed_and_inherits_the_breaks_between_its_packets():
    packets = heard(np.arange(0, 5), np.arange(0.005, 5, 0.01))
    packets.breaks[150] = True

    kept = followed(packets, named=0)

    assert (kept.time_s.tolist(), kept.breaks.tolist()) == ([0, 1, 2, 3, 4], [0, 0, 1, 0, 0])


def test_made_up_addresses_take_bounded_memory():
    senders = Senders()
    senders.select(heard(np.arange(0, 50, 0.1), *np.arange(4, 50, 0.01)[:, None]))

    assert senders.busiest()["00:00:00:00:00:00"] == 500
    assert len(senders._totals) <= 1024


def test_a_recording_keeps_only_a_named_sender_and_a_wrong_name_is_told(tmp_path):
    own, other = esp32_lines(0.1), esp32_lines(0.2, start_us=100_000, mac=OTHER_MAC)
    (path := tmp_path / "log.txt").write_bytes(b"".join(own + other))
    stream, kept = PacketStream(parse_mac(MAC.upper().replace(":", "-"))), []
    stream.tap = kept.append

    packets = Packets.join(list(read_packets(path, stream)))

    assert b"".join(kept) == b"".join(own)
    assert same(packets, read(b"".join(own))[0])
    assert stream.senders.busiest() == {OTHER_MAC: 20, MAC: 10}
    with pytest.raises(CsidError, match=f"name one of {OTHER_MAC}, {MAC}"):
        list(read_packets(path, PacketStream(5)))
