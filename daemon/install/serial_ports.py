"""Opens the configured serial ports to the service, which otherwise sees no device."""

import grp
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from ...drivers.errors import UsageError

DROP_IN: Final = "etc/systemd/system/csid.service.d/serial.conf"
RULES: Final = "etc/udev/rules.d/99-zz-csid.rules"  # after any that give a port its name
_HEAD: Final = "# `csid install` writes this for the serial ports in /etc/csid/config.yaml.\n"


def check_device(device: Path) -> Path:
    """Refuse a path that a unit or a rule would read as something else."""
    if ".." in device.parts or not re.fullmatch(r"/dev/[\w/#+.:=@-]+", str(device)):
        raise UsageError(
            f"the service cannot be given the port {device}: use its name in /dev/serial/by-id"
        )
    return device


def drop_in_text(devices: Sequence[Path]) -> str:
    """The unit's settings that allow these devices and no other."""
    groups = {_group(device) for device in devices} - {"root"}
    # A loose cable must not use up the unit's starts.
    lines = ["[Unit]", "StartLimitIntervalSec=0"]
    lines += ["[Service]", "PrivateDevices=no", "DevicePolicy=closed"]
    lines += [f"DeviceAllow={device} rw" for device in devices]
    lines += [f"SupplementaryGroups={group}" for group in sorted(groups)]
    return _HEAD + "".join(f"{line}\n" for line in lines)


def rules_text(devices: Sequence[Path]) -> str:
    """The udev rules that restart the service when one of them is plugged in."""
    lines = ["# systemd looks a port up only at the start, and it may come back as another device."]
    lines += [
        f'ACTION=="add", SUBSYSTEM=="tty", {key}=="{device.relative_to("/dev")}", '
        'RUN+="/bin/systemctl --no-block try-restart csid.service"'
        for device in devices
        for key in ("KERNEL", "SYMLINK")
    ]
    return _HEAD + "".join(f"{line}\n" for line in lines)


def _group(device: Path) -> str:
    if device.exists():
        return device.group()
    return "dialout" if any(it.gr_name == "dialout" for it in grp.getgrall()) else "uucp"
