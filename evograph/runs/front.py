"""The individuals that no other beats in every one of several objectives."""

from collections.abc import Iterable

import numpy as np

from evograph.genomes.genome import Genome

__all__ = ["Front"]


class Front:
    """A Pareto front, which keeps the first individual that it meets at each point."""

    def __init__(self, members: Iterable[Genome] = ()) -> None:
        self.members = list(members)
        self._merits = np.array([member.fitness.wvalues for member in self.members])

    def would_take(self, merit: tuple[float, ...]) -> bool:
        """Tell whether these weighted values, higher being better, beat each member's somewhere."""
        if not np.isfinite(merit).all():
            return False
        # Equivalent graphs differ by rounding.
        least = np.subtract(merit, 1e-10 * np.abs(merit))
        return not self.members or not (self._merits >= least).all(axis=1).any()

    def take(self, individual: Genome) -> None:
        """Add an individual that `would_take` accepts, in place of those that it beats."""
        merit = individual.fitness.wvalues
        merits = self._merits.reshape(-1, len(merit))
        stays = (merits - 1e-10 * np.abs(merits) > merit).any(axis=1)
        self.members = [
            *(m for m, kept in zip(self.members, stays, strict=True) if kept),
            individual,
        ]
        self._merits = np.vstack([merits[stays], merit])
