import csv
import re
import stat
from html.parser import HTMLParser

import pytest
from journal_support import Run, eventful_night, save

from csid.daemon.report.page import duration
from csid.drivers.errors import UsageError


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text())
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f" {data}"


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_page_shows_the_figures_and_needs_nothing_else(night, tmp_path, report):
    report(night, "--out", tmp_path / "page.html")

    page = Page(tmp_path / "page.html")
    for text in [
        "Time frozen 9.1% 50.0 s of 9 min 12 s walking or frozen",
        "Episodes 3 Median 12.0 s, longest 30.0 s",
        "Not watched 58 min 58 s Signal missing: 20 min 10 s csid not running: 28 min 48 s",
        "Thu 14 Jan 4.3% 2 18.0 s 6 min 42 s 1 h 40 min 20 min 10 s",
        "Slow walk 5 min 52 s",
        "wave 2 clap 1",
        "Fri 15 Jan 2027, 01:31:00 ≥ 12.0 s 90% a crash of csid",
        "a made-up set of walks",
        "only from simulated radio signals",
    ]:
        assert text in page.text
    assert all(link.startswith("#") for link in page.links)
    assert not (tmp_path / "page.html").stat().st_mode & stat.S_IROTH


def test_the_timeline_puts_freezes_and_gaps_at_their_local_time(night, tmp_path, report):
    report(night, "--out", tmp_path / "page.html")

    page = (tmp_path / "page.html").read_text()
    gaps, freezes = re.findall(r'"([^"]*)" class="gaps"/>\s*<path d="([^"]*)"', page)[1]
    assert gaps == "M660 0H661M675 0H685"  # 30 units an hour: 22:00, and 22:30 to 22:50
    assert freezes == "M666 0H667M719 0H720"


def test_a_day_without_signal_does_not_read_as_a_good_day(tmp_path, report):
    run = Run("a", "14 08:00:00")
    run.stop("14 20:00:00")

    report(save(tmp_path, run), "--out", tmp_path / "page.html")

    text = Page(tmp_path / "page.html").text
    assert "Freezing Not measured" in text
    assert "Signal missing: 12 h 00 min" in text
    assert "0.0%" not in text


def test_the_spreadsheet_has_each_episode_whole(night, tmp_path, report):
    (tmp_path / "trials.csv").write_text("trial,start,end\nlate,2027-01-15 00:00,2027-01-15 00:05")

    report(night, "--csv", tmp_path / "out.csv", "--spans", tmp_path / "trials.csv")

    names = ("start", "duration_s", "reason", "trials")
    assert [tuple(map(row.get, names)) for row in rows_of(tmp_path / "out.csv")] == [
        ("2027-01-14 22:12:00.000+01:00", "8.0", "recovered", ""),
        ("2027-01-14 23:59:50.000+01:00", "30.0", "recovered", "late"),
        ("2027-01-15 01:31:00.000+01:00", "12.0", "crash", ""),
    ]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("<script>alert(1)</script>", "<script>alert(1)</script>"),
        ("=1+1", "'=1+1"),
        ("@SUM(A1);-2", "'@SUM(A1);'-2"),
        ("{{ 7 * 7 }}", "{{ 7 * 7 }}"),
    ],
)
def test_names_stay_text(tmp_path, report, name, cell):
    journal = save(tmp_path / "journal", *eventful_night(source=name, gesture=name))
    trials = tmp_path / "trials.csv"
    trials.write_text(f'trial,start,end\n"{name}",2027-01-14 22:11,2027-01-14 22:13\n')

    report(journal, "--spans", trials, "--out", tmp_path / "a.html", "--csv", tmp_path / "a.csv")

    page, row = Page(tmp_path / "a.html"), rows_of(tmp_path / "a.csv")[0]
    assert "script" not in page.tags
    assert page.text.count(name) == 3
    assert (row["source"], row["trials"]) == (cell, cell)


@pytest.mark.parametrize("option", ["--csv", "--out"])
def test_no_input_is_overwritten(night, tmp_path, report, option):
    (tmp_path / "trials.csv").touch()
    for path in (tmp_path / "trials.csv", night / "2027-01-14.jsonl"):
        with pytest.raises(UsageError, match="would overwrite"):
            report(night, "--spans", tmp_path / "trials.csv", option, path)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0, "0 s"), (59.94, "59.9 s"), (59.96, "1 min 00 s"), (3599.6, "1 h 00 min")],
)
def test_durations_round_into_the_next_unit(seconds, text):
    assert duration(seconds) == text
