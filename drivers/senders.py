"""Follows one of the senders that a radio hears: the one that is named, else the busiest."""

import re
from collections import Counter
from dataclasses import replace
from typing import Final

import numpy as np

from .packets import Packets

MAX_LISTED: Final = 8
_MAX_COUNTED: Final = 1024  # phones make up new addresses all day
_OPENING_S: Final = 3.0
_OPENING_LEAD: Final = 2  # packets
_SECONDS_TO_WIN: Final = 3  # in a row, so that no burst takes a steady sender's place
_LEAD: Final = 1.1
_MAC: Final = re.compile(r"[0-9a-f]{2}([:-]?)[0-9a-f]{2}(\1[0-9a-f]{2}){4}", re.IGNORECASE)


def parse_mac(text: str) -> int:
    """A MAC address as a number. Raises ValueError."""
    if not _MAC.fullmatch(text.strip()):
        raise ValueError(f"{text!r} is not a MAC address: write it as in 1a:00:00:00:00:00")
    return int(re.sub("[:-]", "", text), 16)


def format_mac(address: int) -> str:
    """A MAC address as people write it."""
    return address.to_bytes(6, "big").hex(":")


class Senders:
    """Chooses packet by packet, from the past alone.

    In a stream's first seconds it follows whoever has sent most. After that, another sender
    takes over by being clearly the busiest in each of three seconds running.
    """

    def __init__(self, named: int | None = None) -> None:
        self.named = self.followed = named
        self._totals = Counter[int]()
        self._recent = Counter[int]()  # in the opening, then in the present second
        self._until_s = _OPENING_S
        self._challenger: int | None = None
        self._wins = 0
        self._broken = False  # a break lay among the packets passed over since the last one kept

    @property
    def followed_mac(self) -> str | None:
        """The address of the sender that is followed, once there is one."""
        return None if self.followed is None or not self._totals else format_mac(self.followed)

    def busiest(self) -> dict[str, int]:
        """The packets so far of the busiest senders and the followed one, the busiest first."""
        ranked = enumerate(self._totals.most_common())
        return {
            format_mac(sender): count
            for rank, (sender, count) in ranked
            if rank < MAX_LISTED or sender == self.followed
        }

    def absence(self) -> str | None:
        """What to tell the user if only others than the named sender have been heard."""
        if self.named is None or not self._totals or self.named in self._totals:
            return None
        return f"no packet of {format_mac(self.named)}: name one of {', '.join(self.busiest())}"

    def select(self, packets: Packets) -> Packets:
        """Those of the sender that is followed at their time."""
        if not len(packets):
            return packets
        senders = packets.sender.tolist()
        self._count(senders)
        if self.named is None:
            keep = np.array([*map(self._follows, senders, packets.time_s.tolist())])
        else:
            keep = packets.sender == self.named
        if keep.all() and not self._broken:
            return packets
        n_breaks = np.cumsum(packets.breaks) + self._broken
        until_kept = n_breaks[keep]
        self._broken = bool(n_breaks[-1] > until_kept.max(initial=0))
        return replace(packets[keep], breaks=np.diff(until_kept, prepend=0) > 0)

    def _count(self, senders: list[int]) -> None:
        self._totals.update(senders)
        if len(self._totals) > _MAX_COUNTED:
            kept = {sender for sender, _ in self._totals.most_common(_MAX_COUNTED // 2)}
            for sender in self._totals.keys() - kept - {self.followed}:
                del self._totals[sender]

    def _follows(self, sender: int, time_s: float) -> bool:
        if time_s >= self._until_s:
            self._end_second()
            self._until_s = time_s // 1 + 1
        recent = self._recent
        recent[sender] += 1
        if self.followed is None or (
            time_s < _OPENING_S and recent[sender] > recent[self.followed] + _OPENING_LEAD
        ):
            self.followed = sender
        return sender == self.followed

    def _end_second(self) -> None:
        for leader, count in self._recent.most_common(1):
            is_ahead = count > _LEAD * self._recent[self.followed or 0]
            self._wins = is_ahead * (self._wins * (leader == self._challenger) + 1)
            self._challenger = leader
            if self._wins == _SECONDS_TO_WIN:
                self.followed, self._wins = leader, 0
        self._recent.clear()
