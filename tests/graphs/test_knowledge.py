import json
from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evograph as eg
from evograph.graphs.knowledge import Knowledge
from evograph.graphs.space import Space
from tests.reference import REFERENCE, needs_reference

NAMES = "abc"
PAIRS = st.lists(st.permutations(NAMES).map(lambda names: tuple(names[:2])), max_size=2)


def all_dags():
    for choice in product(*([(a, b), (b, a), None] for a, b in combinations(NAMES, 2))):
        arcs = {arc for arc in choice if arc}
        if nx.is_directed_acyclic_graph(nx.DiGraph(arcs)):
            yield arcs


@settings(max_examples=300)
@given(PAIRS, PAIRS, PAIRS, PAIRS, st.lists(st.integers(0, 3), min_size=3, max_size=3), st.data())
def test_the_space_holds_exactly_the_dags_that_keep_the_knowledge(
    required, forbidden, joined, apart, ranks, data
):
    tier = {name: rank for name, rank in zip(NAMES, ranks, strict=True) if rank < 2}
    closed, limit = data.draw(st.sets(st.integers(0, 1))), data.draw(st.integers(1, 2))
    roots, sinks = (data.draw(st.sets(st.sampled_from(NAMES), max_size=1)) for _ in "rs")
    sinks -= roots

    def keeps(arcs):
        pairs = set(map(frozenset, arcs))
        tiered = [(tier[a], tier[b]) for a, b in arcs if a in tier and b in tier]
        return (
            set(required) <= arcs
            and arcs.isdisjoint(forbidden)
            and not any(a in sinks or b in roots for a, b in arcs)
            and set(map(frozenset, joined)) <= pairs
            and pairs.isdisjoint(map(frozenset, apart))
            and all(a < b or (a == b and a not in closed) for a, b in tiered)
            and all(sum(b == name for _, b in arcs) <= limit for name in NAMES)
        )

    expected = [arcs for arcs in all_dags() if keeps(arcs)]
    try:
        space = Knowledge(
            roots=roots,
            sinks=sinks,
            required=required,
            forbidden=forbidden,
            required_adjacencies=joined,
            forbidden_adjacencies=apart,
            tiers=[[name for name in tier if tier[name] == rank] for rank in range(2)],
            forbid_within=closed,
            max_parents=limit,
        ).constrain(Space.unconstrained(NAMES, directed=True))
    except eg.EvographError:
        found = None
    else:
        found = [a for a in all_dags() if not space.violation(space.encode(eg.Graph(NAMES, a)))]
    assert found == (expected or None)


@pytest.mark.parametrize(
    ("arguments", "directed", "message"),
    [
        ({"required": [("age", "incom")]}, True, "Did you mean 'income'"),
        ({"required": [("age", "sex"), ("sex", "age")]}, True, "cycle: .*age -> sex"),
        ({"required": [("age", "sex")], "forbidden": [("age", "sex")]}, True, "is forbidden"),
        ({"required": [("age", "sex")], "tiers": [["sex"], ["age"]]}, True, "later tier"),
        ({"required": [("age", "sex")], "max_parents": 0}, True, "'sex' has the required"),
        ({"required": [("age", "id")]}, True, "'id' is set aside"),
        ({"required": ("age", "sex")}, True, "must be a list"),
        ({"tiers": ["age", "sex"]}, True, "Each tier must be a list"),
        ({"tiers": [["age"], ["age"]]}, True, "More than one tier holds 'age'"),
        ({"tiers": [["age"]], "forbid_within": [1]}, True, "positions"),
        ({"tiers": [["age"], ["sex"]]}, False, "no meaning for tiers"),
        ({"tiers": [["age"]]}, True, r"single tier.*tiers=\[\['age'\], '\*'\]"),
        ({"roots": ["aeg"]}, True, "Did you mean 'age'"),
        ({"roots": "age", "sinks": "a*"}, True, "'age' cannot be among both"),
        ({"roots": "age", "required": [("sex", "age")]}, True, "'age' is a root"),
        ({"sinks": "s*", "required": [("sex", "age")]}, True, "'sex' is a sink"),
        ({"roots": "age", "sinks": "sex"}, False, "no meaning for roots or sinks"),
        ({"max_parents": 1}, False, "no meaning for max_parents"),
        ({"required": [("age", "sex")], "forbidden": [("sex", "age")]}, False, "also forbidden"),
    ],
)
def test_faults_are_named(arguments, directed, message):
    names = ["age", "sex", "income"]
    space = Space.unconstrained(names, directed=directed, columns=[*names, "id"])
    with pytest.raises(eg.EvographError, match=message):
        Knowledge(**arguments).constrain(space)


