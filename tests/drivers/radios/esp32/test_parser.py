import csv
import io

import csiread
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from radio_support import LEGACY, channel, esp32_line, esp32_lines, placed, read, same, tones_of

from csid.drivers.radios.esp32.numbers import read_numbers
from support import DATA, require

LOG = esp32_lines(0.2)
BOOT = b"ESP-ROM:esp32s3-20210327\r\r\nrst:0x1 (POWERON),boot:0x8\r\n\xff\xfe\x80I (460) pp: ok\n"
HT20, HT40, HE20 = np.r_[-28:0, 1:29], np.r_[-58:-1, 2:59], np.r_[-122:-1, 2:123]
PACKED = np.r_[26:52, 0:26]


@pytest.mark.parametrize(
    ("tones", "places", "n_pairs", "options"),
    [
        *((LEGACY, LEGACY % 64, n, {}) for n in (64, 128, 188, 190, 192, 306)),
        (LEGACY, LEGACY + 32, 192, {"secondary": 2}),
        (LEGACY, LEGACY + 32, 64, {}),  # the nulls overrule the column
        (LEGACY, LEGACY % 64, 64, {"columns": 26, "length": 384}),
        (LEGACY, LEGACY + 32, 192, {"columns": 26, "secondary": 1}),
        (LEGACY, PACKED, 52, {"columns": 30}),
        (LEGACY, PACKED, 108, {"columns": 28, "base64": True}),
        (LEGACY, np.arange(52), 52, {"columns": 30, "base64": True, "secondary": 2}),
        (LEGACY, LEGACY + 26, 53, {"columns": 15}),
        (HT20, HT20 + 28, 57, {"columns": 15}),
        (HT20, HT20 + 28, 114, {"columns": 15}),
        (HT40, HT40 + 58, 117, {"columns": 15}),
        (HE20, HE20 + 122, 245, {"columns": 15}),
        (LEGACY, LEGACY + 32, 64, {"columns": 15}),
        (LEGACY, LEGACY + 32, 128, {"columns": 15}),
        (HT40, HT40 + 64, 128, {"columns": 15}),
        (HE20, HE20 + 128, 256, {"columns": 15}),
    ],
)
def test_each_variant_gives_its_tones_in_rising_order(tones, places, n_pairs, options):
    values = channel(tones) * 1j
    lines = [esp32_line(placed(values, places, n_pairs), at, **options) for at in (-9000, 1000)]

    packets, stream = read(b"".join(lines))

    found = tones_of(packets.layout[0], 78_125 if tones is HE20 else 312_500)
    assert set(tones) - set(found) <= {1}
    assert packets.csi[1, :, 0, 0].tolist() == values[np.isin(tones, found)].tolist()
    assert (packets.time_s.tolist(), packets.rss_dbm[0, 0]) == ([0, 0.01], -55)
    assert (stream.radio.name, packets.sender[0]) == ("ESP32", 0x1A << 40)


@pytest.mark.parametrize(("places", "columns"), [(LEGACY % 64, 25), (LEGACY + 26, 15)])
def test_a_spoilt_first_word_is_left_out(places, columns):
    pairs = placed(channel(LEGACY), places, places.max() + 1)
    pairs[:2] = 999

    packets, _ = read(esp32_line(pairs, columns=columns, invalid=1))

    assert 0 < np.abs(packets.csi).min() < np.abs(packets.csi).max() < 99


def resaved(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(csv.reader(map(bytes.decode, LOG)))
    return text.getvalue().encode()


@pytest.mark.parametrize(
    "data",
    [
        b"".join(LOG).rstrip(),
        b"".join(LOG).replace(b"\n", b"\r"),
        b"".join(LOG).replace(b"\n", b",1700000000.25\r\r\n\n"),
        b"".join(LOG).decode().encode("utf-16"),
        b"\xef\xbb\xbftype,id,mac,CSI_DATA\n" + b"".join(b"12:00:01 > " + it for it in LOG),
        b"x" * 50_000 + b"".join(LOG),
        resaved(delimiter=";"),
        resaved(delimiter="\t"),
        resaved(quoting=csv.QUOTE_ALL),
    ],
    ids=lambda _: "",
)
def test_a_log_reads_the_same_however_it_was_saved(data):
    packets, stream = read(data, range(0, len(data), 997))

    assert same(packets, read(b"".join(LOG))[0])
    assert stream.counts.rejected == 0


@pytest.mark.parametrize(
    "damaged",
    [
        LOG[5][:200],
        LOG[5][:30] + b"\n",
        LOG[5][:150] + b"I (99) wifi: state\n" + LOG[5][150:],
        LOG[5].replace(b"[0,0,", b"[0,"),
        LOG[5].replace(b"[0,0,", b"[0,3-1,"),
        LOG[5].replace(b"[0,0,", b"[0,1234567,"),
        LOG[5].replace(b"1a:", b"1\xff:"),
        esp32_line(np.zeros(64)),
        esp32_line(np.ones(10)),
    ],
    ids=lambda _: "",
)
def test_a_damaged_line_costs_only_itself_and_is_counted(damaged):
    packets, stream = read(b"".join([*LOG[:5], damaged, *LOG[6:]]))

    assert same(packets, read(b"".join(LOG[:5] + LOG[6:]))[0])
    assert (stream.counts.records, stream.counts.rejected, stream.clock.lost) == (19, 1, 1)


@pytest.mark.parametrize("start_us", [5_000_000, 2**31 - 100_000, -600_000_000])
def test_a_reset_is_one_step_of_the_clock_also_in_a_recording_of_it(start_us):
    before = esp32_lines(0.2, start_us=start_us)
    data, kept = b"".join([*before, before[0][:99], BOOT, *LOG]), []

    packets, stream = read(data)
    _, recorder = read(b"")
    recorder.tap = kept.append
    recorder.feed(data)

    assert packets.time_s == pytest.approx(np.arange(40) / 100)
    assert np.flatnonzero(packets.breaks[1:]).tolist() == [19]
    assert (stream.clock.steps, stream.counts.rejected, stream.clock.lost) == (1, 1, 0)
    assert same(read(b"".join(kept))[0], packets)
    assert b"pp: ok" not in b"".join(kept)


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.lists(st.integers(-99_999, 99_999), max_size=9), min_size=1, max_size=4))
def test_numbers_are_read_as_python_reads_them(lists):
    found = read_numbers([", ".join(map(str, it)).encode() for it in lists])

    assert found.lengths.tolist() == list(map(len, lists))
    assert found.numbers.tolist() == [number for it in lists for number in it]


def test_real_lines_agree_with_csiread_where_it_can_read_them(tmp_path):
    require((path := DATA / "radio-format/esp32_tool_short.csv").exists(), "needs $CSID_DATA")
    (clean := tmp_path / "clean.csv").write_bytes(path.read_bytes().partition(b"\n")[2])
    reader = csiread.ESP32(str(clean), if_report=False)
    reader.read()

    packets, _ = read(path.read_bytes())

    assert np.array_equal(packets.csi[..., 0, 0], reader.csi[:, tones_of(packets.layout[0])])
