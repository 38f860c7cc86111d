import os

import pytest
from hypothesis import settings

from csid.models.store.folders import load_models
from support import DATA, require

os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side, and torch's threads would spin
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public recordings."""
    require(DATA.is_dir(), "needs the public recordings: set CSID_DATA to their folder")
    return DATA


@pytest.fixture(scope="session")
def models():
    """The bundled models."""
    return load_models()