def test_undirected_pairs_hold_both_ways_and_columns_set_aside_may_be_forbidden():
    space = Space.unconstrained(NAMES, directed=False, columns="abcd")
    space = Knowledge(required=[("a", "b")], forbidden=[("b", "c"), ("d", "a")]).constrain(space)
    assert space.decode(space.required).undirected == (("a", "b"),)
    assert space.decode(space.allowed).undirected == (("a", "b"), ("a", "c"))
    assert not space.allows("c", "b")


def test_settings_survive_json():
    knowledge = Knowledge(required=[(("x", 1), 2)], tiers=[[("x", 1)], [2]], forbid_within=True)
    assert Knowledge.from_dict(json.loads(json.dumps(knowledge.to_dict()))) == knowledge


def test_a_file_with_flags_groups_quotes_and_wildcards(tmp_path):
    text = '/knowledge\naddtemporal\n0*- x*\n1 "né e"\n2 7\n// no\nrequiredgroup\nx1 x2\n"né e"\n'
    (tmp_path / "k.txt").write_text(text, encoding="utf-16", newline="\r\n")
    space = Space.unconstrained(["x1", "x2", "né e", 7], directed=True)
    space = Knowledge.read(tmp_path / "k.txt").constrain(space)
    assert set(space.decode(space.allowed).directed) == {
        ("x1", "né e"),
        ("x2", "né e"),
        ("né e", 7),
    }
    assert space.required.any(axis=1).tolist() == [True, True, True, False]


@pytest.mark.parametrize("text", ["a b", "forbiddirect\na b c", "addtemporal\na b", ""])
def test_a_malformed_file_is_refused(tmp_path, text):
    (tmp_path / "k.txt").write_text(text)
    with pytest.raises(eg.EvographError, match=r"k\.txt"):
        Knowledge.read(tmp_path / "k.txt")


@needs_reference
def test_tetrads_own_files():
    read = {f.name[:3]: Knowledge.read(f) for f in REFERENCE.glob("dag/data/tetrad/*knowledge*")}
    assert read["air"].forbid_within == (0,)
    assert read["aba"].forbidden[0] == ("Diam", "Sex")
    assert read["win"].required[-1] == ("total_sulfur_dioxide", "quality")


def test_an_undirected_graph_may_be_required_to_have_a_cycle():
    ring = Knowledge(required=[("a", "b"), ("b", "c"), ("c", "a")])
    space = ring.constrain(Space.unconstrained(NAMES, directed=False))
    assert space.decode(space.required).n_edges == 3


def test_the_tier_of_all_others_holds_no_root_or_sink():
    knowledge = Knowledge(roots="r", sinks="s", tiers=["*", ["a"]])
    space = knowledge.constrain(Space.unconstrained("rsab"))
    arrows = {a + b for a in "rsab" for b in "rsab" if space.allows(a, b)}
    assert arrows == {"ra", "rb", "rs", "ba", "bs", "as"}
    assert Knowledge.from_dict(json.loads(json.dumps(knowledge.to_dict()))) == knowledge


@pytest.mark.parametrize("source", ["frame", "wide.csv", "wide.parquet"])
def test_columns_that_are_left_out_may_be_named(source, tmp_path):
    data = frame = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 1001))).add_prefix("x")
    if source != "frame":
        data = tmp_path / source
        (frame.to_csv if source.endswith("csv") else frame.to_parquet)(data, index=False)
    options = {"columns": ["x0", "x1", "x2"], "exclude": "x2", "score": "bic"}
    knowledge = Knowledge(roots="x2", required=[("x7", "x0")], tiers=[["x1", "x99*"], "*"])
    space = eg.dag_problem(data, knowledge=knowledge, **options).space
    assert (space.columns, space.has_required) == (("x0", "x1"), False)
    assert (space.allows("x1", "x0"), space.allows("x0", "x1")) == (True, False)
    with pytest.raises(eg.EvographError, match="'y', which is not a column"):
        eg.dag_problem(data, knowledge=Knowledge(roots="y"), **options)
