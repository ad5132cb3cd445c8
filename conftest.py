"""Settings shared by the tests and the examples in docstrings."""

import signal
from typing import Any

import pytest
from hypothesis import settings

import evograph

# A suite started in the background inherits an ignored Ctrl-C, which some tests send themselves.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _import_evograph_for_examples(doctest_namespace: dict[str, Any]) -> None:
    doctest_namespace["eg"] = evograph
