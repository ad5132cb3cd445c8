"""Small files as other programs write them, each of a kind that is easy to misread."""

from pathlib import Path

CASES = Path(__file__).parent
