import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from evograph.results.encoding import decode, encode
from tests.search_cases import GENOMES, toolbox_of

SPACE = eg.Space.unconstrained("abc", directed=True)
KEYS = st.sampled_from(["$", "items", "a"]) | st.integers() | st.floats(allow_nan=False)
VALUES = st.recursive(
    st.none() | st.booleans() | KEYS | st.text(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)


def round_trip(value, space=SPACE, kind=None):
    return decode(json.loads(json.dumps(encode(value, space), allow_nan=False)), space, kind)


@given(VALUES)
def test_plain_values_survive_strict_json(value):
    assert repr(round_trip(value)) == repr(value)


@pytest.mark.parametrize(
    "array",
    [
        np.arange(6).reshape(2, 3).T,
        np.array([math.nan, -math.inf, 0.1]),
        np.zeros((0, 2), np.int8),
        np.array([True, False]),
    ],
)
def test_arrays_come_back_equal_and_writable(array):
    back = round_trip(array)
    np.testing.assert_array_equal(back, array, strict=True)
    assert back.flags.writeable


@pytest.mark.parametrize("genome", GENOMES)
def test_individuals_keep_genes_fitness_and_graph(genome):
    run = eg.Run(eg.Memetic(), toolbox_of(genome, improve=True))
    run.step()
    back = round_trip(run.best, run.problem.space)
    assert type(back) is type(run.best)
    assert back == run.best
    assert back.fitness.values == (run.best_score,)
    assert back.to_graph() == run.best.to_graph()
    assert back.space is run.problem.space


def test_an_individual_of_a_confined_space_keeps_its_graph():
    edge = SPACE.encode(eg.Graph(directed=[("a", "b")]))
    individual = eg.Ordering.from_graph(eg.Graph(directed=["ab", "bc"]), SPACE.confined(edge))
    assert round_trip(individual).to_graph().directed == (("a", "b"),)


def test_a_foreign_genome_needs_its_class():
    class Foreign(eg.Genome):
        pass

    individual = Foreign([1, 0, 2], SPACE)
    assert round_trip(individual, kind=Foreign) == individual
    assert round_trip(individual).tolist() == [1, 0, 2]


def test_other_objects_are_refused_by_type():
    with pytest.raises(eg.EvographError, match="Cannot store a set"):
        encode({"seen": {1}}, SPACE)
