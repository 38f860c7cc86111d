import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from csid.daemon.config.settings import Config
from csid.daemon.install.serial_ports import DROP_IN, RULES
from csid.daemon.install.service import install, out_of_reach, unit_text
from csid.drivers.errors import UsageError
from support import CSID, ROOT, require, run_csid


@pytest.fixture
def root(tmp_path):
    require(os.geteuid() == 0 and shutil.which("systemd-analyze"), "needs root and systemd's tools")
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/passwd").write_text("john.doe:x:1234:1234::/home/john.doe:/bin/sh\n")
    result = run_csid("install", "--root", tmp_path, "--user", "john.doe", umask=0o077)
    assert result.returncode == 0, result.stderr
    return tmp_path


def analyze(*args):
    command = ["systemd-analyze", *args]
    return subprocess.run(command, capture_output=True, text=True, check=True)


def install_again(root, config=None, sources=(), bridge=None):
    if config is not None:
        (root / "etc/csid/config.yaml").write_text(config)
    umask = os.umask(0o022)
    try:
        return list(install(root, Path(CSID).resolve(), None, sources, bridge=bridge))
    finally:
        os.umask(umask)


@pytest.mark.parametrize(("name", "verb"), [("csid", "run"), ("csid-bridge", "bridge")])
def test_the_unit_is_valid_and_hardened(root, name, verb):
    install_again(root, bridge=True)
    for unit in (ROOT / f"systemd/{name}.service", root / f"etc/systemd/system/{name}.service"):
        complaints = analyze("verify", unit).stderr
        report = analyze("security", "--offline=true", unit).stdout

        assert "csid" not in complaints
        assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) <= 2.0
    assert f'ExecStart="{Path(CSID).resolve()}" {verb}' in unit.read_text()
    assert ("CAP_NET_ADMIN" in unit.read_text()) == (name == "csid")


def test_the_bridge_is_added_once_the_config_sets_it_and_can_be_removed(root):
    units = root / "etc/systemd/system"
    assert not list(units.rglob("csid-bridge.service"))

    install_again(root, "bridge: {metrics: 9530}")
    assert (units / "multi-user.target.wants/csid-bridge.service").is_symlink()

    install_again(root, bridge=False)
    assert not list(units.rglob("csid-bridge.service"))


def test_only_the_serial_ports_of_the_config_are_opened(root):
    (config := root / "etc/csid/config.yaml").unlink()

    install_again(root, sources=["居間: 1=serial:///dev/ttyUSB7?baud=115200", "udp://:5500"])

    assert [source.name for source in Config.load(config).sources] == ["居間: 1", "udp://:5500"]
    assert re.findall("DeviceAllow=(.*)", (root / DROP_IN).read_text()) == ["/dev/ttyUSB7 rw"]
    assert "csid" not in analyze("verify", root / "etc/systemd/system/csid.service").stderr
    with pytest.raises(UsageError, match="exists, and is kept"):
        install_again(root, sources=["netlink"])
    with pytest.raises(UsageError, match="cannot be given the port"):
        install_again(root, "sources: serial:///dev/tty*")
    install_again(root, "sources: netlink")
    assert not (root / DROP_IN).exists()
    assert not (root / RULES).exists()


def test_the_user_joins_the_group_and_owns_the_model_folder(root):
    group = re.search(r"(?m)^csid:x:(\d+):john.doe$", (root / "etc/group").read_text())
    models = (root / "etc/csid/models").stat()

    assert (models.st_uid, models.st_gid) == (1234, int(group[1]))
    assert (root / "etc/systemd/system/multi-user.target.wants/csid.service").is_symlink()
    assert "connector_log=0x1" in (root / "etc/modprobe.d/csid.conf").read_text()


def test_installing_again_keeps_the_config(root):
    config = root / "etc/csid/config.yaml"
    assert config.read_text() == (ROOT / "config.yaml").read_text()
    config.write_text("sources: mine")

    assert run_csid("install", "--root", root).returncode == 0
    assert config.read_text() == "sources: mine"
    assert config.stat().st_mode & 0o777 == 0o644
    assert (root / "etc/csid/models").stat().st_uid == 1234


def test_a_program_in_a_home_folder_stays_visible_to_the_service():
    program = Path("/home/me/100% csi/bin/csid")

    unit = unit_text(program, [program])

    assert 'ExecStart="/home/me/100%% csi/bin/csid" run' in unit
    assert "ProtectHome=read-only" in unit
    assert "cannot see" in out_of_reach(Path("/tmp/venv/bin/csid"))
