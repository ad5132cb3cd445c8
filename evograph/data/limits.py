"""The largest tables that are accepted."""

from evograph.foundation.errors import EvographError

__all__ = ["MOST_CELLS", "MOST_COLUMNS", "MOST_OBSERVATIONS", "check_size"]

MOST_COLUMNS = 10_000
MOST_CELLS = 500_000_000
MOST_OBSERVATIONS = 10**12


def check_size(n_rows: int, n_columns: int) -> None:
    """Refuse a table that is past the limits."""
    if n_columns > MOST_COLUMNS:
        raise EvographError(
            f"The table has {n_columns:,} columns, and the limit is {MOST_COLUMNS:,}. Choose some "
            "with columns=[...], or transpose the table if its rows are the variables."
        )
    if n_rows * n_columns > MOST_CELLS:
        raise EvographError(
            f"The table has {n_rows:,} rows of {n_columns:,} columns, and the limit is "
            f"{MOST_CELLS:,} cells. Take a sample of the rows, or choose some with columns=[...]."
        )
