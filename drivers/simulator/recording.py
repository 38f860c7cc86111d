"""Records a motion: the simulator's front door."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

import numpy as np

from ..packets import Packets
from ..radios.intel5300.encoder import encode_packets
from ..radios.intel5300.records import N_ANTENNAS, SIMULATED_MARK, to_bytes
from ..span import Span
from .background import Background
from .body import Motion, at_times, reflectors
from .receiver import Receiver
from .room import Room
from .script import parse_script, perform

_BLOCK: Final = 512  # packets; their intermediate arrays fit the processor's cache


@dataclass(frozen=True)
class Link:
    """The radio side of a recording. A background brings its own rate and antennas."""

    rate_hz: float = 100.0
    band: str = "5"
    n_rx: int = N_ANTENNAS
    n_tx: int = 1
    background: Background | None = None


def simulate_packets(motion: Motion, link: Link, seed: int) -> Iterator[Packets]:
    """Blocks of packets of a motion. `seed` picks the room and the receiver, whatever the rate."""
    room_rng, receiver_rng = np.random.default_rng(seed).spawn(2)
    background, receiver = link.background, Receiver(receiver_rng, link.band, link.n_rx)
    room = Room.random(room_rng, link.band, background.n_tx if background else link.n_tx)
    route, empty = room.route(motion), room.empty_channel()
    if background:
        time_s, which = background.schedule(motion.duration_s, receiver_rng)
    else:
        time_s = receiver.packet_times(motion.duration_s, link.rate_hz)
    for start in range(0, len(time_s), _BLOCK):
        now_s = time_s[start : start + _BLOCK]
        echoes = room.echoes(reflectors(at_times(motion.joints, now_s), at_times(route, now_s)))
        if motion.wall_loss_db is not None:
            echoes *= 10 ** (-at_times(motion.wall_loss_db, now_s) / 20)[:, None, None, None]
        if background:
            yield background.overlay(echoes, now_s, which[start : start + _BLOCK])
        else:
            yield receiver.measure(empty + echoes, now_s)


def simulate_bytes(motion: Motion, link: Link, seed: int) -> Iterator[bytes]:
    """The same as an Intel 5300 logs them, marked as simulated. Its clock starts anywhere."""
    first_us, n_packets = int(np.random.default_rng(seed).integers(2**32)), 0
    for packets in simulate_packets(motion, link, seed):
        records = encode_packets(packets, first_us, n_packets + 1)
        records["reserved"] = SIMULATED_MARK
        n_packets += len(packets)
        yield to_bytes(records)


def simulate(script: str, link: Link | None = None, seed: int = 0) -> tuple[bytes, list[Span]]:
    """The `.dat` bytes and the labels of a scene such as `still:3,slow_walk:5,stop,clap`."""
    motion = perform(parse_script(script), np.random.default_rng(seed))
    return b"".join(simulate_bytes(motion, link or Link(), seed)), motion.spans
