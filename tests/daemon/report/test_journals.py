import gzip
import json
import re
import shutil
import subprocess

import pytest
from journal_support import Run, at, eventful_night, save
from live_support import Daemon, private_env, scene, sending, stand_in_gait

from csid.daemon.events import Status
from csid.daemon.report import journals
from csid.daemon.report.history import read_history
from csid.drivers.errors import CsidError
from support import CSID, run_csid, still_bytes


def pick(row, *names):
    return tuple(row[name] for name in names)


def short_walk(name, day, **source):
    run = Run(name, f"{day} 12:00:00", **source)
    run.state(f"{day} 12:00:00", "ok")
    run.does(f"{day} 12:00:00", "slow_walk")
    run.freeze(f"{day} 12:00:30", 6, "slow_walk")
    run.stop(f"{day} 12:01:00")
    return run


both_formats = pytest.mark.parametrize("accounts", [True, False], ids=["today", "first release"])


@both_formats
def test_a_night_with_a_crash_and_an_outage_gives_the_figures_worked_out_for_it(
    tmp_path, report, accounts
):
    rows = report(save(tmp_path, *eventful_night(accounts=accounts)))

    assert [(it["start"][11:19], it["end"][11:19], it["cause"]) for it in rows[0].pop("gaps")] == [
        ("22:00:00", "22:00:10", "no signal"),
        ("22:30:00", "22:50:00", "no signal"),
        ("01:31:12", "02:00:00", "csid crashed"),
        ("02:30:00", "02:40:00", "too slow" if accounts else "model off"),
    ]
    assert rows[0].pop("accuracy")[0]["measured"]["recall"] == (0.39 if accounts else 0.2)
    assert rows == [
        {
            "of": "source",
            "origin": "live",
            "source": "hall",
            "start": "2027-01-14T22:00:00+01:00",
            "end": "2027-01-15T03:00:00+01:00",
            "no_signal_s": 10 + 1200,
            "not_running_s": 1728,
            "model_off_s": 600,
            "missing_s": 3538,
            "watched_s": 5 * 3600 - 3538,
            "frozen_s": 8 + 30 + 12,
            "walking_s": 502,
            "percent_frozen": 9.058,  # 50 of 552
            "moving_s": None,
            "motion_watched_s": 0,
            "episodes": 3,
            "median_s": 12,
            "longest_s": 30,
            "settings": ["watch"],
            "activity_s": {"still": 13910, "slow_walk": 352, "fast_walk": 150, "fog": 50},
            "gestures": {"wave": 2, "clap": 1},
            "broke_off": None,
        }
    ]


def test_a_freeze_across_midnight_counts_once_and_its_time_is_split(night, report):
    days = report(night, of="day")

    assert [pick(day, "episodes", "frozen_s", "walking_s", "missing_s") for day in days] == [
        (2, 8 + 10, 402, 1210),
        (1, 20 + 12, 100, 2328),
    ]


def test_one_file_can_be_read_without_the_day_before(night, report):
    (row,) = report(night / "2027-01-15.jsonl")

    assert row["episodes"] == 1
    assert row["activity_s"]["still"] == pytest.approx(1800 + 1800 + 1200, abs=10)


def test_a_file_that_is_given_twice_or_copied_counts_once(night, tmp_path, report):
    copy = shutil.copytree(night, tmp_path / "copy") / "2027-01-15.jsonl"
    copy.write_text("".join(copy.read_text().splitlines(keepends=True)[:20]))

    assert report(night, night / "2027-01-14.jsonl", copy) == report(night)


def test_a_freeze_with_no_end_lasts_until_the_last_sign_of_life(tmp_path, report):
    (row,) = report(save(tmp_path, eventful_night()[0]))

    assert pick(row, "episodes", "frozen_s") == (3, 50)


def test_days_without_csid_are_not_measured_rather_than_free_of_freezes(tmp_path, report):
    days = report(save(tmp_path, short_walk("a", "10"), short_walk("b", "14")), of="day")

    assert [pick(day, "episodes", "percent_frozen") for day in days] == [
        (1, 10),
        (None, None),
        (1, 10),
    ]
    assert days[1]["not_running_s"] == 3 * 86400


def test_the_day_on_which_a_daemon_died_for_good_is_not_a_good_day(tmp_path, report, set_now):
    set_now("2021-06-05 12:00:00")
    run = Run("a", "2021-06-01 00:30:00")
    run.state("2021-06-01 00:30:00", "ok")
    run.live_until("2021-06-01 03:00:00")

    (row,) = report(save(tmp_path, run), "--out", tmp_path / "page.html")
    (first_file,) = report(tmp_path / "2021-05-31.jsonl")

    assert pick(row, "broke_off", "not_running_s") == ("2021-06-01T03:00:00+02:00", 21 * 3600)
    assert "breaks off on Tue 1 Jun 2021, 03:00:00" in (tmp_path / "page.html").read_text()
    assert pick(first_file, "broke_off", "not_running_s") == (None, 0)


