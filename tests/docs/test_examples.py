import sys
from contextlib import contextmanager

import pytest
from live_support import Daemon, eventually, private_env, running, scene, sending, stand_in_gait

from csid.daemon import replay
from support import ROOT

EXAMPLES = ROOT / "docs/examples"


@contextmanager
def example(name, folder, *args):
    """Runs an example, and gives a function for what it has printed."""
    output = folder / f"{name}.out"
    with (
        output.open("wb") as file,
        running(sys.executable, EXAMPLES / name, *args, stdout=file, env=private_env(folder)),
    ):
        yield output.read_text


def play_a_freeze(folder, endpoint):
    (folder / "walk.dat").write_bytes(scene("still:3,fast_walk:4,still:4"))
    model = stand_in_gait(folder / "model")
    events = replay(folder / "walk.dat", models=model, publish=endpoint)
    return next(event for event in list(events) if event.topic == "fog.end")


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_the_reference_shows_the_examples_as_they_are(path):
    assert any(path.read_text() in page.read_text() for page in (ROOT / "docs").glob("*.md"))


def test_plain_pyzmq_prints_events_and_notices_silence(tmp_path):
    with example("plain_pyzmq.py", tmp_path, f"ipc://{tmp_path}/bus") as printed:
        end = play_a_freeze(tmp_path, f"ipc://{tmp_path}/bus")

        eventually(lambda: "gone" in printed().partition(f"fog.end fog {end.start_s}\n")[2])


def test_the_asyncio_client_prints_a_freeze_and_the_goodbye(tmp_path):
    with example("typed_asyncio.py", tmp_path, f"ipc://{tmp_path}/bus") as printed:
        end = play_a_freeze(tmp_path, f"ipc://{tmp_path}/bus")

        eventually(lambda: "the daemon is gone: stopped" in printed())
        assert f"a freeze of {end.end_s - end.start_s:.1f} s: recovered" in printed()


def test_the_cue_beeps_through_a_live_freeze_until_it_ends_or_the_daemon_dies(tmp_path):
    with Daemon(tmp_path) as daemon, example("cue.py", tmp_path, daemon.endpoint) as printed:
        with sending(daemon.port):
            eventually(lambda: "cue on\n\a\a" in printed())
        eventually(lambda: printed().endswith("cue off\n"))

        with sending(daemon.port):
            eventually(lambda: printed().endswith("\a"))
            daemon.process.kill()
            eventually(lambda: printed().endswith("cue off\n"))


def test_a_replayed_freeze_sets_off_no_cue(tmp_path):
    endpoint = f"ipc://{tmp_path}/bus"
    with example("cue.py", tmp_path, endpoint) as printed:
        play_a_freeze(tmp_path, endpoint)
        # A live freeze follows, which shows that the example has read all that came before.
        daemon = Daemon(tmp_path, "--publish", endpoint)
        daemon.endpoint = endpoint
        with daemon, sending(daemon.port):
            daemon.hear("fog.start")

            eventually(lambda: printed().endswith("\a"))
            assert printed().replace("\a", "") == "cue on\n"
