"""A crossover of your own, tried beside the built-in one."""

import numpy as np

import evograph as eg


def mate_prefix(
    first: eg.Ordering, second: eg.Ordering, *, rng: np.random.Generator
) -> tuple[eg.Ordering, eg.Ordering]:
    """Keep the start of each order, and take the rest in the partner's order."""
    cut, orders = rng.integers(len(first)), (list(first), list(second))
    for child, own, other in ((first, *orders), (second, *orders[::-1])):
        child.order[cut:] = [node for node in other if node not in own[:cut]]
    return first, second


table = eg.simulate_linear(eg.random_dag(25, degree=6), n=200)
toolbox = eg.dag_toolbox(table)
toolbox.register("mate", eg.OneOf(toolbox.mate, eg.repaired(mate_prefix)))
result = eg.Memetic().run(toolbox, stop=eg.Stop(generations=200))

print(f"Score: {result.score:.2f}")
print(result.operators.round(3).to_string(index=False))
