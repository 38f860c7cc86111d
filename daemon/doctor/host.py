"""Checks on the machine that holds the radio."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from ...drivers.sources.netlink import CONNECTOR_LIST, registered_group
from . import CheckResult

_NEWEST_KERNEL: Final = (4, 15)
_CAP_NET_ADMIN: Final = 12
_LOG_CSI: Final = 0x1
_FIRMWARE: Final = "iwlwifi-5000-2.ucode"
_RELOAD: Final = "sudo modprobe -r iwldvm iwlwifi mac80211; sudo modprobe iwlwifi connector_log=0x1"
_OTHER_RADIOS: Final = (
    ". For an ESP32 use --source serial:///dev/ttyUSB0, for Nexmon --source udp://HOST:5500"
)


def check_host(root: Path = Path("/")) -> Iterator[CheckResult]:
    """Kernel, driver and firmware, as the files under `root` show them."""
    yield _kernel(_text(root / "proc/sys/kernel/osrelease"))
    yield from _driver(root)
    yield _firmware(root / "lib/firmware")


def check_privilege(root: Path = Path("/")) -> CheckResult:
    """Whether this process may join a netlink group."""
    effective = re.search(r"CapEff:\s*(\w+)", _text(root / "proc/self/status"))
    if effective and int(effective[1], 16) >> _CAP_NET_ADMIN & 1:
        return CheckResult("privileges", "ok", "this process has CAP_NET_ADMIN")
    return CheckResult(
        "privileges",
        "problem",
        "reading netlink needs CAP_NET_ADMIN, which this process lacks",
        "run with sudo, or set up the service with `sudo csid install`",
    )


def check_serial_port(device: Path) -> CheckResult:
    """Whether a board is plugged in there."""
    if device.exists():
        return CheckResult("serial port", "ok", str(device))
    others = sorted(str(it) for name in ("ttyUSB*", "ttyACM*") for it in Path("/dev").glob(name))
    remedy = "plug the board in, with a cable that carries data"
    remedy += f", or name {' or '.join(others)}" if others else ""
    return CheckResult("serial port", "problem", f"there is no {device}", remedy)


def _kernel(release: str) -> CheckResult:
    if tuple(map(int, re.findall(r"\d+", release)[:2])) <= _NEWEST_KERNEL:
        return CheckResult("kernel", "ok", release)
    return CheckResult(
        "kernel",
        "warning",
        f"{release} is newer than 4.15, the last that the CSI Tool's driver is known to run on",
        "capture on Ubuntu 18.04 with kernel 4.15, and forward to `csid run --source "
        "tcp://127.0.0.1:8090` here",
    )


def _driver(root: Path) -> Iterator[CheckResult]:
    module = root / "sys/module/iwlwifi"
    setting = _text(module / "parameters/connector_log")
    if not module.exists():
        yield CheckResult(
            "driver", "problem", "iwlwifi is not loaded", _RELOAD.partition("; ")[2] + _OTHER_RADIOS
        )
        return
    if not setting:
        remedy = "build and install the Linux 802.11n CSI Tool's iwlwifi, then: " + _RELOAD
        yield CheckResult(
            "driver",
            "problem",
            "iwlwifi is the stock driver, which has no CSI",
            remedy + _OTHER_RADIOS,
        )
        return
    if group := registered_group(root / CONNECTOR_LIST.relative_to("/")):
        yield CheckResult("driver", "ok", f"the CSI Tool's iwlwifi, on netlink group {group}")
    else:
        detail = "the CSI Tool's iwlwifi is loaded, but is not listed in /proc/net/connector"
        remedy = "check that `lspci` shows the 5300, then: " + _RELOAD
        yield CheckResult("driver", "warning", detail, remedy)
    mask = int(setting, 0)
    if mask & _LOG_CSI:
        yield CheckResult("connector_log", "ok", f"{mask:#x}")
    else:
        yield CheckResult(
            "connector_log", "problem", f"it is {mask:#x}, so no CSI is logged", _RELOAD
        )


def _firmware(folder: Path) -> CheckResult:
    active, modified = folder / _FIRMWARE, folder / f"{_FIRMWARE}.sigcomm2010"
    if not (active.exists() and modified.exists() and active.read_bytes() == modified.read_bytes()):
        return CheckResult(
            "firmware",
            "problem" if modified.exists() or not active.exists() else "warning",
            f"{active} is not known to be the CSI Tool's firmware",
            f"copy {modified.name} from the CSI Tool's supplementary files to {folder}, then: "
            f"sudo ln -sfb {modified.name} {active}",
        )
    # The driver loads the highest version that it finds.
    if rivals := sorted(folder.glob("iwlwifi-5000-[3-9].ucode")):
        remedy = "; ".join(f"sudo mv {rival} {rival}.orig" for rival in rivals)
        return CheckResult("firmware", "problem", f"{rivals[-1]} is loaded in its place", remedy)
    return CheckResult("firmware", "ok", modified.name)


def _text(path: Path) -> str:
    return path.read_text("ascii", "replace").strip() if path.exists() else ""
