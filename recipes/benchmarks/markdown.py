"""Printing a benchmark's figures as Markdown tables."""

__all__ = ["head", "row"]


def row(*cells: object) -> None:
    """Print a row."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*cells: str) -> None:
    """Begin a table."""
    print()
    row(*cells)
    row(*["---"] * len(cells))
