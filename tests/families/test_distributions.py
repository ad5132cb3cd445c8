import numpy as np
import pandas as pd
import pytest

import evograph as eg

DAG = eg.Graph("abcde", [*map(tuple, ["ab", "ac", "bd", "cd", "ce", "de"])])
MIXED = eg.simulate_mixed(DAG, 400, discrete=["a", "b"]).assign(c=lambda t: 40 * t.c + 900)
CAUSED = eg.simulate_mixed(DAG, 400, discrete=["b", "e"]).assign(c=lambda t: 40 * t.c + 900)
CASES = [
    (3 * eg.simulate_linear(DAG, 400) + 7, "gaussian"),
    (eg.simulate_discrete(DAG, 400), "discrete"),
    (MIXED, "conditional-gaussian"),
    (CAUSED, "mixed"),
    (CAUSED, "additive"),
]


def column(model, frame, name):
    levels = dict(zip(model.dataset.names, model.dataset.levels, strict=False))
    return pd.Index(levels[name]).get_indexer(frame[name]) if name in levels else frame[name].values


@pytest.mark.parametrize(("frame", "family"), CASES)
def test_log_densities_add_up_to_the_likelihood(frame, family):
    model = eg.fit(frame, DAG, family)
    for node, parents in model.nodes.parents.items():
        given = [column(model, frame, parent) for parent in parents]
        logs = model.distribution(node).logpdf(column(model, frame, node), given)
        assert logs.sum() == pytest.approx(model.nodes.loglik[node], abs=1e-3)


@pytest.mark.parametrize(("frame", "family"), CASES)
def test_samples_follow_the_density(frame, family):
    model, rng, n = eg.fit(frame, DAG, family), np.random.default_rng(0), 20_000
    for node, parents in model.nodes.parents.items():
        distribution, row = model.distribution(node), [column(model, frame, p)[5] for p in parents]
        drawn = distribution.sample([np.full(n, value) for value in row], n, rng)
        is_discrete = drawn.dtype.kind == "i"
        grid = np.unique(drawn) if is_discrete else np.linspace(drawn.min(), drawn.max(), 2000)
        densities = np.exp(distribution.logpdf(grid, [np.full(len(grid), value) for value in row]))
        expected = densities.cumsum() * (1 if is_discrete else grid[1] - grid[0])
        assert np.searchsorted(np.sort(drawn), grid, "right") / n == pytest.approx(
            expected, abs=0.015
        )


def test_a_configuration_never_seen_gets_the_margin():
    frame = pd.DataFrame({"a": list("xxxxyyyy"), "b": list("uuvvuuuu"), "c": list("pqppqqpp")})
    model = eg.fit(frame, eg.Graph(directed=["ac", "bc"]))
    row = pd.DataFrame({"a": ["y"], "b": ["v"], "c": ["p"]})
    given = [column(model, row, parent) for parent in model.nodes.parents["c"]]
    assert model.distribution("c").logpdf(column(model, row, "c"), given) == pytest.approx(
        np.log(5 / 8)
    )
