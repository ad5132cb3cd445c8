import numpy as np

from evograph.search.pag.chain import Rules, sweep
from evograph.search.pag.equations import SLOPE_SCALE, Equations

N, SIZE = 14, 4  # rows; three observed nodes and a hidden one
CORRELATION = np.array([[1, 0.6, 0.5], [0.6, 1, 0.2], [0.5, 0.2, 1]])
ODDS = np.where(np.eye(SIZE), 0, [0.3, 0.3, 0.3, 1.0])


def summary(edges):
    n_children = edges[:, :, 3].sum(axis=1)
    return np.column_stack([edges.reshape(-1, SIZE**2), n_children[:, None] == range(4)])


def by_importance_sampling(rng, count=1_000_000):
    """Weigh draws from the prior by the plain likelihood of the observed variables."""
    edges = rng.random((count, SIZE, SIZE)) < ODDS / (1 + ODDS)
    edges = edges[~np.linalg.matrix_power(edges.astype(np.float32), SIZE).any(axis=(1, 2))]
    effects = np.linalg.inv(np.eye(SIZE) - edges * rng.normal(0, SLOPE_SCALE, edges.shape))[:, :3]
    noise = np.column_stack([rng.exponential(1, (len(edges), 3)), rng.gamma(4, 0.2, len(edges))])
    covariance = effects * noise[:, None] @ effects.transpose(0, 2, 1)
    traces = (np.linalg.inv(covariance) * CORRELATION).sum(axis=(1, 2))
    logs = noise[:, :3].sum(axis=1) - N / 2 * (np.linalg.slogdet(covariance)[1] + traces)
    return np.average(summary(edges), axis=0, weights=np.exp(logs - logs.max()))


def test_the_chain_has_the_exact_posterior():
    moments, room = np.zeros((SIZE, SIZE)), (SIZE + 2, SIZE + 1)
    moments[:3, :3] = CORRELATION
    with np.errstate(divide="ignore"):
        costs = -np.log(ODDS)
    model = Equations(
        *(
            3,
            np.zeros(room, int),
            np.zeros(SIZE + 2, int),
            np.zeros(room),
            np.ones(SIZE + 2),
            costs,
        ),
        *(moments, np.zeros((SIZE, SIZE)), np.zeros((SIZE + 2, SIZE + 2)), np.zeros((2, SIZE))),
        np.ones(1, np.uint64),
    )
    rules = Rules(
        *(np.zeros((0, 3), bool), np.zeros((0, 3), int), 3, np.tile([0, 1, 2, 3, 3], (SIZE, 1))),
        *(np.log(np.tile([0.2, 0.2, 0.2, 0.4], (SIZE, 1))), np.zeros(5, int), np.zeros(SIZE, bool)),
    )
    edges, rows = np.zeros((12_000, SIZE, SIZE), bool), np.full(2, float(N))
    for draw in edges:
        sweep(model, rules, rows, False)
        for node in range(SIZE):
            draw[node, model.parents[node, : model.sizes[node]]] = True
    exact = by_importance_sampling(np.random.default_rng(0))
    assert np.abs(summary(edges).mean(axis=0) - exact).max() < 0.025
