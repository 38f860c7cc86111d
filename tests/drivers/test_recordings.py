import gzip
import lzma

import numpy as np
import pytest
from radio_support import esp32_lines, nexmon_payloads, pcap

from csid.drivers.errors import CsidError
from csid.drivers.radios.intel5300.encoder import encode_other
from csid.drivers.recordings import find_recordings, load_packets, read_packets
from support import packets_in, still_bytes

DATA = still_bytes(2)


@pytest.mark.parametrize(
    ("name", "pack"),
    [("log.all_csi.6.7", bytes), ("ä b.DAT.GZ", gzip.compress), ("a.dat.xz", lzma.compress)],
)
def test_any_name_and_packing_reads_alike_and_is_found(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(DATA))
    (tmp_path / "labels.csv").write_text("path,label\n")

    assert find_recordings([tmp_path]) == [str(tmp_path / name)]
    assert np.array_equal(load_packets(tmp_path / name).csi, packets_in(DATA).csi)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"time,amplitude\n" * 500, "not an Intel 5300, ESP32 or Nexmon CSI"),
        (np.random.default_rng(0).bytes(100_000), "not an Intel 5300, ESP32 or Nexmon CSI"),
        (encode_other(bytes(40)) * 9, "frames but no CSI"),
        (b"rst:0x1 (POWERON)\nI (460) wifi: ready\n", "no CSI_DATA line"),
        (b"".join(esp32_lines(0.1)).replace(b",-55,", b",-55,,"), "ESP32 records, and all are dam"),
        (pcap([(0, b"a query")]), "nexutil"),
    ],
    ids=["empty", "text", "random", "frames", "boot text", "added column", "other traffic"],
)
def test_a_file_without_csi_is_named_for_what_it_is(tmp_path, content, message):
    (tmp_path / "a.dat").write_bytes(content)

    with pytest.raises(CsidError, match=message):
        load_packets(tmp_path / "a.dat")


def test_a_cut_archive_gives_what_it_has_and_then_says_so(tmp_path):
    (tmp_path / "a.dat.gz").write_bytes(gzip.compress(DATA)[:-2000])
    blocks = read_packets(tmp_path / "a.dat.gz")

    assert len(next(blocks)) > 150
    with pytest.raises(CsidError, match="cannot read"):
        list(blocks)


def test_a_missing_path_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(CsidError, match="does not exist"):
        find_recordings([tmp_path / "nowhere"])
    with pytest.raises(CsidError, match="holds no recordings"):
        find_recordings([tmp_path])


def test_each_radio_is_told_by_content_and_tables_are_passed_over(tmp_path):
    log = b"a line of a long build\n" * 3000 + b"".join(esp32_lines(0.1))
    files = {"a.csv": log, "b.dat": pcap(nexmon_payloads(0.1)), "c.pcap": still_bytes(0.1)}
    for name, content in (files | {"labels.csv": b"path,label\n", "notes": b"CSI_DATA,?"}).items():
        (tmp_path / name).write_bytes(content)

    radios = [load_packets(path).layout[0].radio for path in find_recordings([tmp_path])]

    assert radios == ["ESP32", "Nexmon", "Intel 5300"]
