"""The service under a real systemd. `make test-service` runs these, on one machine."""

import json
import re

import pytest

pytestmark = pytest.mark.timeout(1500)

AS_MEMBER = "sudo -u john.doe"
FEED = (
    "/opt/csid/bin/python -c \"import socket; socket.create_connection(('127.0.0.1', 8090))"
    ".sendall(open('/walk.dat', 'rb').read())\""
)
ACCESS_POINT = """
ip netns add ap; iw phy phy1 set netns name ap
printf '%s\\n' interface=wlan1 ssid=MY_ACCESS_POINT hw_mode=g channel=6 ieee80211n=1 >/run/ap.conf
ip netns exec ap hostapd -B /run/ap.conf
ip -n ap address add 192.168.1.1/24 dev wlan1
ip netns exec ap dnsmasq --port=0 --no-ping --dhcp-range=192.168.1.9,192.168.1.20
"""
CONFIG = """
sources: [netlink, {{name: hall, address: "tcp://127.0.0.1:8090"}}, "serial://{board}"]
bridge:
  mqtt: mqtt://csid@127.0.0.1
  password_file: keys/mqtt-password
  name: pi
  metrics: 9530
"""
GUARDED_BROKER = """
mosquitto_passwd -c -b /etc/mosquitto/users csid secret
echo listener 1883 127.0.0.1 >>/etc/mosquitto/mosquitto.conf
echo password_file /etc/mosquitto/users >>/etc/mosquitto/mosquitto.conf
systemctl restart mosquitto
"""
SUBSCRIBE = "mosquitto_sub -h 127.0.0.1 -u csid -P secret"
BRIDGE_IS_ONLINE = f"{SUBSCRIBE} -t csid/pi/availability -C 1 -W 5 | grep -x online"
BOARD_IS_PLUGGED = "/sys/bus/usb/devices/1-1/authorized"
PINGS_ARE_ANSWERED = "[ $(iw dev wlp3s0 link | awk '/RX:/ {print substr($4, 2)}') -gt 500 ]"


@pytest.fixture(scope="module")
def installed(machine):
    machine.run("useradd -m john.doe; useradd -m stranger; csid install --user john.doe")
    machine.run(GUARDED_BROKER)
    machine.run(f"{AS_MEMBER} sh -c 'umask 027; echo secret >/etc/csid/keys/mqtt-password'")
    board = machine.until("ls /dev/serial/by-id/*")
    machine.run(f"echo 0 >{BOARD_IS_PLUGGED}")
    machine.run(f"echo '{CONFIG.format(board=board)}' >/etc/csid/config.yaml; csid install")
    return machine


def unit(machine, name, of="csid"):
    return machine.run(f"systemctl show --value -p {name} {of}")


def heard_by_a_member(machine):
    machine.run(f"{AS_MEMBER} csid listen --json >/run/heard &")
    machine.until("grep -q status /run/heard")
    machine.run(FEED)
    machine.until("grep -q no_signal /run/heard")
    lines = machine.run("pkill -u john.doe; grep start_s /run/heard; rm /run/heard").splitlines()
    return [json.loads(line) for line in lines]


def essence(events):
    return [(event["topic"], event["label"], event["start_s"]) for event in events]


def test_a_member_of_the_group_hears_the_events_that_a_replay_gives(installed):
    replayed = map(json.loads, installed.run("csid replay /walk.dat --json").splitlines())

    heard = heard_by_a_member(installed)

    assert essence(heard) == essence(replayed)
    assert any(event["label"].endswith("_walk") for event in heard)
    assert {event["origin"] for event in heard} == {"live"}
    assert "_walk" in installed.run(f"{AS_MEMBER} sh -c 'cat /var/lib/csid/journal/*.jsonl'")


def test_other_users_are_kept_out(installed):
    assert "no permission" in installed.attempt("sudo -u stranger timeout 100 csid listen")[1]
    assert installed.attempt("sudo -u stranger ls /var/lib/csid/journal")[0] != 0


