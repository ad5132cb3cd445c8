"""Deterministic crowding: a child competes only with the parent that it is nearer to."""

from dataclasses import dataclass

import evograph as eg


def distance(first: eg.Genome, second: eg.Genome) -> int:
    """Count the arrows that only one of two DAGs has."""
    return int(eg.adjacency_from_masks(first.masks() ^ second.masks()).sum())


@dataclass(frozen=True)
class Crowding(eg.Algorithm):
    """Pairs mate at random, so each niche evolves without taking over the others."""

    population: int = 20

    def initialise(self, run: eg.Run) -> list[eg.Genome]:
        """Start from the toolbox's individuals."""
        return [run.evaluate(individual) for individual in run.newcomers(self.population)]

    def advance(self, run: eg.Run) -> list[eg.Genome]:
        """Let each child replace its own parent, unless it is worse."""
        members = [run.population[place] for place in run.rng.permutation(len(run.population))]
        for place in range(0, len(members) - 1, 2):
            parents = members[place : place + 2]
            children = run.mate(*map(run.toolbox.clone, parents))
            children = [run.evaluate(run.mutate(child)) for child in children]
            rivals = min(
                children,
                children[::-1],
                key=lambda two: sum(map(distance, parents, two, strict=True)),
            )
            members[place : place + 2] = [
                max(child, parent, key=lambda each: each.fitness)
                for child, parent in zip(rivals, parents, strict=True)
            ]
        return members


table = eg.simulate_linear(eg.random_dag(15, degree=4), n=200)
variants = {"elitist": eg.Elitist(population=20, mutation=0.3), "crowding": Crowding()}
study = eg.run_study(variants, table, budget=eg.Stop(evaluations=1500), seeds=3)
final = study.logs.groupby(["variant", "seed"])["diversity"].last().groupby("variant").median()

print(study, final, sep="\n")
study.plot("diversity").savefig("diversity.png")
