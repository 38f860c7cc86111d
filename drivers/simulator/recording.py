"""Records a motion: the simulator's front door."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

import numpy as np

from ..records import N_ANTENNAS, SIMULATED_MARK, Records, to_bytes
from .background import Background
from .body import Motion, Span, at_times, reflectors
from .card import Card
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


def record(motion: Motion, link: Link, seed: int) -> Iterator[Records]:
    """Blocks of records of a motion. `seed` picks the room and the card, whatever the rate."""
    room_rng, card_rng = np.random.default_rng(seed).spawn(2)
    background, card = link.background, Card(card_rng, link.band, link.n_rx)
    room = Room.random(room_rng, link.band, background.n_tx if background else link.n_tx)
    route, empty = room.route(motion), room.empty_channel()
    if background:
        time_s, which = background.schedule(motion.duration_s, card_rng)
    else:
        time_s = card.packet_times(motion.duration_s, link.rate_hz)
    for start in range(0, len(time_s), _BLOCK):
        now_s = time_s[start : start + _BLOCK]
        echoes = room.echoes(reflectors(at_times(motion.joints, now_s), at_times(route, now_s)))
        if background:
            records = background.overlay(echoes, now_s, which[start : start + _BLOCK], start + 1)
        else:
            records = card.measure(empty + echoes, now_s)
        records["reserved"] = SIMULATED_MARK
        yield records


def simulate(script: str, link: Link | None = None, seed: int = 0) -> tuple[bytes, list[Span]]:
    """The `.dat` bytes and the labels of a scene such as `still:3,slow_walk:5,stop,clap`."""
    motion = perform(parse_script(script), np.random.default_rng(seed))
    return b"".join(map(to_bytes, record(motion, link or Link(), seed))), motion.spans
