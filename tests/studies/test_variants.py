from functools import partial

import pytest

import evograph as eg
from evograph.genomes.ordering_operators import mate_order, mutate_flip, mutate_insert, mutate_swap
from evograph.runs.definition import search_record
from evograph.studies.variants import Variant, as_variant, grid, leave_one_out
from tests.search_cases import outcome, table, toolbox_of

STOP = eg.Stop(generations=8)


@pytest.fixture(scope="module")
def problem():
    return eg.dag_problem(table())


def calls(variant, problem):
    algorithm, toolbox = variant.build(problem)
    return {tally.operator: tally.calls for tally in algorithm.run(toolbox, stop=STOP).tallies}


@pytest.mark.parametrize("name", ["memetic", "elitist", "random", "greedy"])
def test_a_named_variant_is_the_search_of_learn_dag(name, problem):
    algorithm, toolbox = as_variant(name).build(problem)
    expected = eg.learn_dag(table(), algorithm=name, stop=STOP)
    assert outcome(algorithm.run(toolbox, stop=STOP)) == outcome(expected)


def test_a_toolbox_is_carried_to_another_problem_and_left_as_it_was(problem):
    toolbox = toolbox_of("ordering", data=eg.example())
    toolbox.register("mutate", mutate_swap)
    before = dict(vars(toolbox))
    variant = Variant("elitist", toolbox=toolbox, mate=mate_order)
    assert variant.build(problem)[1].individual().space is problem.space
    assert list(calls(variant, problem)) == ["mate_order", "mutate_swap"]
    assert vars(toolbox) == before


def test_each_operator_is_left_out_in_turn(problem):
    mutate = eg.OneOf(mutate_flip, eg.OneOf(mutate_swap, partial(mutate_swap, swaps=3)))
    full = Variant(eg.Elitist(6, mutation=1), genome="ordering", mate=mate_order, mutate=mutate)
    variants = leave_one_out(problem, full)
    operators = ["mate_order", "mutate_flip", "mutate_swap", "mutate_swap(swaps=3)"]
    assert list(variants) == ["full", *(f"without {name}" for name in operators)]
    assert list(calls(variants["without mate_order"], problem)) == ["unchanged", *operators[1:]]
    for name in operators[1:3]:
        counts = calls(variants[f"without {name}"], problem)
        assert len(counts) == 3
        assert sum(counts.values()) - counts["mate_order"] == 6 * 8
    assert "mutate_flip" not in calls(variants["without mutate_flip"], problem)


@pytest.mark.parametrize("algorithm", ["memetic", "elitist"])
@pytest.mark.parametrize("pose", [eg.dag_problem, eg.undirected_problem])
def test_switching_improve_changes_that_slot_alone_and_leaves_a_working_search(algorithm, pose):
    problem = pose(eg.example())
    variants = grid(algorithm, improve=[True, False])
    on, off = (search_record(*variant.build(problem)) for variant in variants.values())
    differing = [k for k in on if on[k]["value"] != off.get(k, {}).get("value")]
    assert differing == ["improve"]
    runs = eg.run_study(variants, problem, budget=eg.Stop(evaluations=1000), seeds=1).runs
    assert (runs["edges"] >= 7).all()


def test_improve_can_be_left_out_or_replaced(problem):
    *_, without_improve = leave_one_out(problem).values()
    for variant in (without_improve, Variant(toolbox=eg.toolbox_for, improve=False)):
        assert calls(variant, problem) == calls(Variant(improve=False), problem)
    assert not hasattr(Variant(genome="edge-states", improve=False).build(problem)[1], "improve")
    assert calls(Variant(improve=mutate_insert), problem)["mutate_insert"] >= 9


def test_a_grid_crosses_settings_and_operators(problem):
    common = Variant(eg.Elitist(mutation=1), genome="ordering")
    variants = grid(common, population=[2, 4], mutate={"s": mutate_swap, "f": mutate_flip})
    assert list(variants)[:3] == [
        "population=2, mutate=s",
        "population=2, mutate=f",
        "population=4, mutate=s",
    ]
    assert calls(variants["population=2, mutate=f"], problem)["mutate_flip"] == 2 * 8
    assert calls(variants["population=4, mutate=s"], problem)["mutate_swap"] == 4 * 8
    assert list(grid(mate=[mate_order])) == ["mate=mate_order"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Variant("memtic"), "Unknown algorithm 'memtic'"),
        (lambda: Variant(without="improve_by_reinsert"), "Did you mean 'improve_by_reinsertion'"),
        (lambda: grid(populaton=[1])["populaton=1"], "setting of Memetic 'populaton'"),
        (lambda: grid(population=3), "list of values"),
        (lambda: grid(mutate=[mutate_swap, partial(mutate_swap, swaps=2)]), "one name"),
        (lambda: Variant(mate=False), "must be an operator"),
        (lambda: Variant(toolbox=toolbox_of("triangle")), "both DAGs and undirected"),
        (lambda: Variant(toolbox=eg.toolbox_for, genome="ordering"), "its own genome"),
        (lambda: as_variant(eg.Memetic), "Expected an eg.Variant"),
    ],
)
def test_mistakes_are_named(make, message, problem):
    with pytest.raises(eg.EvographError, match=message):
        make().build(problem)
