import json

import pytest
from radio_support import MAC, OTHER_MAC, esp32_lines, nexmon_payloads, pcap

from csid.daemon.recording.continuous import Limits, record
from csid.daemon.recording.tap import Chunk
from support import run_csid, still_bytes


class ListedTap:
    name, rejected, missed = "room", 0, 0

    def __init__(self, chunks):
        self._chunks = chunks

    @property
    def ended(self):
        return not self._chunks

    def read(self):
        return Chunk(self._chunks.pop(0))


def test_each_rotated_file_stands_alone_and_holds_one_radio(tmp_path, capsys):
    payloads, log, dat = nexmon_payloads(0.3), b"".join(esp32_lines(0.05)), still_bytes(0.05)
    captures = [pcap(payloads[at : at + 10])[24:] for at in (0, 10, 20)]

    record(ListedTap([*captures, log, dat]), tmp_path, Limits(file_bytes=5000, file_s=60))

    files = [tmp_path / path for path in capsys.readouterr().out.splitlines()]
    assert [it.suffix for it in files] == [".pcap", ".pcap", ".csv", ".dat"]
    assert [it.read_bytes() for it in files] == [pcap(payloads[:20]), pcap(payloads[20:]), log, dat]


def test_inspect_counts_every_sender_and_describes_the_followed_one(tmp_path):
    data = pcap(sorted(nexmon_payloads(2) + nexmon_payloads(2, rate_hz=10, mac=OTHER_MAC)))
    (path := tmp_path / "two").write_bytes(data)

    table = run_csid("inspect", path).stdout
    row = json.loads(run_csid("inspect", path, "--json", "--sender", OTHER_MAC).stdout)

    assert f"{MAC} (200, followed), {OTHER_MAC} (20)" in table
    assert (row["radio"], row["records"], row["sender"]) == ("Nexmon", 220, OTHER_MAC)
    assert (row["senders"], row["rate_hz"]) == (
        {MAC: 200, OTHER_MAC: 20},
        pytest.approx(10, abs=0.1),
    )
