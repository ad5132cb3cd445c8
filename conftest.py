"""Settings shared by the tests and the examples in docstrings."""

from typing import Any

import pytest
from hypothesis import settings

import evograph

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _import_evograph_for_examples(doctest_namespace: dict[str, Any]) -> None:
    doctest_namespace["eg"] = evograph
