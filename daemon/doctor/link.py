"""Checks on the packets that arrive."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import Final

from ...drivers.radios import RADIO_NAMES
from ...models.frontend.frames import Frames
from ...models.sensor import Sensor
from ...models.store.model import Model
from ...models.watched import Sight
from ..live.reader import MAX_RATE_HZ
from ..recording.summary import GAP_S, Summary, Tally
from ..recording.tap import Tap
from . import CheckResult

_WEAK_DB: Final = 15  # below the strongest antenna
_FAINT_DBM: Final = -80
_LATE_S: Final = 0.3
_LOSS_SHARE: Final = 0.01
_FOREIGN_SHARE: Final = 0.05
_FASTER: Final = "send faster: `sudo ping -i 0.01 ACCESS_POINT`, or a shorter delay in the injector"
_REMEDIES: Final = {
    Sight.TOO_SLOW: _FASTER,
    Sight.BURSTS: "turn off power saving and frame aggregation, or inject packets",
    Sight.FEW_ANTENNAS: "connect more antennas, or use a model that was trained on as few",
    Sight.FAILED: "copy or train the model again",
}
_ONLY_HT: Final = (
    "CSI comes only from 802.11n frames: use an unencrypted 802.11n access point, or inject "
    "with monitor_tx_rate 0x4101 and the address 00:16:ea:12:34:56"
)


def check_link(tap: Tap, models: Sequence[Model], duration_s: float) -> Iterator[CheckResult]:
    """Watch a live source for a while, or read a recording through."""
    tally, sensor = Tally(), Sensor(models)
    latest: deque[Frames] = deque(maxlen=1)
    sensor.on_frames = latest.append
    lag_s, damaged_before = 0.0, tap.rejected
    end_s = time.monotonic() + duration_s
    while not tap.ended and (not tap.live or time.monotonic() < end_s):
        if data := tap.read().data:
            packets = tally.stream.feed(data)
            tally.add(packets)
            sensor.push(packets)
            lag_s = max(lag_s, tap.lag_s)
    seen = tally.summary(tap.name)
    if not seen.records:
        yield _nothing(seen, tap.rejected - damaged_before, duration_s)
        return
    yield CheckResult("packets", "ok", f"{seen.records} CSI records, {' and '.join(seen.antennas)}")
    yield _rate(seen)
    yield _loss(seen)
    yield _frames(seen)
    yield _antennas(seen)
    if tap.live:
        yield _arrival(lag_s)
    yield _transmitters(sensor.foreign_share)
    for runner in sensor.runners:
        name, needed_hz = runner.card.name, runner.card.min_rate_hz
        if why := runner.shortfall:
            yield CheckResult(f"model {name}", "problem", why.reason, _REMEDIES[why.sight])
        elif not latest:
            yield CheckResult(
                f"model {name}", "problem", "too few packets for one decision", _FASTER
            )
        else:
            yield CheckResult(f"model {name}", "ok", f"on; it needs {needed_hz:g} packets a second")


def _nothing(seen: Summary, damaged: int, duration_s: float) -> CheckResult:
    if seen.other_records:
        detail = f"{seen.other_records} frames came, and none with CSI"
        return CheckResult(
            "packets", "problem", detail, f"{_ONLY_HT}; connector_log must have bit 0x1"
        )
    if damaged:
        remedy = "send what log_to_file writes to its file, not what it prints"
        return CheckResult(
            "packets", "problem", f"bytes came that are not {RADIO_NAMES} records", remedy
        )
    remedy = f"start the sender and its traffic, such as `ping ACCESS_POINT`. {_ONLY_HT}"
    return CheckResult("packets", "problem", f"nothing came in {duration_s:g} s", remedy)


def _rate(seen: Summary) -> CheckResult:
    detail = f"{seen.rate_hz:.0f} packets a second"
    if seen.rate_hz > MAX_RATE_HZ:
        remedy = "send at most 2,000 packets a second"
        return CheckResult("rate", "problem", f"{detail}, over the limit of {MAX_RATE_HZ}", remedy)
    if seen.clock_dead:
        remedy = "reload the driver; until then packets are timed by their arrival"
        return CheckResult("rate", "warning", "the card's clock stands still", remedy)
    if seen.gaps:
        return CheckResult(
            "rate",
            "warning",
            f"{detail}, with {seen.gaps} gaps of over {GAP_S} s",
            "turn off power saving (`sudo iw wlan0 set power_save off`) and background scans",
        )
    return CheckResult("rate", "ok", detail)


def _loss(seen: Summary) -> CheckResult:
    detail = f"{seen.lost} records were lost between the driver and csid"
    if seen.lost <= _LOSS_SHARE * seen.records:
        return CheckResult("loss", "ok", detail)
    return CheckResult(
        "loss", "warning", detail, "lower the packet rate, or raise netlink.buffer_mb"
    )


def _frames(seen: Summary) -> CheckResult:
    bare = seen.other_records - seen.records  # with connector_log=0x5 each CSI has its frame
    if bare <= seen.records // 4:
        return CheckResult("frames", "ok", "few frames, or none, come without CSI")
    return CheckResult("frames", "warning", f"{bare} frames came without CSI", _ONLY_HT)


def _antennas(seen: Summary) -> CheckResult:
    names = ascii_uppercase[: len(seen.rss_dbm)]
    levels = {name: rss for name, rss in zip(names, seen.rss_dbm, strict=True) if rss is not None}
    if not levels:
        return CheckResult("antennas", "ok", "the radio tells no signal strength")
    detail = ", ".join(f"{name} {rss:.0f} dBm" for name, rss in levels.items())
    best = max(levels.values())
    if weak := [name for name in names if levels.get(name, -999) < best - _WEAK_DB]:
        remedy = f"check the cable and connector of antenna {' and '.join(weak)}"
        return CheckResult(
            "antennas", "warning", f"{detail}: weak or missing {', '.join(weak)}", remedy
        )
    if best < _FAINT_DBM:
        return CheckResult("antennas", "warning", f"{detail}: all faint", "move the sender closer")
    return CheckResult("antennas", "ok", detail)


def _arrival(lag_s: float) -> CheckResult:
    if lag_s < _LATE_S:
        return CheckResult("arrival", "ok", "packets come promptly")
    return CheckResult(
        "arrival",
        "warning",
        f"packets come {lag_s:.1f} s late, and so will events",
        "log_to_file holds back 4096 bytes: send faster, or use log_to_server or netlink",
    )


def _transmitters(foreign_share: float) -> CheckResult:
    if foreign_share < _FOREIGN_SHARE:
        return CheckResult("transmitters", "ok", "one")
    return CheckResult(
        "transmitters",
        "warning",
        f"{foreign_share:.0%} of the packets seem to be another transmitter's, and are set aside",
        "use a channel with one sender, and fix the access point's rate so it keeps its antennas",
    )
