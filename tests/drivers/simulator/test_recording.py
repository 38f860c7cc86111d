import numpy as np
import pytest

from csid.drivers.errors import CsidError
from csid.drivers.simulator.background import Background
from csid.drivers.simulator.recording import Link, simulate
from csid.drivers.stream import PacketStream
from support import packets_in, records_in, still_bytes


def packets_of(script, seed=0, **link):
    stream, (dat, _) = PacketStream(), simulate(script, Link(**link), seed)
    packets = stream.feed(dat)
    assert stream.counts.skipped_bytes == 0
    return packets


def unrest(packets, start_s, end_s):
    """How much the shape of the amplitudes varies."""
    size = np.abs(packets.csi)[(start_s < packets.time_s) & (packets.time_s < end_s)]
    return (size / size.mean(axis=(1, 2, 3), keepdims=True)).std(axis=0).mean()


@pytest.mark.parametrize(("rate_hz", "n_rx", "n_tx"), [(20, 3, 1), (100, 1, 1), (1000, 2, 3)])
def test_recording_has_the_rate_and_antennas_asked_for(rate_hz, n_rx, n_tx):
    packets = packets_of("still:3", rate_hz=rate_hz, n_rx=n_rx, n_tx=n_tx)

    assert len(packets) == pytest.approx(3 * rate_hz, rel=0.12)
    assert packets.time_s[-1] == pytest.approx(3, abs=0.15)
    assert {len(layout.antennas) for layout in packets.layout} == {n_rx}
    assert {layout.n_streams for layout in packets.layout} == {n_tx}


def test_seed_decides_every_byte():
    assert simulate("clap", seed=1) == simulate("clap", seed=1) != simulate("clap", seed=2)


@pytest.mark.parametrize(("band", "has_quarter_turns"), [("2.4", True), ("5", False)])
def test_phase_is_random_and_antennas_turn_by_quarters_at_2_4_ghz(band, has_quarter_turns):
    csi = packets_of("still:5", band=band).csi[..., 0]

    def steadiness(values):
        return np.abs(np.mean(values / np.abs(values)))

    between_antennas = (csi[:, :, 0] * csi[:, :, 1].conj()) @ (csi[0, :, 0].conj() * csi[0, :, 1])
    assert steadiness(csi[:, :, 0].sum(axis=1) + 0.1) < 0.2
    assert steadiness(between_antennas**4) > 0.9
    assert (steadiness(between_antennas) < 0.2) == has_quarter_turns


def test_cards_step_their_gain_reorder_antennas_and_lose_packets():
    recordings = [simulate("slow_walk:4", seed=seed)[0] for seed in range(6)]

    assert all(len(set(records_in(data)["agc_db"])) > 1 for data in recordings)
    assert any(len(set(records_in(data)["antenna_sel"])) > 1 for data in recordings)
    assert any(np.diff(packets_in(data).time_s).max() > 0.019 for data in recordings)


def test_body_over_a_background_keeps_its_rate_and_antennas_and_outlasts_it():
    background = Background(packets_in(still_bytes(3, 50, n_tx=2)))

    packets = packets_of("still:4,slow_walk:6", background=background)

    assert np.diff(packets.time_s) == pytest.approx(0.02)
    assert packets.time_s[-1] == pytest.approx(10, abs=0.03)
    assert {layout.n_streams for layout in packets.layout} == {2}
    assert unrest(packets, 5, 10) > 3 * unrest(packets, 0, 3)


def test_too_short_a_background_is_refused():
    with pytest.raises(CsidError, match="too short"):
        Background(packets_in(still_bytes(1)))
