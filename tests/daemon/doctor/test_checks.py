import json
import subprocess
from contextlib import suppress

import numpy as np
import pytest
from live_support import (
    SECOND,
    Daemon,
    free_port,
    private_env,
    running,
    scene,
    sending,
    split_records,
    stand_in_gait,
)
from radio_support import OTHER_MAC, esp32_lines, nexmon_payloads, pcap

from csid.daemon import replay
from csid.daemon.config.settings import Config
from csid.daemon.doctor.host import check_host, check_privilege
from csid.daemon.doctor.link import check_link
from csid.daemon.recording.tap import open_tap
from csid.drivers.radios.intel5300.encoder import encode, encode_other
from csid.drivers.radios.intel5300.records import to_bytes
from csid.drivers.senders import parse_mac
from csid.models.store.folders import default_model, load_model
from support import CSID, run_csid, still_bytes, still_channel

HEALTHY = {
    "proc/sys/kernel/osrelease": "4.15.0-213-generic\n",
    "proc/net/connector": "Name            ID\ncn_proc         1:1\niwlagn          26:1\n",
    "proc/self/status": "CapEff:\t0000000000001000\n",
    "sys/module/iwlwifi/refcnt": "1\n",
    "sys/module/iwlwifi/parameters/connector_log": "1\n",
    "lib/firmware/iwlwifi-5000-2.ucode": "modified",
    "lib/firmware/iwlwifi-5000-2.ucode.sigcomm2010": "modified",
}


def faults(findings):
    found = [finding for finding in findings if finding.level != "ok"]
    assert all(finding.remedy for finding in found)
    return [finding.check for finding in found]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"proc/sys/kernel/osrelease": "5.4.0"}, ["kernel"]),
        ({"sys/module/iwlwifi/parameters/connector_log": None}, ["driver"]),
        ({"sys/module/iwlwifi/parameters/connector_log": "4"}, ["connector_log"]),
        ({"lib/firmware/iwlwifi-5000-2.ucode": "stock"}, ["firmware"]),
        ({"lib/firmware/iwlwifi-5000-5.ucode": "stock"}, ["firmware"]),
        ({"proc/self/status": "CapEff:\t0000000000000000"}, ["privileges"]),
    ],
)
def test_each_fault_of_the_host_is_found_alone(tmp_path, changes, expected):
    for name, text in (HEALTHY | changes).items():
        if text:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    assert faults([*check_host(tmp_path), check_privilege(tmp_path)]) == expected


def two_transmitters():
    second = np.random.default_rng(0).random((3000, 1, 1, 1)) < 0.3
    csi = np.where(second, still_channel(3000, seed=1), still_channel(3000, seed=2))
    return to_bytes(encode(csi, np.arange(3000) * 10_000))


def examine(tmp_path, data):
    (path := tmp_path / "link.dat").write_bytes(data)
    with open_tap(Config(), None, str(path)) as tap:
        return faults(check_link(tap, [load_model(stand_in_gait(tmp_path / "model"))], 1))


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: still_bytes(5), []),
        (lambda: still_bytes(10, rate_hz=5), ["model stand-in"]),
        (lambda: still_bytes(0.02), ["model stand-in"]),
        (lambda: still_bytes(5, rssi_db=(40, 15, 40)), ["antennas"]),
        (lambda: still_bytes(5, count=range(0, 1000, 2)), ["loss"]),
        (lambda: still_bytes(2) + still_bytes(3, start_us=4_000_000), ["rate"]),
        (lambda: encode_other(bytes(60)) * 50, ["packets"]),
        (lambda: (encode_other(bytes(60)) * 3).join(split_records(still_bytes(5))), ["frames"]),
        (lambda: b"received 213 bytes: id: 26 val: 1\n" * 50, ["packets"]),
        (two_transmitters, ["transmitters"]),
    ],
)
def test_each_fault_of_the_link_is_found_alone(tmp_path, make, expected):
    assert examine(tmp_path, make()) == expected


