"""How each operator of a search has done."""

from dataclasses import dataclass

__all__ = ["Tally"]


@dataclass
class Tally:
    """One operator's record: how often it ran, for how long, and with what success."""

    slot: str
    operator: str
    calls: int = 0
    seconds: float = 0.0
    offspring: int = 0
    """Offspring that it had a part in and that were evaluated."""
    improved: int = 0
    """Those of them that scored better than their best parent."""
