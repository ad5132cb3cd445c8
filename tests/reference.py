"""Access to the reference answers, which are kept beside the repository and may be absent."""

import json
from pathlib import Path

import pytest

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"

needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason="../shared is absent")


def reference_cases(file, *keys):
    """The list under ``keys`` in a JSON file, or one skipped case without the file."""
    if not REFERENCE.is_dir():
        return [pytest.param(None, marks=needs_reference)]
    cases = json.loads((REFERENCE / file).read_text(encoding="utf-8"))
    for key in keys:
        cases = cases[key]
    return cases