def test_a_link_in_bursts_gets_a_remedy_of_its_own(tmp_path):
    stamps_us = np.arange(1000) * 10_000
    records = encode(still_channel(1000), stamps_us)[stamps_us % 400_000 < 80_000]
    (path := tmp_path / "link.dat").write_bytes(to_bytes(records))

    with open_tap(Config(), None, str(path)) as tap:
        *_, result = check_link(tap, [default_model("motion")], 1)

    assert "bursts" in result.detail
    assert "aggregation" in result.remedy


def test_two_transmitters_do_not_read_as_motion(tmp_path):
    (path := tmp_path / "two.dat").write_bytes(two_transmitters())

    events = replay(path, models=stand_in_gait(tmp_path / "model"))

    assert [event.label for event in events] == ["still"]


def test_doctor_examines_the_running_daemon_and_notices_late_packets(tmp_path):
    with Daemon(tmp_path) as daemon, daemon.connect() as link:
        command = [CSID, "doctor", "--json", "--seconds", 3]
        with running(*command, env=private_env(tmp_path), stdout=subprocess.PIPE) as doctor:
            for second in range(60):  # a second's records at a time, as a buffering logger sends
                link.sendall(scene()[second * SECOND : (second + 1) * SECOND])
                with suppress(subprocess.TimeoutExpired):
                    doctor.wait(1)
                    break
            findings = {it["check"]: it for it in map(json.loads, doctor.stdout)}

    assert (findings["packets"]["level"], findings["packets"]["source"]) == ("ok", "room")
    assert findings["arrival"]["level"] == "warning"


def test_doctor_fails_when_nothing_comes(tmp_path):
    source = f"tcp://127.0.0.1:{free_port()}"

    result = run_csid("doctor", "--source", source, "--seconds", 2, env=private_env(tmp_path))

    assert result.returncode == 1
    assert "nothing came" in result.stdout
    assert "remedy:" in result.stdout


def two_senders(rate_hz):
    lines = esp32_lines(4) + esp32_lines(4, rate_hz=rate_hz, mac=OTHER_MAC, seed=1)
    return b"".join(sorted(lines, key=lambda line: int(line.split(b",")[18])))


@pytest.mark.parametrize(
    ("make", "sender", "expected"),
    [
        (lambda: two_senders(10), None, {}),
        (lambda: two_senders(90), None, {"senders": "--sender"}),
        (lambda: two_senders(90), parse_mac(OTHER_MAC), {}),
        (lambda: two_senders(10), 5, {"senders": "name one"}),
        (
            lambda: b"".join(esp32_lines(4)).replace(b"5,1a", b"51a"),
            None,
            {"damage": "baud", "loss": "baud"},
        ),
        (lambda: b"rst:0x1 (POWERON)\nI (460) wifi: ready\n", None, {"packets": "csi_send"}),
        (lambda: pcap(nexmon_payloads(4)), None, {}),
        (lambda: pcap([(0, b"a query")]), None, {"packets": "nexutil"}),
        (lambda: still_bytes(4), 5, {"senders": "leave"}),
    ],
)
def test_other_radios_get_remedies_that_fit_and_a_model_off_by_design_is_no_fault(
    tmp_path, make, sender, expected
):
    (path := tmp_path / "link").write_bytes(make())

    with open_tap(Config(), None, str(path), sender) as tap:
        results = list(check_link(tap, [default_model("gesture"), default_model("motion")], 1))

    assert sorted(faults(results)) == sorted(expected)
    assert all(expected[it.check] in it.remedy for it in results if it.remedy)


def test_doctor_knows_from_the_daemon_that_a_task_is_turned_off(tmp_path):
    (tmp_path / "config.yaml").write_text("detect: {gesture: off}\n")
    with Daemon(tmp_path, "--config", tmp_path / "config.yaml") as daemon, sending(daemon.port):
        result = run_csid("doctor", "--seconds", 2, env=private_env(tmp_path))

    assert "model csid-gestures: off: turned off in the config" in result.stdout


def test_an_empty_recording_is_not_taken_for_a_silent_link(tmp_path):
    (tmp_path / "a.dat").touch()

    result = run_csid("doctor", "--source", tmp_path / "a.dat", env=private_env(tmp_path))

    assert "the recording is empty" in result.stdout
