import math

import pytest
import torch

from csid.models.gait.features import HISTORY_FRAMES, N_FEATURES
from csid.models.training.gait.encoder import Encoder
from csid.models.training.gait.fit import Samples, loss, search
from csid.models.training.gait.fusion import KEEP_ALL, attention, fuse
from csid.models.training.gait.networks import E3ST, PDRAN2


@pytest.fixture(scope="module")
def networks():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    return [E3ST(7, 0.2).eval(), PDRAN2(7, 0.2).eval()]


def test_networks_have_the_sizes_of_the_paper(networks):
    millions = [sum(p.numel() for p in network.parameters()) / 1e6 for network in networks]
    shapes = [network.features(torch.zeros(3, 200)).shape for network in networks]

    assert millions == pytest.approx([1.6, 1.2], abs=0.03)
    assert shapes == [(3, 192), (3, 1024)]


def test_fusion_drops_features_without_weight_and_learns_from_the_rest(networks):
    features = torch.randn(3000, 1216)
    features[:, 100:1200] *= 0.01
    allowed = torch.nn.functional.one_hot((features[:, 0] > 0).long(), 7).bool()
    samples = Samples(features, allowed.float(), allowed, torch.ones(3000))

    fusion = fuse(networks, samples, samples)

    assert [part.max() for part in attention(networks, features).split([192, 1024])] == [1, 1]
    assert fusion.kept.tolist() == [*range(100), *range(1200, 1216)]
    assert loss(
        fusion.classifier, samples._replace(inputs=features[:, fusion.kept])
    ) < 0.9 * math.log(7)
    few = Samples(*(field[:200] for field in samples))
    assert len(fuse(networks, few, few, KEEP_ALL).kept) == 1216


def test_encoder_gives_a_stream_in_pieces_what_it_gave_a_run_in_training():
    torch.manual_seed(0)
    encoder, rows = Encoder().eval(), torch.randn(HISTORY_FRAMES + 20, N_FEATURES)

    with torch.no_grad():
        _, memory = encoder.carry_on(rows[:100], torch.randn(1, 200, 62))
        summaries, _ = encoder.carry_on(rows[98:], memory)

        assert torch.allclose(summaries[-11:], encoder(rows[None])[0].T, atol=1e-5)


def test_search_leaves_the_defaults_for_better_settings():
    best = search(lambda settings: abs(settings.dropout - 0.33), n_trials=20, seed=0)

    assert best.dropout == pytest.approx(0.33, abs=0.04)
