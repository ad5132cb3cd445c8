"""Whatever the family, genome and algorithm, no graph that a search scores breaks the knowledge."""

import itertools
from functools import cache
from unittest import mock

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import evograph as eg
from evograph.graphs.knowledge import Knowledge
from evograph.models.simulation.dags import simulate_mixed
from evograph.scores.score import Score

NAMES = [f"x{number}" for number in range(1, 7)]
ALGORITHMS = ["memetic", "elitist", "frontier", "annealing", "random", "greedy", "exact"]


class Greedy:
    """A score that wants every edge, so presses against every constraint."""

    def local_score(self, node, parents):
        return -len(parents)


# The number of discrete columns, and the options.
SCORES = {
    "gaussian": (0, {}),
    "bge": (0, {"score": "bge"}),
    "additive": (0, {"family": "additive"}),
    "discrete": (6, {"score": "aic"}),
    "bdeu": (6, {"score": "bdeu"}),
    "mixed": (3, {}),
    "conditional-gaussian": (3, {"family": "conditional-gaussian"}),
    "custom": (0, {"score": Greedy()}),
}

# Two algorithms vary the penalty, which three of the scores do not have.
SEARCHES = sorted(
    set(itertools.product(SCORES, ALGORITHMS))
    - set(itertools.product(["bge", "bdeu", "custom"], ["frontier", "annealing"]))
)


@cache
def table(n_discrete):
    """A table whose cells are all large, so that required edges never force an exact fit."""
    options = {"discrete": NAMES[:n_discrete], "levels": 2, "mechanism": "threshold"}
    frame = simulate_mixed(eg.random_dag(6, 3), 640, **options)
    return eg.Dataset(frame)


@st.composite
def knowledge_of_a_dag(draw, n_first=0):
    """Constraints that a hidden DAG keeps, in whose order the first names come first."""
    order = draw(st.permutations(NAMES[:n_first])) + draw(st.permutations(NAMES[n_first:]))
    rank = dict(zip(order, sorted(draw(st.integers(0, 2)) for _ in order), strict=True))
    tiers = [[n for n in order if rank[n] == tier and draw(st.booleans())] for tier in range(3)]
    closed = draw(st.sets(st.integers(0, 2)))
    lists = {"required": [], "required_adjacencies": [], "forbidden": []}
    lists |= {"forbidden_adjacencies": [], "free": []}
    for a, b in itertools.combinations(order, 2):
        is_closed = any({a, b} <= set(tiers[tier]) for tier in closed)
        kind = draw(st.sampled_from(["free"] * 4 + list(lists)[2 * is_closed :]))
        is_turned = kind != "required" and draw(st.booleans())
        lists[kind].append((b, a) if is_turned else (a, b))
    del lists["free"]
    children = [max(pair, key=order.index) for kind in list(lists)[:2] for pair in lists[kind]]
    needed = max(map(children.count, NAMES))
    limit = draw(st.sampled_from([needed, needed + 1, None]))
    return Knowledge(**lists, tiers=tiers, forbid_within=closed, max_parents=limit)


def check(dag, knowledge):
    arcs, joined = set(dag.directed), dag.adjacencies()
    assert set(knowledge.required) <= arcs
    assert not set(knowledge.forbidden) & arcs
    assert set(map(frozenset, knowledge.required_adjacencies)) <= joined
    assert not set(map(frozenset, knowledge.forbidden_adjacencies)) & joined
    tier_of = {name: rank for rank, tier in enumerate(knowledge.tiers) for name in tier}
    for a, b in arcs:
        if a in tier_of and b in tier_of:
            assert tier_of[a] + (tier_of[a] in knowledge.forbid_within) <= tier_of[b]
    if knowledge.max_parents is not None:
        assert max(map(len, dag.parents().values())) <= knowledge.max_parents


@pytest.mark.parametrize("genome", ["ordering", "edge-states"])
@pytest.mark.parametrize(("name", "algorithm"), SEARCHES)
@settings(max_examples=3, phases=[Phase.generate])
@given(data=st.data())
def test_every_scored_dag_keeps_the_knowledge(name, algorithm, genome, data):
    n_discrete, options = SCORES[name]
    knowledge = data.draw(knowledge_of_a_dag(n_discrete * (name == "conditional-gaussian")))
    scored, evaluate = {}, Score.evaluate

    def spy(score, masks):
        scored[masks.tobytes()] = masks.copy()
        return evaluate(score, masks)

    with mock.patch.object(Score, "evaluate", spy):
        result = eg.learn_dag(
            table(n_discrete),
            algorithm=algorithm,
            genome=genome,
            knowledge=knowledge,
            stop=eg.Stop(generations=12, evaluations=3000 if algorithm == "memetic" else 120),
            seed=data.draw(st.integers(0, 1000)),
            **options,
        )
    assert scored
    for masks in scored.values():
        check(result.problem.space.decode(masks), knowledge)
    check(result.dag, knowledge)
    assert set(knowledge.required) <= set(result.graph.directed)


@pytest.mark.parametrize("name", ["gaussian", "discrete", "mixed", "conditional-gaussian"])
@settings(max_examples=10, phases=[Phase.generate])
@given(data=st.data())
def test_the_default_search_finds_the_best_dag_that_the_knowledge_allows(name, data):
    n_discrete, options = SCORES[name]
    knowledge = data.draw(knowledge_of_a_dag(n_discrete * (name == "conditional-gaussian")))
    best = eg.learn_dag(table(n_discrete), algorithm="exact", knowledge=knowledge, **options)
    found = eg.learn_dag(table(n_discrete), knowledge=knowledge, **options)
    check(best.dag, knowledge)
    assert found.score == pytest.approx(best.score, abs=1e-3)


def test_a_required_edge_that_the_family_cannot_hold_is_refused():
    with pytest.raises(eg.EvographError, match="family"):
        eg.learn_dag(
            table(3), family="conditional-gaussian", knowledge=Knowledge(required=[("x6", "x1")])
        )
