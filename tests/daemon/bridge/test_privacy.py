import pytest

from csid.daemon.bridge.privacy import without_freezes
from csid.daemon.bus.event_builder import EventBuilder
from csid.daemon.bus.publisher import Run
from csid.models.detection import Detection


@pytest.mark.parametrize(("label", "is_kept"), [("fog", False), ("Freeze", False), ("fall", True)])
def test_the_freezes_of_a_users_own_model_are_hidden_too(label, is_kept):
    found = Detection("custom.start", label, 1, None, 2, 0.9, "own")
    (event,) = EventBuilder(Run(), "hall", "live", lambda _: None).build([found])

    assert without_freezes(event) == (event if is_kept else None)
