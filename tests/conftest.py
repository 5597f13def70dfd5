import os

import pytest
from hypothesis import settings

from kinescore import Kinescore

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def model():
    return Kinescore(os.environ.get("KINESCORE_MODEL"), device="cpu")


@pytest.fixture(scope="session")
def walk(model):
    """A finished take of four seconds."""
    return model.generate("a person walks forward", duration=4, seed=1)
