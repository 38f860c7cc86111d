import struct

import numpy as np
import pytest
from radio_support import (
    EPOCH_US,
    LEGACY,
    channel,
    frame_of,
    nexmon_payload,
    nexmon_payloads,
    pcap,
    pcap_parts,
    pcapng,
    placed,
    read,
    same,
    tones_of,
)
from scipy.io import loadmat

from csid.drivers.radios.nexmon import NEXMON
from csid.drivers.radios.nexmon.pcap import to_record
from csid.drivers.stream import PacketStream
from support import DATA, require

PAYLOADS = nexmon_payloads(0.2)
HEADER, *RECORDS = pcap_parts(PAYLOADS)
HT40, VHT80 = np.r_[-58:-1, 2:59], np.r_[-122:-1, 2:123]


def record_of(frame):
    return struct.pack("<4I", 0, 0, len(frame), len(frame)) + frame


@pytest.mark.parametrize("chip", ["43455c0", "4358", "4366c0"])
def test_values_equal_those_of_the_matlab_tools(chip):
    require((path := DATA / f"radio-format/nexmon_{chip}.pcap").exists(), "needs $CSID_DATA")
    data, expected = path.read_bytes(), loadmat(path.with_suffix(".mat"))["csi_buff"]
    at, is_padded = 24, []
    while at < len(data):
        is_padded.append((size := int.from_bytes(data[at + 8 : at + 12], "little")) > 1084)
        at += 16 + size

    packets, stream = read(data, scaled=True)

    rows = packets.csi.transpose(0, 2, 3, 1).reshape(len(is_padded), -1)
    rows = rows[~np.array(is_padded)]  # which MATLAB skips
    assert np.array_equal(rows, expected[: len(rows), tones_of(packets.layout[0])])
    assert stream.counts.records == len(expected)
    assert len(rows) >= len(expected) - 18
    assert to_record(0, data[82:1124])[16:] == data[40:1124]


@pytest.mark.parametrize(
    ("tones", "n_bins", "primary", "bandwidth_mhz", "n_live"),
    [
        (LEGACY, 64, 0, 20, 52),
        (LEGACY + 32, 128, 1, 20, 52),
        (LEGACY - 96, 256, 0, 20, 52),
        (LEGACY + 32, 256, 0, 20, 52),
        (HT40, 128, 0, 40, 107),
        (HT40 + 64, 256, 3, 40, 108),
        (np.r_[LEGACY - 96, LEGACY - 32], 256, 1, 40, 104),
        (VHT80, 256, 2, 80, 233),
    ],
)
def test_only_the_bins_that_a_frame_fills_are_kept(tones, n_bins, primary, bandwidth_mhz, n_live):
    bins = np.random.default_rng(0).normal(0, 40, (n_bins, 2)).round() @ (1, 1j)
    bins[tones] = 30 * channel(tones)
    bins[[28, 29, 30] if n_bins == 64 else [0, 1, 2]] = bins[n_bins // 2 + np.r_[-3:4]] = 30_000

    packets, _ = read(pcap([(0, nexmon_payload(bins, primary=primary))]))

    found = tones_of(packets.layout[0])
    assert (packets.layout[0].bandwidth_mhz, len(found)) == (bandwidth_mhz, n_live)
    assert found.tolist() == sorted(set(found) & set(tones))
    assert packets.csi.ravel().tolist() == bins[found].tolist()
    assert np.abs(packets.csi).max() < 3000


@pytest.mark.parametrize("chip", [0x65, 0x01, 0xDEAD, 0x6A])
@pytest.mark.parametrize("is_id_known", [True, False])
def test_each_chips_numbers_are_read(chip, is_id_known):
    values = channel(LEGACY) * np.exp(0.2j * LEGACY)
    payload = nexmon_payload(placed(values.round(), LEGACY, 64), chip=chip, exponent=-7)

    packets, _ = read(pcap([(0, payload if is_id_known else payload[:16] + b"??" + payload[18:])]))

    assert packets.csi.ravel() / packets.csi.ravel()[0] == pytest.approx(
        values.round() / values.round()[0]
    )


@pytest.mark.parametrize("shift", [0, 8])
def test_cores_and_streams_make_one_packet_and_keep_their_ratio(shift):
    bins, cells = placed(channel(LEGACY), LEGACY, 64), [(0, 0), (0, 1), (3, 0), (3, 1)]
    payloads = [
        (
            EPOCH_US + 5000 * n,
            nexmon_payload(bins, cell=(c | s << 3) << shift, chip=0x6A, exponent=s - c),
        )
        for n in range(3)
        for c, s in cells
    ]

    stream = PacketStream()
    packets = stream.feed(pcap(payloads))

    assert (len(packets), stream.counts.records) == (3, 12)  # the last one waits for no other
    assert (packets.layout[0].antennas, packets.layout[0].n_streams) == ((0, 3), 2)
    sizes = np.abs(packets.csi).mean(axis=(0, 1))
    assert sizes / sizes[0, 0] == pytest.approx(np.outer([1, 0, 0, 1 / 8], [1, 2]))


@pytest.mark.parametrize(
    "data",
    [
        pcap(PAYLOADS, order=">"),
        pcap(PAYLOADS, ticks=10**9),
        pcap(PAYLOADS, link=(113, 16)),
        pcap(PAYLOADS, link=(276, 20)),
        pcap([(at, payload + bytes(4)) for at, payload in PAYLOADS]),
        pcapng(PAYLOADS),
        pcap(PAYLOADS[:7]) + pcapng(PAYLOADS[7:12]) + pcap(PAYLOADS[12:], order=">"),
        HEADER + record_of(frame_of(b"a query", port=53)).join(RECORDS),
        b"".join(RECORDS),
    ],
    ids=lambda _: "",
)
def test_a_capture_reads_and_is_recorded_the_same_in_every_form(data):
    stream, kept = PacketStream(), []
    stream.tap = kept.append
    list(stream.read([data]))

    packets, _ = read(data, range(0, len(data), 211))

    assert same(packets, read(pcap(PAYLOADS))[0])
    assert same(packets, read(NEXMON.file_header + b"".join(kept))[0])
    assert (stream.counts.records, stream.counts.rejected) == (20, 0)


@pytest.mark.parametrize(
    "damaged",
    [
        RECORDS[5][:9],
        RECORDS[5][:200],
        RECORDS[5][40:],
        b"\xff" * 300,
        record_of(frame_of(PAYLOADS[5][1][:100])),
        record_of(frame_of(PAYLOADS[5][1])[:96]),
        record_of(frame_of(nexmon_payload(np.zeros(64)))),
    ],
    ids=lambda _: "",
)
def test_a_damaged_record_costs_only_itself_and_is_counted(damaged):
    packets, stream = read(b"".join([HEADER, *RECORDS[:5], damaged, *RECORDS[6:]]))

    assert same(packets, read(b"".join([HEADER, *RECORDS[:5], *RECORDS[6:]]))[0])
    assert (stream.counts.records, stream.counts.rejected) == (19, 1)
