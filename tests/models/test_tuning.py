import json
import re
from functools import cache
from itertools import pairwise

import pytest
from click.testing import CliRunner
from live_support import essence, stand_in_gait

from csid.daemon import replay
from csid.daemon.cli.commands.eval import command as evaluate
from csid.daemon.config.settings import Config
from csid.drivers.errors import UsageError
from csid.drivers.simulator.recording import Link, simulate
from csid.models.sensor import Sensor
from csid.models.store.folders import load_models
from csid.models.tuning import tune
from csid.models.watched import Sight
from support import blocks_of, sense


@cache
def two_walks():
    return simulate("still:3,fast_walk:4,still:6,fast_walk:4,still:5", Link(rate_hz=50), 1)[0]


@pytest.fixture(scope="module")
def by_task(models):
    return {model.card.task: model for model in models}


@pytest.fixture
def write(tmp_path):
    def config(text):
        (tmp_path / "config.yaml").write_text(text)
        return tmp_path / "config.yaml"

    return config


def test_a_task_that_is_off_is_never_run_and_never_watched(by_task):
    off = tune(by_task["gait"], enabled=False)
    off.run = None  # a run would fail
    sensor = Sensor([off, by_task["motion"]])

    found = list(sensor.run(blocks_of(two_walks())))

    gait, motion = sensor.runners
    assert {it.kind for it in found} == {"motion"}
    assert gait.watched.unwatched_s[Sight.TURNED_OFF] == pytest.approx(sensor.last_s, abs=0.1)
    assert gait.busy_s == 0 < motion.busy_s


def test_a_longer_hold_joins_two_walks(by_task):
    def n_starts(**settings):
        found = sense(two_walks(), [tune(by_task["motion"], **settings)])
        return sum(it.topic == "motion.start" for it in found)

    assert (n_starts(), n_starts(hold_s=10)) == (2, 1)


def test_more_sensitivity_finds_more_motion_in_a_quiet_room(by_task, data):
    recording = min((data / "hu-quiet").rglob("*.dat")).read_bytes()

    def moving_s(sensitivity):
        found = sense(recording, [tune(by_task["motion"], sensitivity=sensitivity)])
        return sum(it.end_s - it.start_s for it in found if it.end_s)

    assert moving_s(0) < moving_s(0.5) < moving_s(1)


@pytest.mark.parametrize(("task", "name"), [("gait", "fog_probability"), ("gesture", "gesture")])
def test_more_sensitivity_asks_for_less_probability(by_task, task, name):
    model = by_task[task].in_setting("test")
    own = (model.card.thresholds | model.card.settings.get("test", {}))[name]

    cards = [tune(model, sensitivity=it).card for it in (0, 0.499, 1)]

    least, middle, most = (card.thresholds[name] for card in cards)
    assert 1 > least > middle > most > 0
    assert middle == pytest.approx(own, abs=0.01)
    assert not any(card.measurements or card.settings for card in cards)
    assert tune(model, sensitivity=0.5).card == model.card


def test_an_ignored_freeze_has_no_episode_and_is_some_other_activity(tmp_path):
    gait = load_models([stand_in_gait(tmp_path / "model")])[0]

    heard, hushed = (sense(two_walks(), [tune(gait, ignore=it)]) for it in ([], ["FOG"]))

    labels = [it.label for it in hushed]
    assert "fog.start" in {it.topic for it in heard}
    assert set(labels) == {"still", "other"}
    assert all(before != after for before, after in pairwise(labels))


def test_an_ignored_gesture_takes_no_other_with_it(by_task, data):
    model, clips = by_task["gesture"], ["draw_x", "two_hand_wave"]
    paths = [path for it in clips for path in sorted((data / "wiar" / it).glob("*.dat"))[:3]]

    heard, hushed = (
        [found for path in paths for found in sense(path.read_bytes(), [tune(model, ignore=it)])]
        for it in ([], ["Draw X"])
    )

    assert heard != hushed == [it for it in heard if it.label != "draw_x"] != []


def test_a_source_replaces_the_general_settings_key_by_key(write, models):
    config = Config.load(
        write(
            "detect: {Gait: Off, motion: {hold_s: 9, sensitivity: 0}, gesture: }\n"
            "sources: [a, {address: b, detect: {gait: on, motion: {hold_s: 20}}}]"
        )
    )

    (gait_a, _, motion_a), (gait_b, _, motion_b) = (
        config.tune(models, it) for it in config.sources
    )

    assert (gait_a.enabled, gait_b.enabled) == (False, True)
    assert motion_b.card.thresholds == motion_a.card.thresholds | {"hold_s": 20}
    assert motion_a.card.thresholds["hold_s"] == 9


@pytest.mark.parametrize(
    ("detect", "message"),
    [
        ("{gestures: off}", ":1:10: detect.gestures: there is no such task"),
        ("{gait: of}", "detect.gait.enabled: it should be a valid boolean"),
        ("{gait: off, GAIT: on}", "gait is given twice"),
        ("{motion: {sensitivity: 70}}", "detect.motion.sensitivity: it should be less than or"),
        ("{motion: {hold: 5}}", "did you mean hold_s?"),
        ("{motion: {hold_s: nan}}", "detect.motion.hold_s"),
        ("{gesture: {hold_s: 5}}", "detect.gesture.hold_s: gesture has no hold time"),
        ("{gesture: {ignore: wink}}", "detect.gesture.ignore: csid-gestures has no label 'wink'"),
        ("{motion: {ignore: motion}}", "write `motion: off`"),
        ("{gait: {ignore: other}}", "other stands in for ignored labels"),
        ("off", "key: value"),
    ],
)
def test_a_mistake_is_refused_by_its_name(write, models, detect, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        Config.load(write(f"detect: {detect}")).tune(models, None)


def test_replay_and_eval_take_the_settings_of_a_source(tmp_path, write):
    (clip := tmp_path / "clips/walk/a.dat").parent.mkdir(parents=True)
    clip.write_bytes(two_walks())
    config = write("sources: [a, {name: hall, address: b, detect: {motion: off}}]")
    args = ["motion", f"{tmp_path}/clips", "--json", "--config", str(config), "--source", "hall"]

    plain, general = list(replay(clip)), replay(clip, config=config)
    hall = list(replay(clip, config=config, source="hall", name="hall"))
    scores = json.loads(CliRunner().invoke(evaluate, args, catch_exceptions=False).stdout)

    assert essence(general) == essence(plain) != essence(hall)
    assert essence(hall) == essence(it for it in plain if it.label != "motion")
    assert {it.source for it in hall} == {"hall"}
    assert scores["unwatched_s"]["turned off"] > 20
    with pytest.raises(UsageError, match="no source 'attic': choose from a, hall"):
        replay(clip, config=config, source="attic")
