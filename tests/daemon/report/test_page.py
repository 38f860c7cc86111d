import csv
import re
import shutil
import stat
import subprocess
from datetime import timedelta
from html.parser import HTMLParser

import pytest
from browser_support import CHROMIUM, browser_page
from journal_support import Run, at, eventful_night, save

from csid.daemon.report.page import duration
from csid.drivers.errors import UsageError
from support import require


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
        "Time frozen, detected 9.1% 50.0 s of 9 min 12 s walking or frozen",
        "Episodes detected 3 Median 12.0 s, longest 30.0 s",
        "Not watched 58 min 58 s Signal missing: 20 min 10 s csid not running: 28 min 48 s",
        "Thu 14 Jan 4.3% 2 18.0 s 6 min 42 s 1 h 40 min 20 min 10 s",
        "Slow walk 5 min 52 s",
        "wave 2 clap 1",
        "15 Jan 01:31:00 ≥ 12.0 s 90% a crash of csid",
        "15 Jan 01:31:12 15 Jan 02:00:00 28 min 48 s csid crashed",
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

    names = ("start", "duration_s", "reason", "trials", "in_trial_s")
    assert [tuple(map(row.get, names)) for row in rows_of(tmp_path / "out.csv")] == [
        ("2027-01-14 22:12:00.000+01:00", "8.0", "recovered", "", ""),
        ("2027-01-14 23:59:50.000+01:00", "30.0", "recovered", "late", "20.0"),
        ("2027-01-15 01:31:00.000+01:00", "12.0", "crash", "", ""),
    ]


def test_a_zero_stands_beside_what_the_model_was_measured_to_miss(tmp_path, report):
    run = Run("a", "14 08:00:00", rate_hz=30)
    run.state("14 08:00:00", "ok")
    run.does("14 08:00:00", "slow_walk")
    run.stop("14 08:02:00")

    report(save(tmp_path, run), "--out", tmp_path / "page.html")

    text = Page(tmp_path / "page.html").text.partition("Time in each activity")[0]
    assert "No freeze was detected. That does not show that there was none." in text
    assert "at 20 packets a second, in simulation, it found 20% of the freezes" in text
    assert "16 false starts an hour" in text


def test_the_figures_have_a_row_for_each_trial_and_day_and_the_gaps_one_each(tmp_path, report):
    later = Run("later", "18 12:00:00")
    later.stop("18 12:01:00")
    (tmp_path / "trials.csv").write_text(
        "trial,start,end\nturn,2027-01-14 22:11:50,2027-01-14 22:12:03.9\n"
        "calm,2027-01-14 22:10,2027-01-14 22:11\nlost,2027-01-14 22:35,2027-01-14 22:36\n"
    )
    outputs = ("--figures", tmp_path / "figures.csv", "--gaps", tmp_path / "gaps.csv")

    report(
        save(tmp_path / "j", *eventful_night(), later), "--spans", tmp_path / "trials.csv", *outputs
    )

    names = ("of", "name", "episodes", "frozen_s", "missing_s", "recall")
    assert [tuple(map(row.get, names)) for row in rows_of(tmp_path / "figures.csv")][:7] == [
        ("trial", "turn", "1", "3.9", "0.0", "0.39"),
        ("trial", "calm", "0", "0", "0.0", "0.39"),
        ("trial", "lost", "", "", "60.0", "0.39"),
        ("day", "2027-01-14", "2", "18.0", "1210.0", "0.39"),
        ("day", "2027-01-15", "1", "32.0", "77928.0", "0.39"),
        ("day", "2027-01-16", "", "", "86400.0", "0.39"),
        ("day", "2027-01-17", "", "", "86400.0", "0.39"),
    ]
    assert [tuple(map(it.get, ("start", "end", "cause"))) for it in rows_of(tmp_path / "gaps.csv")][
        4
    ] == ("2027-01-15 03:00:00.000+01:00", "2027-01-18 12:00:00.000+01:00", "csid stopped")


def test_times_in_the_repeated_hour_have_their_zone(tmp_path, report):
    run = Run("a", "2027-10-31 01:59:00")
    for start_s in (1860, 5460):
        freeze = run.freeze("2027-10-31 01:59:00")
        freeze |= {"start_s": start_s, "decided_s": start_s + 1}
        freeze["time"] = (at("2027-10-31 01:59:00") + timedelta(seconds=start_s)).isoformat()

    report(save(tmp_path, run), "--out", tmp_path / "page.html")

    assert re.findall(r"02:30:00 \w+ ≥", Page(tmp_path / "page.html").text) == [
        "02:30:00 CEST ≥",
        "02:30:00 CET ≥",
    ]


def test_a_phone_shows_everything_and_each_printed_page_has_its_sources_name(tmp_path, report):
    require(CHROMIUM and shutil.which("pdftotext"), "needs Chromium and pdftotext")
    run = Run("a", "14 12:00:00", source="anna-at-home")
    run.state("14 12:00:00", "ok")
    for number in range(120):
        run.freeze(f"14 12:{number // 4:02}:{number % 4 * 15:02}", 5, "slow_walk")
    run.stop("14 13:00:00")
    (tmp_path / "trials.csv").write_text("trial,start,end\nturn,2027-01-14 12:01,2027-01-14 12:02")
    journal = save(tmp_path / "journal", run, *eventful_night())
    report(journal, "--out", tmp_path / "page.html", "--spans", tmp_path / "trials.csv")

    with browser_page(width=390) as page:
        page.goto((tmp_path / "page.html").as_uri())
        page.pdf(path=tmp_path / "page.pdf")
        page.click("summary")
        edges = page.eval_on_selector_all(
            "td, svg", "all => all.map(it => it.getBoundingClientRect().right)"
        )
        width = page.evaluate("document.documentElement.scrollWidth")
    printed = subprocess.check_output(["pdftotext", tmp_path / "page.pdf", "-"], text=True)

    assert max(edges) <= width == 390
    pages = [it for it in printed.split("\f") if re.search(r"14 Jan 12:\d\d:[14]5", it)]
    assert len(pages) > 2
    assert all("anna-at-home" in it for it in pages)
    assert len(set(re.findall(r"14 Jan 12:[012]\d:\d\d", "".join(pages)))) == 120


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


@pytest.mark.parametrize("option", ["--csv", "--figures", "--out"])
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
