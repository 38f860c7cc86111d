"""A booted Debian 12 on an emulated Core 2, with csid installed as docs/receiver.md says."""

import json
import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from csid.drivers.simulator.recording import simulate
from support import DATA, ROOT, require

PACKAGES = "systemd-sysv,dbus,udev,kmod,sudo,procps,linux-image-amd64,mosquitto,mosquitto-clients"
WIFI_PACKAGES = "iw,iproute2,iputils-ping,isc-dhcp-client,hostapd,dnsmasq-base"
PROGRAMS = ("debootstrap", "qemu-system-x86_64", "mke2fs", "micromamba", "unshare")
PATIENCE_S = 300  # an emulated processor is ten times slower than the host's
AGENT_UNIT = """[Unit]
After=multi-user.target
[Service]
ExecStart=/opt/csid/bin/python /agent.py
"""


def manual_commands(heading):
    """The first block of commands under a heading of the receiver's page."""
    page = (ROOT / "docs/receiver.md").read_text()
    return re.search(rf"## \d. {heading}\n.*?```sh\n(.*?)```", page, re.DOTALL)[1]


class Machine:
    """It has no network. Commands reach it through a serial port."""

    def __init__(self, connection):
        self._port = connection.makefile("rwb")
        self.await_boot()

    def await_boot(self):
        assert "booted" in json.loads(self._port.readline())

    def attempt(self, command):
        self._port.write(json.dumps(command).encode() + b"\n")
        self._port.flush()
        reply = json.loads(self._port.readline())
        return reply["status"], reply["output"].strip()

    def run(self, command):
        status, output = self.attempt(command)
        assert status == 0, f"{command}\n{output}\n{self._log()}"
        return output

    def until(self, command):
        deadline = time.monotonic() + PATIENCE_S
        while (result := self.attempt(command))[0]:
            assert time.monotonic() < deadline, f"{command}\n{result[1]}\n{self._log()}"
            time.sleep(1)
        return result[1]

    def follow_manual(self, heading):
        return self.run("cd /checkout\n" + manual_commands(heading))

    def reboot(self):
        self.run("systemd-run --on-active=1 --timer-property=AccuracySec=1 systemctl reboot")
        self.await_boot()

    def close(self):
        self._port.close()

    def _log(self):
        return self.attempt("journalctl --no-pager -n 40 -u csid -u csid-link -u csid-bridge")[1]


def base_system():
    """Kept between runs, since it takes a minute to fetch."""
    base, include = ROOT / "build/debian", f"--include={PACKAGES},{WIFI_PACKAGES}"
    if not (made := base / "made-with").exists() or made.read_text() != include:
        shutil.rmtree(base, ignore_errors=True)
        base.mkdir(parents=True)
        subprocess.run(["debootstrap", "--variant=minbase", include, "bookworm", base], check=True)
        made.write_text(include)
    return base


def install_by_the_manual(tree):
    """The page's commands run here, where there is a network, with the tree's folders in place."""
    shutil.copy(shutil.which("micromamba"), tree / "usr/local/bin")
    script = (
        'mount --bind "$1/opt" /opt; mount --bind "$1/usr/local/bin" /usr/local/bin\n'
        'sudo() { "$@"; }\n' + manual_commands("csid on the receiver")
    ).replace("--prefer-binary .", "--prefer-binary '.[bridge]'")
    command = ["unshare", "--mount", "sh", "-ec", script, "sh", tree]
    subprocess.run(command, cwd=tree / "checkout", check=True)


def recording():
    real = DATA / "hu/walk/p1_bedroom_001.dat"
    return real.read_bytes() if real.exists() else simulate("still:3,slow_walk:12")[0]


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    require(os.geteuid() == 0, "needs root, to build the virtual machine")
    require(all(map(shutil.which, PROGRAMS)), f"needs {', '.join(PROGRAMS)}")
    folder = tmp_path_factory.mktemp("machine")
    tree, disk = folder / "tree", folder / "disk"
    subprocess.run(["cp", "-a", base_system(), tree], check=True)
    skipped = shutil.ignore_patterns(".*", "build", "__pycache__", "*.egg-info")
    shutil.copytree(ROOT, tree / "checkout", ignore=skipped)
    install_by_the_manual(tree)
    shutil.copy(Path(__file__).with_name("agent.py"), tree)
    (tree / "etc/systemd/system/agent.service").write_text(AGENT_UNIT)
    (tree / "etc/modules-load.d/radios.conf").write_text("mac80211_hwsim\n")
    (tree / "walk.dat").write_bytes(recording())
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", tree, disk, "4G"], check=True)
    shutil.rmtree(tree)
    boot = base_system() / "boot"
    qemu = [
        *("qemu-system-x86_64", "-cpu", "Penryn", "-m", "2G", "-nic", "none", "-display", "none"),
        *("-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"),
        *("-kernel", next(boot.glob("vmlinuz-*")), "-initrd", next(boot.glob("initrd.img-*"))),
        *("-append", "root=/dev/vda rw console=ttyS0 quiet systemd.wants=agent.service"),
        *("-serial", f"file:{folder}/console", "-chardev", f"socket,id=agent,path={folder}/agent"),
        *("-device", "virtio-serial", "-device", "virtserialport,chardev=agent,name=agent"),
        *("-usb", "-chardev", "null,id=board"),
        *("-device", "usb-serial,chardev=board,always-plugged=on"),
    ]
    with socket.create_server(f"{folder}/agent", family=socket.AF_UNIX) as listener:
        listener.settimeout(PATIENCE_S)
        with subprocess.Popen(qemu, stdin=subprocess.DEVNULL) as process:
            try:
                with listener.accept()[0] as connection:
                    connection.settimeout(PATIENCE_S)
                    yield (booted := Machine(connection))
                    booted.close()
            finally:
                process.kill()
                disk.unlink()
