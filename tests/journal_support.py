"""A journal written out line by line, for which the right figures are known."""

import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

ZONE = "Europe/Berlin"
MODELS = [
    {
        "name": "walker",
        "task": "gait",
        "labels": ["still", "slow_walk", "fast_walk", "fog"],
        "simulated_labels": ["fog"],
        "trained_on": ["a made-up set of walks"],
        "setting": "watch",
        "measurements": [
            {"setting": "watch", "rate_hz": rate_hz, "recall": recall, "specificity": 0.95}
            | {"false_starts_an_hour": 16, "simulated": True}
            for rate_hz, recall in [(20, 0.2), (100, 0.39), (1000, 0.36)]
        ],
    },
    {"name": "waver", "task": "gesture", "labels": [], "simulated_labels": [], "trained_on": []},
]


def at(text):
    """A local time such as "14 22:00:10", in January 2027 unless it has a whole date."""
    text = text if "-" in text else f"2027-01-{text}"
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(ZONE)).astimezone(UTC)


class Run:
    """One run of a daemon with one source. It leaves a sign of life every 10 s.

    Without `accounts` it writes as the first release did.
    """

    def __init__(self, name, start, source="hall", origin="live", accounts=True, rate_hz=100):
        self.lines = []  # when it was written, and the line
        self._name, self._start = name, at(start)
        self._source = {"source": source, "origin": origin}
        self._now = self._start
        self._facts = {"state": "waiting", "models_on": [], "activity": None, "episode": None}
        self._accounts, self._accounted_s, self._rate_hz = accounts, 0, rate_hz
        self._open_file(continued=False)

    def state(self, when, state, models_on=("walker", "waver")):
        self.live_until(when)
        models_on = [] if state == "no_signal" else list(models_on)
        self._facts |= {"state": state, "models_on": models_on, "activity": None}
        self._note_state()

    def does(self, when, label):
        self._event("activity", at(when), label, None, 1)
        self._facts["activity"] = label

    def gesture(self, when, label):
        self._event("gesture", at(when), label, 1, 2)

    def freeze(self, when, length_s=None, then=None):
        episode = {"episode": f"{self._name}-{len(self.lines)}"}
        start = self._event("fog.start", at(when), "fog", None, 1, **episode)
        self.does(when, "fog")
        if length_s:
            ending = episode | {"reason": "recovered"}
            self._event("fog.end", at(when), "fog", length_s, length_s + 1, **ending)
            self._event("activity", at(when) + timedelta(seconds=length_s), then, None, 1)
        return start

    def close_crashed(self, start, length_s):
        end_s = start["start_s"] + length_s
        ending = {"topic": "fog.end", "end_s": end_s, "decided_s": end_s, "reason": "crash"}
        self.lines.append((self._now, start | ending | {"run": self._name}))

    def live_until(self, when):
        end = at(when) if isinstance(when, str) else when
        while self._now < end:
            day, self._now = self._now.date(), min(end, self._now + timedelta(seconds=10))
            if self._now.date() != day:
                self._open_file(continued=True)
            self._account()
            self._note("journal.alive")

    def sleep_until(self, when):
        slept_s, self._now = (at(when) - self._now).total_seconds(), at(when)
        self._accounted_s += slept_s
        self._note("journal.alive", **({"suspended_s": slept_s} if self._accounts else {}))

    def stop(self, when):
        self.live_until(when)
        self._note("journal.stop")

    def _account(self):
        start_s, self._accounted_s = self._accounted_s, self._stream_s()
        if self._accounts and self._facts["state"] not in ("waiting", "no_signal"):
            on = self._facts["models_on"]
            spans = {
                it["task"]: [
                    ["watched" if it["name"] in on else "too slow", start_s, self._accounted_s]
                ]
                for it in MODELS
            }
            packets = round(self._rate_hz * (self._accounted_s - start_s))
            anchors = [{"stream_s": 0, "time": self._start.isoformat()}]
            self._note(
                "journal.watched", **self._source, packets=packets, spans=spans, anchors=anchors
            )

    def _stream_s(self):
        return (self._now - self._start).total_seconds()

    def _open_file(self, continued):
        self._note("journal.run", continued=continued, models=MODELS)
        self._note_state()

    def _note_state(self):
        stream_s = 0 if self._facts["state"] == "waiting" else self._stream_s()
        self._note("journal.source", **self._source, **self._facts, stream_s=stream_s)

    def _note(self, topic, **fields):
        line = {"schema": 1, "topic": topic, "run": self._name, "time": self._now.isoformat()}
        self.lines.append((self._now, line | fields))

    def _event(self, topic, time, label, length_s, delay_s, **fields):
        self.live_until(time + timedelta(seconds=delay_s))
        start_s = (time - self._start).total_seconds()
        line = {"schema": 1, "topic": topic, "run": self._name, "seq": 0, **self._source, **fields}
        line |= {"time": time.isoformat(), "start_s": start_s, "decided_s": start_s + delay_s}
        line |= {"end_s": length_s and start_s + length_s, "label": label, "confidence": 0.9}
        line |= {"model": "walker", "simulated_training": label == "fog"}
        self.lines.append((self._now, line))
        return line


def save(folder, *runs):
    days = defaultdict(list)
    for written, line in sorted((it for run in runs for it in run.lines), key=lambda it: it[0]):
        days[written.date()].append(json.dumps(line) + "\n")
    folder.mkdir(parents=True, exist_ok=True)
    for day, lines in days.items():
        (folder / f"{day}.jsonl").write_text("".join(lines))
    return folder


def eventful_night(source="hall", gesture="wave", accounts=True):
    """Two runs. The local day changes at 00:00 and the journal's file at 01:00."""
    first = Run("first", "14 22:00:00", source, accounts=accounts)
    first.state("14 22:00:10", "ok")  # no signal for 10 s
    first.does("14 22:00:10", "still")
    first.does("14 22:10:00", "slow_walk")  # 120 s, and 172 s after the freeze
    first.freeze("14 22:12:00", 8, "slow_walk")
    first.does("14 22:15:00", "still")
    first.gesture("14 22:20:00", gesture)
    first.gesture("14 22:21:00", gesture)
    first.state("14 22:30:00", "no_signal")  # 1,200 s
    first.state("14 22:50:00", "ok")
    first.does("14 22:50:00", "still")
    first.does("14 23:58:00", "fast_walk")  # 110 s, and 40 s after the freeze
    first.freeze("14 23:59:50", 30, "fast_walk")  # 10 s before midnight and 20 s after
    first.does("15 00:01:00", "still")
    first.does("15 01:30:00", "slow_walk")  # 60 s
    cut_short = first.freeze("15 01:31:00")
    first.live_until("15 01:31:12")  # then a crash: down for 1,728 s

    second = Run("second", "15 02:00:00", source, accounts=accounts)
    second.close_crashed(cut_short, 12)
    second.state("15 02:00:00", "ok")
    second.does("15 02:00:00", "still")
    second.state("15 02:30:00", "too_slow", ["waver"])  # 600 s
    second.state("15 02:40:00", "ok")
    second.does("15 02:40:00", "still")
    second.gesture("15 02:45:00", "clap")
    second.stop("15 03:00:00")
    return first, second
