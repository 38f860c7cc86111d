import numpy as np
import pytest

from csid.drivers.simulator.recording import Link, simulate
from csid.models.frontend.v1 import frames_of
from csid.models.gait.features import (
    HISTORY_FRAMES,
    N_COLUMNS,
    N_ROWS,
    ROWS,
    FeatureRows,
    feature_maps,
    first_history,
)
from support import packets_in


def frames_in(script, rate_hz=100):
    (frames,) = frames_of([packets_in(simulate(script, Link(rate_hz), seed=1)[0])])
    return frames


def test_picture_has_200_values_and_ends_with_the_present():
    rows = np.arange(100 * N_ROWS, dtype=np.float32).reshape(100, N_ROWS)

    (feature_map,) = feature_maps(first_history(rows), rows, np.arange(50) == 49)

    columns = feature_map.reshape(N_COLUMNS, N_ROWS)
    assert feature_map.shape == (200,)
    assert np.array_equal(columns[-1], rows[-1])
    assert columns[0] == pytest.approx(rows[-HISTORY_FRAMES:][:8].mean(axis=0))


def test_rows_do_not_depend_on_the_blocks():
    frames, maker = frames_in("still:1,slow_walk:5"), FeatureRows()

    in_pairs = [maker.push(frames[at : at + 2]) for at in range(0, len(frames), 2)]

    assert np.array_equal(np.vstack(in_pairs), FeatureRows().push(frames))


def test_walking_is_deeper_than_rest_and_a_turn_is_slower_than_a_run():
    def row(script, name):
        return FeatureRows().push(frames_in(script)).mean(axis=0)[ROWS.index(name)]

    assert row("slow_walk:8", "depth") > row("still:8", "depth") + 10
    assert row("turn:8", "share_2_hz") > row("fast_walk:8", "share_2_hz")


def test_walk_gives_much_the_same_rows_at_any_rate():
    slow, fast = (
        FeatureRows().push(frames_in("slow_walk:20", hz)).mean(axis=0) for hz in (20, 1000)
    )

    assert slow == pytest.approx(fast, abs=3)
