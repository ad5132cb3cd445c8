import pytest

import evograph as eg


def run_on(size, degree, rows, generations, **settings):
    frame = eg.simulate_linear(eg.random_dag(size, degree, seed=0), rows, seed=0)
    toolbox = eg.dag_toolbox(frame, family="gaussian", score="bic")
    return eg.Run(eg.Memetic(**settings), toolbox, stop=eg.Stop(generations=generations))


def calls(run, slot):
    return sum(tally.calls for tally in run.variation.tallies if tally.slot == slot)


@pytest.mark.parametrize("population", [1, 2, 3])
def test_the_champion_is_the_best_and_the_population_fills_its_bound(population):
    sizes = set()
    for run in run_on(16, 8, 40, 50, population=population):
        assert run.population[0].fitness.values[0] == pytest.approx(run.best_score)
        sizes.add(len(run.population))
    assert max(sizes) == population


def test_without_immigration_and_crossover_it_is_iterated_mutation():
    *_, run = run_on(10, 3, 100, 20, crossover=0, immigration=0)
    assert (len(run.population), calls(run, "mate"), calls(run, "mutate")) == (1, 0, 20)


def test_generations_grow_only_while_lineages_miss_the_champion():
    *_, easy = run_on(8, 2, 1000, 40)
    *_, rugged = run_on(26, 14, 40, 45)
    assert calls(easy, "improve") <= 45
    assert calls(rugged, "mutate") > 45