def test_the_journal_of_a_daemon_that_is_running_does_not_break_off(tmp_path, report, set_now):
    run = Run("a", "2021-06-01 12:00:00")
    run.live_until("2021-06-01 12:01:00")
    set_now("2021-06-01 12:01:09")

    assert pick(*report(save(tmp_path, run)), "broke_off", "not_running_s") == (None, 0)


@pytest.mark.parametrize(("now", "hours"), [("14 15:01:00", 3), ("20 09:00:00", 12 - 1 / 60)])
def test_after_a_clean_stop_the_rest_of_the_day_is_not_running(
    tmp_path, report, set_now, now, hours
):
    set_now(now)

    (row,) = report(save(tmp_path, short_walk("a", "14")))

    assert row["not_running_s"] == pytest.approx(3600 * hours)
    assert (row["broke_off"], [it["cause"] for it in row["gaps"]]) == (None, ["csid stopped"])


def test_packed_days_are_read_also_beside_a_copy_and_one_that_is_cut_is_named(night, report):
    plain, day = report(night), night / "2027-01-14.jsonl"
    packed = gzip.compress(day.read_bytes())
    (night / "2027-01-14.jsonl.gz").write_bytes(packed)
    assert report(night) == plain
    day.unlink()
    assert report(night) == plain

    (night / "2027-01-14.jsonl.gz").write_bytes(packed[: len(packed) // 2])
    assert "cannot read" in journals.read_captures(night.iterdir())[1][0]
    (night / "2027-01-13.jsonl.zst").touch()
    with pytest.raises(CsidError, match="zst: unpack it"):
        report(night)


def test_time_in_which_freezes_are_ignored_is_not_watched(tmp_path, report):
    run = Run("a", "14 12:00:00")
    run.state("14 12:00:00", "ok")
    run.lines[-1][1]["seeks_freezes"] = False
    run.does("14 12:00:00", "slow_walk")
    run.stop("14 12:01:00")

    (row,) = report(save(tmp_path, run))

    assert pick(row, "episodes", "model_off_s", "activity_s") == (None, 60, {"slow_walk": 60})
    assert [it["cause"] for it in row["gaps"]] == ["turned off"]


def test_the_history_has_the_events_and_the_times_that_no_model_watched(night):
    events, outages = read_history(night, at("14 22:40:00"))

    assert [it.label for it in events if it.topic in ("gesture", "fog.end")] == [
        "fog",
        "fog",
        "clap",
    ]
    assert outages == [
        ("hall", at("14 22:30:00"), at("14 22:50:00"), "no signal"),
        ("hall", at("15 01:31:12"), at("15 02:00:00"), "csid crashed"),
    ]


def test_the_first_releases_journal_keeps_its_dates_after_a_backlog_and_a_leap(tmp_path, report):
    run = Run("a", "14 12:00:00", accounts=False)
    for minute, state, stream_s in [(0, "ok", 7), (1, "no_signal", 67), (2, "ok", 1900)]:
        run.state(f"14 12:0{minute}:00", state)
        run.lines[-1][1]["stream_s"] = stream_s
    run.stop("14 12:03:00")

    assert pick(*report(save(tmp_path, run)), "watched_s", "no_signal_s") == (120, 60)


@both_formats
def test_a_suspended_daemon_was_not_watching(tmp_path, report, accounts):
    run = Run("a", "14 12:00:00", accounts=accounts)
    run.state("14 12:00:00", "ok")
    run.does("14 12:00:00", "slow_walk")
    run.live_until("14 12:01:00")
    run.sleep_until("14 13:01:00")
    run.stop("14 13:02:00")

    (row,) = report(save(tmp_path, run))

    assert pick(row, "watched_s", "not_running_s") == (120, 3600)
    assert row["walking_s"] == (60 if accounts else 120)  # today it is told again after a gap
    assert row["gaps"][0]["cause"] == ("csid suspended" if accounts else "csid not running")


def test_the_day_on_which_the_clocks_go_forward_has_23_hours(tmp_path, report):
    run = Run("a", "2027-03-27 23:00:00")
    run.stop("2027-03-29 01:00:00")

    assert [day["missing_s"] / 3600 for day in report(save(tmp_path, run), of="day")] == [1, 23, 1]


def test_origins_folders_and_daemons_that_ran_together_are_kept_apart(tmp_path, report):
    together = [short_walk("a", "14"), short_walk("b", "14")]
    save(tmp_path / "ann", *together, short_walk("c", "15", origin="simulated"))
    save(tmp_path / "bob", short_walk("d", "16"))

    assert [pick(row, "origin", "source", "episodes") for row in report(tmp_path)] == [
        ("live", f"hall in {tmp_path}/ann (1)", 1),
        ("live", f"hall in {tmp_path}/ann (2)", 1),
        ("live", f"hall in {tmp_path}/bob", 1),
        ("simulated", "hall", 1),
    ]


def test_a_damaged_line_is_named_on_the_page_and_the_rest_is_read(night, tmp_path, report):
    intact = report(night)
    with (night / "2027-01-14.jsonl").open("ab") as file:
        file.write(b'{"schema":1,"topic":"fog.st\0\0\n')

    assert report(night, "--out", tmp_path / "page.html") == intact
    assert "2027-01-14.jsonl: 1 of" in (tmp_path / "page.html").read_text()


def test_events_without_notes_do_not_claim_that_nothing_was_missing(tmp_path, report):
    events = [line for _, line in short_walk("a", "14").lines if "label" in line]
    (tmp_path / "heard.jsonl").write_text("\n".join(map(json.dumps, events)))

    (row,) = report(tmp_path / "heard.jsonl")

    assert pick(row, "episodes", "frozen_s", "missing_s") == (1, 6, None)


def test_the_statuses_that_listen_prints_are_not_taken_for_damage(tmp_path):
    status = Status(run="a", seq=0, time=at("14 12:00:00"), sources={}, models={})
    events = [json.dumps(line) for _, line in short_walk("a", "14").lines if "label" in line]
    (tmp_path / "heard.jsonl").write_text("\n".join([status.to_json(), *events]))

    (take,), problems = journals.read_captures([tmp_path / "heard.jsonl"])

    assert (len(take.episodes), problems) == (1, [])


def test_a_file_of_something_else_is_refused(tmp_path, report):
    (tmp_path / "other.jsonl").write_text('{"a": 1}\n{"a": 2}\n')

    with pytest.raises(CsidError, match="2 of 2 lines could not be read"):
        report(tmp_path)


def test_the_journal_of_a_real_daemon_that_was_killed_in_a_freeze(tmp_path, report):
    with Daemon(tmp_path) as first, sending(first.port, head_start_s=0):
        first.hear("fog.start")
        first.process.kill()
    with Daemon(tmp_path) as second:
        second.stop()
    (end,) = [line for line in second.journal_lines() if line["topic"] == "fog.end"]

    (row,) = report(second.journal)

    assert row["episodes"] == 1
    assert row["frozen_s"] == pytest.approx(end["end_s"] - end["start_s"], abs=0.002)
    assert row["not_running_s"] > 0
    assert "csid crashed" in [it["cause"] for it in row["gaps"]]


def test_a_recording_poured_in_over_tcp_is_not_dated_and_has_its_gaps(tmp_path, report):
    data = b"".join(still_bytes(10, 25, start_us=12e6 * part) for part in range(20))
    with Daemon(tmp_path) as daemon, daemon.connect() as link:
        link.sendall(data)
        daemon.until(lambda it: it.packets == 5000)
        daemon.stop()

    (row,) = report(daemon.journal)

    assert pick(row, "start", "end", "no_signal_s") == pytest.approx((0, 237.96, 19 * 2.04))


def test_a_file_that_the_daemon_read_is_reported_in_its_own_time(tmp_path, report):
    (tmp_path / "walk.dat").write_bytes(scene("still:3,fast_walk:4,still:6"))
    model = ("--model", stand_in_gait(tmp_path / "model"))
    journal = ("--journal", tmp_path / "journal")
    run_csid("run", "--source", tmp_path / "walk.dat", *model, *journal, env=private_env(tmp_path))

    (logged,), (played,) = report(tmp_path / "journal"), report(tmp_path / "walk.dat", *model)

    assert pick(logged, "origin", "episodes", "missing_s") == ("simulated", 1, 0)
    assert pick(logged, "end", "activity_s") == pick(played, "end", "activity_s")
    assert logged["moving_s"] == played["moving_s"] > 3


def test_so_is_a_recording_that_was_piped_in_at_full_speed(tmp_path, report):
    (tmp_path / "walk.dat").write_bytes(data := scene("still:30,fast_walk:4,still:30"))
    model = ("--model", stand_in_gait(tmp_path / "model"))
    command = [CSID, "run", "--source", "-", "--journal", tmp_path / "kept", *model]
    run = subprocess.run(
        command, input=data, env=private_env(tmp_path), check=True, capture_output=True
    )
    assert re.search(rb"stopped .*'stdin': [1-9]", run.stderr)

    (logged,), (played,) = report(tmp_path / "kept"), report(tmp_path / "walk.dat", *model)

    assert pick(logged, "episodes", "missing_s") == (1, 0)
    assert pick(logged, "end", "activity_s") == pick(played, "end", "activity_s")
