from gesture_support import stand_in_gesture
from live_support import SECOND, Daemon, private_env, scene, sending

from csid.daemon.bus.publisher import Run
from csid.daemon.events import Gesture
from csid.daemon.live.last_gesture import LastGesture
from csid.models.datasets.labels import read_recordings
from csid.models.store.folders import load_model
from support import run_csid, sense


def test_the_latest_gesture_is_saved_once_and_replays_as_that_gesture(tmp_path):
    model, data = stand_in_gesture(tmp_path / "model"), scene("still:4,fast_walk:1,stop:1,still:30")

    def record(label):
        return run_csid("record", tmp_path / "out", "--last", label, env=private_env(tmp_path))

    alone = record("other")
    with Daemon(tmp_path, "--model", model) as daemon:
        early = record("other")
        with sending(daemon.port, data):
            gesture = daemon.hear("gesture")
            daemon.until(lambda source: source.stream_s > gesture.decided_s + 1.5)
            saved, again = record("other"), record("wave")

    assert [it.returncode for it in (alone, early, saved, again)] == [1, 1, 0, 1]
    assert "none is running" in alone.stderr
    assert "has seen no gesture" in early.stderr
    assert "saved already" in again.stderr
    (recording,) = read_recordings([tmp_path / "out"])
    clip = recording.path.read_bytes()
    assert (recording.label, str(recording.path)) == ("other", saved.stdout.strip())
    assert clip in data[: round((gesture.decided_s + 1.5) * SECOND)]
    assert [event.label for event in sense(clip, [load_model(model)])] == ["wave"]


def test_only_the_seconds_round_the_gesture_are_kept():
    kept = LastGesture("room")

    for second in range(100):
        kept.add(bytes([second]), end_s=second)
        if second in (20, 50):
            kept.note([Gesture.model_construct(label="wave", start_s=second - 4, decided_s=second)])

    assert kept.message(Run()).data == bytes(range(45, 52))
