import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from csid.drivers.simulator import script
from csid.drivers.simulator.recording import Link, simulate_packets
from csid.models.frontend.stream import frames_of
from csid.models.training.gait.simulated import leaving


def motion_of(scene, seed=0):
    return script.perform(script.parse_script(scene), np.random.default_rng(seed))


@given(st.integers(0, 2**32))
def test_nobody_freezes_round_a_door_where_it_would_not_show(seed):
    motion = motion_of("fast_walk:12,fog:3,fast_walk:16,fog:3,fast_walk:14")

    left = leaving(motion, np.random.default_rng(seed))

    assert {span.label for span in left.spans} == {"fast_walk"}
    assert left.wall_loss_db[0] == 0
    assert left.wall_loss_db[-1] > 10


def test_only_a_walk_leads_out_and_its_echoes_fade():
    rng = np.random.default_rng(0)

    (frames,) = frames_of(simulate_packets(leaving(motion_of("fast_walk:30"), rng), Link(), 0))

    assert frames.moving[8]
    assert not frames.moving[-1]
    assert leaving(motion_of("still:20"), rng) is None
