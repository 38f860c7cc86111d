import os
import re
import signal
import subprocess
from contextlib import contextmanager
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from browser_support import CHROMIUM, browser_page
from journal_support import ZONE, Run, save
from live_support import PATIENCE_S, Daemon, eventually, free_port, running, sending
from playwright.sync_api import expect

from csid.daemon.bus import publisher
from csid.daemon.bus.pipeline import publish_status
from csid.daemon.events import Gesture, SourceStatus
from support import CSID, require, run_csid, still_bytes

NAME = "<img>"
expect.set_options(timeout=1000 * PATIENCE_S)


@pytest.fixture(scope="module")
def first_page():
    require(CHROMIUM, "needs chromium on the PATH")
    with browser_page() as page:
        yield page


@pytest.fixture
def page(first_page):
    """A page that must log no error, and fetch nothing from beyond this machine."""
    errors, fetched = [], []
    with first_page.context.browser.new_page() as page:
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda line: "Content Security" in line.text and errors.append(line))
        page.on("request", lambda request: fetched.append(request.url))
        yield page
    assert errors == []
    assert all(url.startswith("http://127.0.0.1:") for url in fetched)


@contextmanager
def started(*command):
    """A command that prints the address of its page."""
    with running(CSID, *command, stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().strip()


def see_the_plots_move(page):
    def look():
        return page.eval_on_selector_all("canvas", "all => all.map(it => it.toDataURL())")

    def offset():
        return page.locator(".tape").first.get_attribute("style")

    for _ in range(2):  # the first change may be from nothing
        before, was_at = look(), offset()
        assert len(before) == 4
        eventually(lambda old=before: all(a != b for a, b in zip(old, look(), strict=True)))
        eventually(lambda old=was_at: offset() != old)


def test_the_page_follows_a_recording_an_outage_and_a_restart(page, tmp_path):
    port, view_port = free_port(), free_port()
    daemon = Daemon(tmp_path, source=f"{NAME}=tcp://127.0.0.1:{port}")
    view = ("view", "--no-open", "--connect", daemon.endpoint, "--port", view_port)
    state, freeze, outage = map(page.locator, (".state", "#freeze", "#outage"))

    with started(*view) as url:
        with daemon:
            page.goto(url)
            expect(state).to_have_text("Waiting for packets")
            with sending(port):
                expect(freeze).to_contain_text(f"FREEZE OF GAIT  ·  {NAME}")
                expect(page.locator(".log [data-topic='fog.start']")).to_have_count(1)
                expect(page.locator(".leads.fog")).to_have_text("freeze99%")
                expect(page.locator(".antenna dd")).to_contain_text(["dBm"] * 3)
                see_the_plots_move(page)
            expect(state).to_have_text("No signal")
            expect(freeze).to_be_hidden()
            daemon.stop()
            expect(outage).to_contain_text("It has stopped")

        with daemon, sending(port):
            expect(freeze).to_be_visible()
            expect(outage).to_be_hidden()
            see_the_plots_move(page)
            daemon.process.kill()
            expect(outage).to_contain_text("It does not answer")
            expect(freeze).to_be_hidden()
            expect(state).to_have_text("Not being watched")

    expect(outage).to_contain_text("No link to csid view")
    with started(*view), daemon:
        expect(state).to_have_text("Waiting for packets")
    expect(page.locator(".source h2")).to_have_text(NAME)
    assert page.locator("img").count() == 0


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth === innerWidth")


def test_a_phone_sums_up_two_sources_and_notices_a_stalled_link(page, tmp_path):
    page.set_viewport_size({"width": 390, "height": 700})
    daemon = Daemon(tmp_path, "--source", f"hall=tcp://127.0.0.1:{free_port()}")
    view = (CSID, "view", "--no-open", "--connect", daemon.endpoint, "--port", 0)
    freeze, outage = page.locator("#freeze"), page.locator("#outage")
    with running(*view, stdout=subprocess.PIPE, text=True) as server, daemon:
        page.goto(server.stdout.readline())
        with sending(daemon.port):
            expect(page).to_have_title("FREEZE · hall: waiting for packets · csid")
            expect(page.locator("#summary")).to_have_text("1 of 2 sources watched")
            expect(page.locator("#trouble")).to_be_in_viewport()
            badges = page.eval_on_selector_all(
                ".origin", "all => all.map(it => getComputedStyle(it).backgroundColor)"
            )
            assert len(set(badges)) == 2
            assert fits_the_width(page)

            server.send_signal(signal.SIGSTOP)
            expect(outage).to_contain_text("It has stalled")
            expect(freeze).to_be_hidden()
            expect(page).to_have_title("Not connected · csid")
            expect(page.locator(".state")).to_have_text(["Not being watched"] * 2)
        daemon.hear("fog.end")
        server.send_signal(signal.SIGCONT)

        expect(outage).to_be_hidden()
        expect(page.locator("[data-topic='cut-off']")).to_have_text(re.compile(r"cut off[\d.]+ s$"))
        expect(page.locator("[data-topic='fog.end']")).to_contain_text("signal lost")


def test_the_last_day_comes_from_the_journal_and_activities_push_nothing_out(page, tmp_path):
    now = datetime.now(ZoneInfo(ZONE))

    def ago(minutes):
        return (now - timedelta(minutes=minutes)).replace(tzinfo=None).isoformat(timespec="seconds")

    old, run = Run("old", ago(1600)), Run("run", ago(60))
    old.gesture(ago(1599), "too_old")
    old.stop(ago(1598))
    run.state(ago(60), "ok")
    run.freeze(ago(59), 8, "slow_walk")
    run.gesture(ago(58), "clap")
    run.state(ago(57), "no_signal")
    run.state(ago(52), "ok")
    for step in range(300):
        run.does(ago(50 - step / 30), ["still", "slow_walk"][step % 2])
    run.stop(ago(30))
    for seq, (_, line) in enumerate(run.lines):
        line["seq"] = seq
    journal, endpoint = save(tmp_path / "journal", old, run), f"ipc://{tmp_path}/bus"
    with started(
        "view", "--no-open", "--connect", endpoint, "--port", 0, "--journal", journal
    ) as url:
        page.goto(url)

        rows = page.locator(".notable li")
        expect(rows).to_contain_text(["no signal5 min", "clap", "freeze8.0 s, recovered"])
        expect(rows.locator("time").first).to_have_text(re.compile(r"\d+ \w+, \d\d:\d\d:\d\d"))
        expect(rows.filter(has_text="too old")).to_have_count(0)
        expect(page.locator(".routine.cut li")).to_have_count(200)


def test_the_demo_waits_for_its_page_marks_it_simulated_and_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    command = (CSID, "demo", "--view", "--speed", 20, "--port", free_port())
    options = {"stderr": subprocess.PIPE, "text": True, "env": os.environ | {"BROWSER": "true"}}
    with running(*command, **options) as demo:
        page.goto(demo.stderr.readline().split()[-1])

        expect(page.locator(".origin")).to_have_text("Simulated")
        first_events = page.locator(".log li", has=page.get_by_text(re.compile(r"^at 0\.\d s$")))
        expect(first_events.nth(1)).to_be_attached()  # a second round
        expect(page.locator(".level")).to_have_text(re.compile(r"\d dB"))
        expect(page.locator(".level")).to_be_visible()
        expect(page.locator(".legend")).to_contain_text("fast walk")
        see_the_plots_move(page)
        assert fits_the_width(page)
        demo.terminate()
        assert "Traceback" not in demo.stderr.read()
    expect(page.locator("#outage")).to_contain_text("this page will carry on")
    with running(*command, **options):
        expect(page.locator("#link")).to_have_text("Connected")


def test_a_replay_waits_for_the_page_and_a_gesture_reaches_the_headline_as_text(page, tmp_path):
    label, endpoint = "<script>fail()</script>", f"ipc://{tmp_path}/bus"
    with (
        started("view", "--no-open", "--connect", endpoint, "--port", 0) as url,
        publisher.Bus.for_replay(endpoint, lossless=False) as bus,
    ):
        page.goto(url)
        bus.await_subscriber()
        facts = {"state": "ok", "activity": None, "episode": None, "rate_hz": 100, "lag_s": 0}
        status = SourceStatus(origin="replay", packets=1, dropped=0, **facts)
        publish_status(bus, run := publisher.Run(), {"=1+1": status})
        times = {"time": None, "start_s": 0, "end_s": 1, "decided_s": 2}
        finding = {"label": label, "confidence": 0.9, "model": "m", "simulated_training": False}
        place = {"run": run.id, "seq": 0, "source": "=1+1", "origin": "replay"}
        bus.publish(Gesture(**place, **times, **finding))

        expect(page.locator(".state")).to_have_text(label)
        expect(page.locator("[data-topic='gesture'] b")).to_have_text(label)
        expect(page.locator(".source h2")).to_have_text("=1+1")
        expect(page.locator(".origin")).to_have_text("Replay")


def test_a_replay_of_simulated_files_is_marked_keeps_its_events_and_ends_well(page, tmp_path):
    files, endpoint = [tmp_path / "a.dat", tmp_path / "b.dat"], f"ipc://{tmp_path}/bus"
    run_csid("simulate", "--out", files[1], "--scene", "still:2")
    files[0].write_bytes(still_bytes(2))
    with (
        started("view", "--no-open", "--connect", endpoint, "--port", 0) as url,
        running(CSID, "replay", *files, "--speed", 4, "--publish", endpoint),
    ):
        page.goto(url)

        expect(page.locator("#link")).to_have_text("The replay has ended")
        expect(page.locator(".origin")).to_have_text("Simulated")
        expect(page.locator("#outage")).to_be_hidden()
        expect(page.locator("#sources")).to_have_css("filter", "none")
        expect(page.locator(".log small")).to_contain_text(["b.dat (simulated)", "a.dat (replay)"])


def test_motion_that_began_before_the_page_was_opened_is_drawn(page, tmp_path):
    (tmp_path / "config.yaml").write_text("detect: {motion: {hold_s: 120}}\n")
    page.add_init_script(
        "window.drawn = []; CanvasRenderingContext2D.prototype.fillText = (it) => drawn.push(it)"
    )
    with Daemon(tmp_path, "--config", tmp_path / "config.yaml") as daemon, sending(daemon.port):
        daemon.hear("motion.start")
        with started("view", "--no-open", "--connect", daemon.endpoint, "--port", 0) as url:
            page.goto(url)

            eventually(lambda: "motion" in page.evaluate("drawn"))
