import os
import re
import subprocess
from contextlib import contextmanager

import pytest
from browser_support import CHROMIUM, browser_page
from live_support import PATIENCE_S, Daemon, eventually, free_port, running, scene, sending
from playwright.sync_api import expect

from csid.daemon.bus.publisher import Bus
from csid.daemon.events import Gesture
from csid.daemon.playback.player import Player
from support import CSID, require, run_csid

NAME = "<img>"
expect.set_options(timeout=1000 * PATIENCE_S)


@pytest.fixture
def page():
    """A page that must log no error, and fetch nothing from beyond this machine."""
    require(CHROMIUM, "needs chromium on the PATH")
    errors, fetched = [], []
    with browser_page() as page:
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
    expect(page.locator("h2")).to_have_text(NAME)
    assert page.locator("img").count() == 0


def test_the_demo_waits_for_its_page_marks_it_simulated_and_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    with running(
        CSID,
        "demo",
        "--view",
        "--speed",
        10,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"BROWSER": "true"},
    ) as demo:
        page.goto(demo.stderr.readline().split()[-1])

        expect(page.locator(".origin")).to_have_text("Simulated")
        first_events = page.locator(".log li", has=page.get_by_text(re.compile(r"^0\.\d s$")))
        expect(first_events.nth(1)).to_be_attached()  # a second round
        expect(page.locator("[data-topic='motion.end'] b").last).to_have_text("motion ended")
        see_the_plots_move(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        demo.terminate()
        assert "Traceback" not in demo.stderr.read()


def test_a_replay_waits_for_the_page_and_a_label_stays_text(page, tmp_path):
    label, endpoint = "<script>fail()</script>", f"ipc://{tmp_path}/bus"
    with (
        started("view", "--no-open", "--connect", endpoint, "--port", 0) as url,
        Bus.for_replay(endpoint, lossless=False) as bus,
        Player([], bus=bus) as player,
    ):
        page.goto(url)
        bus.await_subscriber()
        list(player.play_bytes([scene("still:2")], "=1+1"))
        times = {"time": None, "start_s": 0, "end_s": 1, "decided_s": 2}
        finding = {"label": label, "confidence": 0.9, "model": "m", "simulated_training": False}
        place = {"run": player.run.id, "seq": 0, "source": "=1+1", "origin": "replay"}
        bus.publish(Gesture(**place, **times, **finding))

        expect(page.locator("[data-topic='gesture'] b")).to_have_text(label)
        expect(page.locator("h2")).to_have_text("=1+1")
        expect(page.locator(".origin")).to_have_text("Replay")


def test_the_replay_of_a_simulated_file_is_marked(page, tmp_path):
    path, endpoint = tmp_path / "made.dat", f"ipc://{tmp_path}/bus"
    run_csid("simulate", "--out", path, "--scene", "still:2")
    with (
        started("view", "--no-open", "--connect", endpoint, "--port", 0) as url,
        running(CSID, "replay", path, "--speed", 1, "--publish", endpoint),
    ):
        page.goto(url)

        expect(page.locator(".origin")).to_have_text("Simulated")