def test_the_bridge_passes_motion_on_without_any_privilege(installed):
    installed.run(f"{SUBSCRIBE} -v -t 'csid/#' >/run/mqtt &")
    installed.until("grep -x 'csid/pi/availability online' /run/mqtt")
    installed.run(FEED)
    installed.until("grep -x 'csid/pi/hall/motion ON' /run/mqtt")
    bridge = unit(installed, "MainPID", "csid-bridge")
    process = installed.run(f"cat /proc/{bridge}/status")
    scrape = "exec 3<>/dev/tcp/127.0.0.1/9530; echo GET /metrics HTTP/1.0 >&3; echo >&3; cat <&3"

    assert set(re.findall(r"Cap\w+:\s(\w+)", process)) == {"0" * 16}
    assert not installed.run(f"ls /proc/{bridge}/root/var/lib/csid")
    assert "csid_up 1.0" in installed.run(f"bash -c '{scrape}'")
    assert unit(installed, "NRestarts", "csid-bridge") == "0"
    installed.run(f"kill -9 {bridge}")
    installed.until("grep -x 'csid/pi/availability offline' /run/mqtt")
    installed.until(BRIDGE_IS_ONLINE)


def test_a_board_that_is_plugged_in_later_is_opened_and_no_other_port_can_be(installed):
    installed.run(f"echo 1 >{BOARD_IS_PLUGGED}")

    installed.until("ls -l /proc/$(systemctl show --value -p MainPID csid)/fd | grep ttyUSB")
    installed.until("systemctl is-active csid")

    as_the_service = "echo $$ >/sys/fs/cgroup/system.slice/csid.service/cgroup.procs"
    assert "not permitted" in installed.attempt(f"{as_the_service}; true </dev/ttyS0")[1]


@pytest.mark.parametrize("name", ["csid", "csid-bridge"])
def test_the_running_unit_is_hardened(installed, name):
    report = installed.run(f"systemd-analyze security {name}")

    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) <= 2.0


def test_the_commands_work_with_this_python_and_processor(installed):
    assert "fog" in installed.run("csid demo --speed 1000")
    assert "CSI records" in installed.run("csid doctor --source /walk.dat")


def test_a_killed_daemon_comes_back_and_works(installed):
    killed = unit(installed, "MainPID")

    installed.run(f"kill -9 {killed}")
    installed.until(f"[ $(systemctl show --value -p MainPID csid) != {killed} ]")
    installed.until("systemctl is-active csid")

    assert unit(installed, "NRestarts") == "1"
    assert heard_by_a_member(installed)


def test_a_bad_config_is_not_restarted(installed):
    installed.run("echo 'sorces: netlink' >>/etc/csid/config.yaml")
    status, _ = installed.attempt("systemctl restart csid")
    installed.run("sleep 8")  # longer than RestartSec
    found = [unit(installed, name) for name in ("ActiveState", "ExecMainStatus", "NRestarts")]
    log = installed.run("journalctl -u csid -n 20")
    installed.run("sed -i /sorces/d /etc/csid/config.yaml; csid install --user john.doe")

    assert status != 0
    assert found == ["failed", "2", "0"]
    assert "did you mean sources?" in log


def test_the_link_and_the_service_come_back_after_a_reboot(installed):
    rule = 'SUBSYSTEM=="net", ACTION=="add", KERNEL=="wlan0", NAME="wlp3s0"'
    installed.run(f"echo '{rule}' >/etc/udev/rules.d/70-card.rules")
    installed.follow_manual("Packets to measure")

    installed.reboot()
    installed.run(ACCESS_POINT)  # after the receiver, as after a power cut

    installed.until(PINGS_ARE_ANSWERED)
    assert unit(installed, "ActiveState") == "active"
    assert heard_by_a_member(installed)
    installed.until(BRIDGE_IS_ONLINE)
    installed.run("echo 'LINK=monitor wlp3s0 6' >/etc/default/csid-link")
    installed.run("systemctl restart csid-link")
    assert "channel 6" in installed.until("iw dev wlp3s0 info | grep -A9 monitor | grep channel")
