import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from csid.drivers.errors import CsidError
from csid.drivers.simulator.body import FORWARD, LEFT_ANKLE, MOTION_RATE_HZ, RIGHT_ANKLE
from csid.drivers.simulator.worn import follow

TIME_S = np.arange(3000) / 100
HEADER = "time_s," + ",".join(f"shank_{kind}_{axis}" for kind in ("acc", "gyr") for axis in "xyz")


def sensor_file(path, *, freeze=(10, 20), strap=(0, 0, 0), yaw_rate=0.0):
    """A shank that strides for 10 s, trembles at 6 Hz for 10 s, and rests."""
    strides, trembles = TIME_S < 10, (TIME_S >= 10) & (TIME_S < 20)
    gyroscope, acceleration = np.zeros((2, len(TIME_S), 3))
    gyroscope[:, 1] = strides * (3 * np.cos(2 * np.pi * TIME_S) + np.cos(4 * np.pi * TIME_S))
    gyroscope[:, 2] = yaw_rate
    acceleration[:, 0] = trembles * 0.01 * (2 * np.pi * 6) ** 2 * np.sin(2 * np.pi * 6 * TIME_S)
    acceleration[:, 2] = 9.81
    turn = Rotation.from_rotvec(strap).apply
    marks = (freeze[0] <= TIME_S) & (freeze[1] > TIME_S)
    table = np.c_[TIME_S, turn(acceleration), turn(gyroscope), marks]
    np.savetxt(path, table, "%.4f", ",", header=HEADER + ",freeze", comments="")
    return path


def followed(path):
    return follow(path, np.random.default_rng(0))


def during(track, start_s, end_s):
    return track[start_s * MOTION_RATE_HZ : end_s * MOTION_RATE_HZ]


def test_freeze_column_changes_the_labels_and_nothing_else(tmp_path):
    one = followed(sensor_file(tmp_path / "a.csv", freeze=(10, 20)))
    other = followed(sensor_file(tmp_path / "b.csv", freeze=(2, 5)))

    for track in ("joints", "speed", "turn_rate"):
        assert np.array_equal(getattr(one, track), getattr(other, track))
    for motion, times_s in ((one, (10, 20)), (other, (2, 5))):
        (freeze,) = [span for span in motion.spans if span.label == "fog"]
        assert freeze[1:] == pytest.approx(times_s, abs=0.02)


@pytest.mark.parametrize("strap", [(0, 0, 0), (0.4, 1.5, -2)])
def test_body_walks_trembles_and_rests_with_the_shank_however_it_is_strapped(tmp_path, strap):
    motion = followed(sensor_file(tmp_path / "a.csv", strap=strap))

    left, right = motion.joints[:, (LEFT_ANKLE, RIGHT_ANKLE), FORWARD].T
    assert 0.7 < during(motion.speed, 2, 8).mean() < 1.3
    assert during(motion.speed, 13, 29).max() == 0
    assert during(left, 15, 19).std() == pytest.approx(0.01 / np.sqrt(2), rel=0.15)
    assert right == pytest.approx(-left)
    assert [motion.spans[0].label, motion.spans[-1].label] == ["slow_walk", "still"]


def test_body_turns_as_the_shank_does(tmp_path):
    motion = followed(sensor_file(tmp_path / "a.csv", yaw_rate=1.0, strap=(1, 0, 0)))

    assert motion.turn_rate == pytest.approx(1.0, abs=0.01)


@pytest.mark.parametrize("separator", ",;\t")
def test_file_saved_by_a_spreadsheet_gives_the_same_motion(tmp_path, separator):
    clean = sensor_file(tmp_path / "a.csv")
    saved = tmp_path / "b.csv"
    text = clean.read_text().upper().replace("\n", ",note,\n") + ",,,,,,,\n\n"
    saved.write_text(text.replace(",", separator), "utf-8-sig", newline="\r\n")

    assert np.array_equal(followed(saved).joints, followed(clean).joints)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _: "", "time_s column"),
        (lambda text: text.replace("shank", "wrist"), "no shank sensor"),
        (lambda text: text.replace("shank_acc_z", "other"), "three shank_acc_ columns"),
        (lambda text: text.replace(",9.8100", ",1.0000"), r"m/s\^2"),
        (lambda text: text.replace(",9.8100", ",nan", 1), "finite"),
        (lambda text: text.replace(",9.8100", ",high", 1), "no table of numbers"),
        (lambda text: text.splitlines()[0], "numbers follow"),
        (lambda text: text.replace("\n0.5000", "\n#N/A"), "no table of numbers"),
        (lambda text: "\n".join(text.splitlines()[:50]), "ends at time_s 0.48"),
        (lambda text: "\n".join(text.splitlines()[::10]), "too slow"),
    ],
)
def test_unusable_file_is_refused_with_its_cause(tmp_path, spoil, cause):
    path = sensor_file(tmp_path / "a.csv")
    path.write_text(spoil(path.read_text()))

    with pytest.raises(CsidError, match=cause):
        followed(path)


@pytest.mark.parametrize("name", ["daphnet_p02_1a", "daphnet_p03_3a", "oday_p06_40", "souza_p14_1"])
def test_each_study_gives_a_body_of_human_speed(data, name):
    motion = followed(data / "fog-motion" / f"{name}.csv.xz")

    assert motion.speed.max() < 1.8
    assert 0.5 < np.abs(np.diff(motion.joints, axis=0)).max() * MOTION_RATE_HZ < 8
