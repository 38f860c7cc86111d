"""Sends a made-up room through a real daemon and recorder, with every everyday fault.

    python rough_session.py FOLDER SEED

It is meant to run under faketime, with a fast clock. It prints what was delivered, in POSIX time.
"""

import json
import math
import random
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import live_support
import numpy as np
from live_support import Daemon, eventually, private_env, running

from csid.drivers.radios.intel5300.encoder import encode, encode_other
from csid.drivers.radios.intel5300.records import to_bytes
from support import CSID, still_channel

RATE_HZ = 100
PERIOD_S, MOVES_S = 10, (2, 7)  # in each period, something moves between these seconds
SLOT_S = PERIOD_S // 2  # losses begin and end in the middle of a movement or of a rest


def one_period():
    time_s = np.arange(PERIOD_S * RATE_HZ) / RATE_HZ
    echo = np.exp(2j * np.pi * 9 * time_s.clip(*MOVES_S))[:, None, None, None]
    channel = still_channel(len(time_s)) + 0.15 * echo * still_channel(1, seed=1)
    return encode(channel, np.zeros(len(time_s)))


class Session:
    """Its times are seconds since `began_s`. A packet is sent once its time has come."""

    def __init__(self, folder, rng, stack):
        self.folder, self.rng, self.stack, self.records = folder, rng, stack, one_period()
        self.daemon = stack.enter_context(Daemon(folder))
        rotate = ("--rotate-mb", rng.uniform(0.03, 0.1))
        options = {"env": private_env(folder), "stdout": subprocess.DEVNULL}
        self.recorder = stack.enter_context(
            running(CSID, "record", folder / "files", *rotate, **options)
        )
        self.delivered, self.card_us = [], rng.randrange(2**32)
        self.connect()
        self.began_s, self.at_s = time.time() - rng.uniform(3, 9), 0  # a backlog at first

    def recorded(self):
        return [it.stat().st_size for it in self.folder.glob("files/*.dat")]

    def connect(self):
        """Also waits for the recorder, by sending frames without CSI until it has one."""
        self.link, before = self.stack.enter_context(self.daemon.connect()), sum(self.recorded())

        def is_recording():
            self.link.sendall(encode_other(bytes(30)) * 3)
            time.sleep(0.3)
            return sum(self.recorded()) > before

        eventually(is_recording)

    def wait(self, until_s):
        time.sleep(max(0, self.began_s + until_s - time.time()))

    def send(self, for_s):
        """Whatever is overdue goes at once."""
        first, end = round(self.at_s * RATE_HZ), round((self.at_s + for_s) * RATE_HZ)
        self.delivered.append((self.at_s, self.at_s + for_s))
        while first < end:
            self.wait((first + 4) / RATE_HZ)
            due = np.arange(first, min(end, int((time.time() - self.began_s) * RATE_HZ) + 1))
            records = self.records[due % len(self.records)]
            records["timestamp_us"] = (self.card_us + due * 1_000_000 // RATE_HZ) % 2**32
            self.link.sendall(to_bytes(records))
            self.last_record, first = to_bytes(records[-1:]), first + len(due)
        self.at_s += for_s

    def skip(self, for_s):
        self.at_s += for_s
        self.wait(self.at_s)

    def await_recorder(self):
        eventually(
            lambda: max(self.folder.glob("files/*.dat")).read_bytes().endswith(self.last_record)
        )

    def sender_stalls(self):
        self.send(before_s := self.rng.randrange(1, 50) / 10)
        self.wait(self.at_s + self.rng.uniform(2, SLOT_S))
        self.send(SLOT_S - before_s)

    def sender_reconnects_with_its_backlog(self):
        self.link.close()
        self.wait(self.at_s + self.rng.uniform(2, SLOT_S))
        self.link = self.stack.enter_context(self.daemon.connect())

    def card_restarts(self):
        self.link.close()
        self.skip(SLOT_S)
        self.card_us = self.rng.randrange(2**32)
        self.link = self.stack.enter_context(self.daemon.connect())

    def packets_are_lost_for_a_second(self):
        self.send(-round(self.at_s) % PERIOD_S)
        self.skip(1)
        self.send(SLOT_S - 1)

    def daemon_stalls(self):
        self.daemon.process.send_signal(signal.SIGSTOP)
        self.send(SLOT_S)
        self.daemon.process.send_signal(signal.SIGCONT)

    def daemon_stalls_and_packets_are_lost(self):
        self.daemon.process.send_signal(signal.SIGSTOP)
        self.send(0.3)
        self.skip(SLOT_S - 0.3)
        self.daemon.process.send_signal(signal.SIGCONT)
        self.await_recorder()

    def daemon_restarts(self):
        self.await_recorder()
        if self.rng.random() < 0.5:
            self.daemon.stop()
        else:  # a crash takes the last moments with it, unless they are written already
            eventually(self.is_accounted_for)
            self.daemon.process.kill()
        self.daemon.process.wait()
        self.stack.enter_context(self.daemon)
        self.connect()
        late_s = time.time() - self.began_s - self.at_s  # what is not lost of this is a backlog
        self.at_s += SLOT_S * max(1, math.floor(late_s / SLOT_S))

    def is_accounted_for(self):
        topics = [it.get("state", it["topic"]) for it in self.daemon.journal_lines()]
        since_signal = topics[len(topics) - topics[::-1].index("ok") :]
        return (
            "no_signal" in since_signal
            and "journal.alive" in since_signal[since_signal.index("no_signal") :]
        )

    def run(self):
        faults = [
            self.sender_stalls,
            self.sender_reconnects_with_its_backlog,
            self.card_restarts,
            self.packets_are_lost_for_a_second,
            self.daemon_stalls,
            self.daemon_stalls_and_packets_are_lost,
            self.daemon_restarts,
        ]
        self.rng.shuffle(faults)
        self.send(2 * SLOT_S)
        for fault in faults:
            sys.stderr.write(f"{self.at_s:g} s: {fault.__name__}\n")
            fault()
            self.send(SLOT_S)
            while self.began_s + self.at_s < time.time() - 0.5:  # only the pace can date a backlog
                self.send(SLOT_S)
        self.await_recorder()
        self.recorder.terminate()
        assert (self.daemon.stop(), self.recorder.wait()) == (0, 0)


if __name__ == "__main__":
    live_support.PATIENCE_S *= 10  # on this clock
    with ExitStack() as cleanup:
        session = Session(Path(sys.argv[1]), random.Random(int(sys.argv[2])), cleanup)
        session.run()
    json.dump({"began_s": session.began_s, "delivered": session.delivered}, sys.stdout)
