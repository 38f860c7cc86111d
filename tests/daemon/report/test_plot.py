import numpy as np
import pytest
from echo_support import room, times, tone
from hypothesis import given
from hypothesis import strategies as st
from live_support import scene, stand_in_gait
from matplotlib.image import imread

from csid.daemon.report.columns import N_COLUMNS, Columns
from csid.daemon.report.plot import draw_recording, plot_recording
from csid.drivers.errors import UsageError
from csid.drivers.radios.intel5300.encoder import encode
from csid.drivers.radios.intel5300.records import to_bytes
from csid.models.store.folders import load_models
from support import run_csid, still_bytes


def test_the_panels_show_a_walk_at_the_same_time(tmp_path):
    path = tmp_path / "walk.dat"
    path.write_bytes(scene("still:4,fast_walk:4,still:6"))

    figure = draw_recording(str(path), load_models([stand_in_gait(tmp_path / "model")]))

    _, doppler, motion, timing, events = figure.axes
    time_s, motion_db = motion.lines[0].get_xydata().T
    walking, resting = (time_s > 5) & (time_s < 7), (time_s > 1) & (time_s < 3)
    assert motion_db[walking].min() > motion_db[resting].max() + 5
    loudest_db = doppler.images[0].get_array().max(axis=0)
    assert loudest_db[walking].min() > loudest_db[resting].max()
    assert np.nanmedian(timing.lines[0].get_ydata()) == pytest.approx(10, abs=2)
    rows = [label.get_text() for label in events.get_yticklabels()]
    (freeze,) = events.collections[rows.index("Freeze")].get_paths()
    assert freeze.get_extents().x0 == pytest.approx(4, abs=1)


@pytest.mark.parametrize("seconds", [0.01, 0.3, 5])
def test_inspect_draws_any_length_under_any_name(tmp_path, seconds):
    path = tmp_path / r"$\bad{$ <b>.dat"
    path.write_bytes(still_bytes(seconds))

    if seconds > 1:
        assert not run_csid("inspect", path, "--plot", tmp_path / "plot.png").returncode
    else:
        plot_recording(str(path), tmp_path / "plot.png", [])

    assert imread(tmp_path / "plot.png").shape[1] > N_COLUMNS


def test_a_name_that_is_no_picture_is_refused_before_the_work(tmp_path):
    with pytest.raises(UsageError, match=r"\.png"):
        plot_recording("never read", tmp_path / "walk.dat", [])


@given(st.lists(st.floats(0, 1e5), min_size=1, max_size=30, unique=True), st.integers(1, 30))
def test_columns_keep_every_peak_in_its_place_however_long_the_series(times_s, block):
    time_s, columns = np.sort(times_s), Columns(1, 0.125)
    values = np.cos(time_s)[:, None]

    for start in range(0, len(time_s), block):
        columns.add(time_s[start : start + block], values[start : start + block])

    expected = np.full((N_COLUMNS, 1), np.nan)
    np.fmax.at(expected, (time_s // columns.width_s).astype(int), values)
    np.testing.assert_array_equal(columns.highest, expected)


def test_the_spectrogram_shows_a_lengthening_path_below_zero_at_its_true_shift(tmp_path):
    time_s = times(4, 200)
    csi = 25 * room(time_s, tone(time_s, -40)).csi
    (path := tmp_path / "away.dat").write_bytes(to_bytes(encode(csi, np.round(time_s * 1e6))))

    (image,) = draw_recording(str(path), []).axes[1].images

    *_, low_hz, high_hz = image.get_extent()
    levels_db = image.get_array().mean(axis=1)
    assert low_hz + (levels_db.argmax() + 0.5) / len(levels_db) * (high_hz - low_hz) == -40
