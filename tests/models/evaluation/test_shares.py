import pytest

from csid.models.evaluation.shares import MeanShare, Share


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (Share(18, 18), "100.0% (18 of 18; 82-100%)"),
        (Share(81, 263), "30.8% (81 of 263; 26-37%)"),
        (Share(0, 20), "0.0% (0 of 20; 0-16%)"),
    ],
)
def test_a_share_is_shown_with_its_counts_and_wilsons_interval(share, text):
    assert str(share) == text


def test_a_mean_over_people_has_students_interval_and_one_person_has_none():
    assert MeanShare([0.5, 0.6, 0.7]).interval == pytest.approx((0.3516, 0.8484), abs=1e-4)
    assert str(MeanShare([0.5, 0.6, 0.7])) == "60.0% (mean of 3 people; 35-85%)"
    assert str(MeanShare([0.5])) == "50.0% (1 person)"
