"""Checks on the packets that arrive."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import Final

from ...drivers.radios import RADIO_NAMES
from ...drivers.radios.base import Radio
from ...drivers.radios.remedies import Remedies
from ...models.frontend.frames import Frames
from ...models.runner import ModelRunner
from ...models.sensor import Sensor
from ...models.store.model import Model
from ...models.watched import Sight
from ..live.reader import MAX_RATE_HZ
from ..recording.summary import GAP_S, Summary, Tally, list_senders
from ..recording.tap import Tap
from . import CheckResult

_WEAK_DB: Final = 15  # below the strongest antenna
_FAINT_DBM: Final = -80
_LATE_S: Final = 0.3
_LOSS_SHARE: Final = 0.01
_FOREIGN_SHARE: Final = 0.05
_RIVAL_SHARE: Final = 0.5  # of the followed sender's packets


def check_link(
    tap: Tap, models: Sequence[Model], duration_s: float, expected: Radio | None = None
) -> Iterator[CheckResult]:
    """Watch a live source for a while, or read a recording through."""
    tally, sensor = Tally(), Sensor(models)
    latest: deque[Frames] = deque(maxlen=1)
    sensor.on_frames = latest.append
    lag_s, end_s = 0.0, time.monotonic() + duration_s
    while not tap.ended and (not tap.live or time.monotonic() < end_s):
        if data := tap.read().data:
            packets = tally.stream.feed(data)
            tally.add(packets)
            sensor.push(packets)
            lag_s = max(lag_s, tap.lag_s)
    tally.add(tally.stream.finish())
    seen = tally.summary(tap.name)
    if not seen.packets:
        guess = tally.stream.radio if seen.other_records else tap.radio or expected
        yield _nothing(tap, seen, guess.remedies if guess else Remedies(), duration_s)
        return
    radio = tally.stream.radio
    remedies = radio.remedies
    shapes = " and ".join(seen.antennas)
    yield CheckResult("packets", "ok", f"{seen.records} {radio.name} CSI records, {shapes}")
    if radio.names_senders or tap.sender is not None:
        yield _senders(seen, tap.senders or seen.senders)
    yield _rate(seen, remedies)
    yield _loss(seen, remedies)
    yield _damage(tap.rejected, seen, remedies)
    if remedies.bare_frames:
        yield _frames(seen, remedies.bare_frames)
    yield _antennas(seen, remedies)
    if tap.live:
        yield _arrival(lag_s, remedies)
    yield _transmitters(sensor.foreign_share, remedies)
    for runner in sensor.runners:
        if runner.card.task in tap.tasks_turned_off:
            yield CheckResult(f"model {runner.card.name}", "ok", "off: turned off in the config")
        else:
            yield _model(runner, remedies, has_decided=bool(latest))


def _nothing(tap: Tap, seen: Summary, remedies: Remedies, duration_s: float) -> CheckResult:
    if tap.senders and tap.followed not in tap.senders:
        detail = f"nothing came from {tap.followed}, only from "
        remedy = "start that sender, or name one of these"
        return CheckResult("senders", "problem", detail + list_senders(tap.senders, None), remedy)
    if seen.other_records:
        detail = f"{seen.other_records} frames came, and none with CSI"
        return CheckResult("packets", "problem", detail, remedies.silence)
    if tap.is_foreign:
        if tap.radio:
            detail = f"{tap.radio.name} output came, but no CSI"
            return CheckResult("packets", "problem", detail, remedies.silence)
        detail = f"bytes came that are not {RADIO_NAMES} records"
        return CheckResult("packets", "problem", detail, remedies.foreign)
    if not tap.live:
        return CheckResult("packets", "problem", "the recording is empty", "record it again")
    return CheckResult("packets", "problem", f"nothing came in {duration_s:g} s", remedies.silence)


def _senders(seen: Summary, heard: dict[str, int]) -> CheckResult:
    if seen.sender is None:
        detail = f"a sender is named, and an {seen.radio} does not tell who sent a packet"
        return CheckResult("senders", "warning", detail, "leave the sender out")
    detail = list_senders(heard, seen.sender)
    counts = list(seen.senders.values())  # only the named one's, if one is named
    if counts[1:] and counts[1] > _RIVAL_SHARE * counts[0]:
        remedy = "name the one to follow, with `sender:` in the config or with --sender"
        return CheckResult("senders", "warning", f"{detail}: none is clearly the busiest", remedy)
    return CheckResult("senders", "ok", detail)


def _model(runner: ModelRunner, remedies: Remedies, *, has_decided: bool) -> CheckResult:
    check, why = f"model {runner.card.name}", runner.shortfall
    if why:
        remedy = {
            Sight.TOO_SLOW: remedies.faster,
            Sight.BURSTS: remedies.bursts,
            Sight.FEW_ANTENNAS: "connect more antennas, or use a model that was trained on as few",
            Sight.FAILED: "copy or train the model again",
        }.get(why.sight)
        if remedy is None:  # it is off by design
            return CheckResult(check, "ok", f"off: {why.reason}")
        return CheckResult(check, "problem", why.reason, remedy)
    if not has_decided:
        return CheckResult(check, "problem", "too few packets for one decision", remedies.faster)
    return CheckResult(check, "ok", f"on; it needs {runner.card.min_rate_hz:g} packets a second")


def _rate(seen: Summary, remedies: Remedies) -> CheckResult:
    detail = f"{seen.rate_hz:.0f} packets a second"
    if seen.rate_hz > MAX_RATE_HZ:
        remedy = "send at most 2,000 packets a second"
        return CheckResult("rate", "problem", f"{detail}, over the limit of {MAX_RATE_HZ}", remedy)
    if seen.clock_dead:
        return CheckResult("rate", "warning", "the radio's clock stands still", remedies.dead_clock)
    if seen.gaps:
        detail += f", with {seen.gaps} gaps of over {GAP_S} s"
        return CheckResult("rate", "warning", detail, remedies.gaps)
    return CheckResult("rate", "ok", detail)


def _loss(seen: Summary, remedies: Remedies) -> CheckResult:
    detail = f"{seen.lost} records were lost between the radio and csid"
    if seen.lost <= _LOSS_SHARE * seen.records:
        return CheckResult("loss", "ok", detail)
    return CheckResult("loss", "warning", detail, remedies.loss)


def _damage(n_damaged: int, seen: Summary, remedies: Remedies) -> CheckResult:
    detail = f"{n_damaged} records were damaged"
    if n_damaged <= max(1, _LOSS_SHARE * seen.records):  # a live stream is joined in mid-record
        return CheckResult("damage", "ok", detail)
    return CheckResult("damage", "warning", detail, remedies.damage)


def _frames(seen: Summary, remedy: str) -> CheckResult:
    bare = seen.other_records - seen.records  # with connector_log=0x5 each CSI has its frame
    if bare <= seen.records // 4:
        return CheckResult("frames", "ok", "few frames, or none, come without CSI")
    return CheckResult("frames", "warning", f"{bare} frames came without CSI", remedy)


def _antennas(seen: Summary, remedies: Remedies) -> CheckResult:
    names = ascii_uppercase[: len(seen.rss_dbm)]
    levels = {name: rss for name, rss in zip(names, seen.rss_dbm, strict=True) if rss is not None}
    if not levels:
        return CheckResult("antennas", "ok", "the radio tells no signal strength")
    detail = ", ".join(f"{name} {rss:.0f} dBm" for name, rss in levels.items())
    best = max(levels.values())
    weak = [name for name in names if levels.get(name, -math.inf) < best - _WEAK_DB]
    if weak and remedies.antennas:
        detail += f": weak or missing {', '.join(weak)}"
        return CheckResult("antennas", "warning", detail, remedies.antennas)
    if best < _FAINT_DBM:
        return CheckResult("antennas", "warning", f"{detail}: all faint", "move the sender closer")
    return CheckResult("antennas", "ok", detail)


def _arrival(lag_s: float, remedies: Remedies) -> CheckResult:
    if lag_s < _LATE_S:
        return CheckResult("arrival", "ok", "packets come promptly")
    detail = f"packets come {lag_s:.1f} s late, and so will events"
    return CheckResult("arrival", "warning", detail, remedies.late)


def _transmitters(foreign_share: float, remedies: Remedies) -> CheckResult:
    if foreign_share < _FOREIGN_SHARE:
        return CheckResult("transmitters", "ok", "one")
    return CheckResult(
        "transmitters",
        "warning",
        f"{foreign_share:.0%} of the packets seem to be another transmitter's, and are set aside",
        remedies.transmitters,
    )
