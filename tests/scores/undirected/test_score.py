import pickle

import numpy as np
import pytest

import evograph as eg
from evograph.families.registry import score_for
from evograph.graphs.kinds import UNDIRECTED
from evograph.graphs.space import Space
from evograph.models.undirected import UndirectedModel
from evograph.numerics.masks import pack
from evograph.scores import cache
from tests.undirected_cases import FAMILIES, tangled_table


def some_graphs(size, count):
    uppers = np.triu(np.random.default_rng(0).random((count, size, size)) < 0.5, 1)
    return [pack(upper | upper.T) for upper in uppers]


@pytest.mark.parametrize("family", FAMILIES)
def test_scores_are_the_models_whatever_the_cache_holds(family, monkeypatch):
    dataset = eg.Dataset(tangled_table(family, 6))
    space, graphs = Space.unconstrained(dataset.names, directed=False), some_graphs(6, 20)
    score = score_for(UNDIRECTED, dataset, score="bic", family=family)
    values = [score.evaluate(masks)[0] for masks in graphs]
    models = [UndirectedModel(dataset, space.decode(masks), family=family) for masks in graphs]
    assert values == pytest.approx([model.bic for model in models])
    monkeypatch.setattr(cache, "_CACHE_BYTES", 2000)
    fresh = pickle.loads(pickle.dumps(score))
    assert [fresh.evaluate(masks)[0] for masks in graphs[::-1]] == values[::-1]
    assert len(fresh._graphs) < 10


def test_a_graph_without_a_fit_scores_infinity():
    dataset = eg.Dataset(tangled_table("gaussian", 6, n=5))
    assert score_for(UNDIRECTED, dataset).evaluate(pack(~np.eye(6, dtype=bool))) == (np.inf,)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "gaussian"}, "discrete columns '[ab]'"),
        ({"family": "discrete"}, "continuous columns '[cd]'"),
        ({"family": "additive"}, "'gaussian', 'discrete'"),
        ({"score": "bdeu"}, "Choose from 'ebic'"),
        ({"penalty": -1}, "penalty"),
    ],
)
def test_options_are_checked(options, message):
    with pytest.raises(eg.EvographError, match=message):
        score_for(UNDIRECTED, eg.Dataset(tangled_table("homogeneous", 4)), **options)
