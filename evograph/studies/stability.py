"""Edge stability: the same search again on resamples of the observations."""

from functools import partial
from itertools import compress

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Bools, Ints
from evograph.foundation.errors import EvographError, check_choice, check_count, plain_interrupts
from evograph.genomes.binding import rebound
from evograph.genomes.toolbox import problem_for
from evograph.graphs.graph import Graph
from evograph.graphs.stability import Stability
from evograph.numerics.masks import pack
from evograph.results.result import Result
from evograph.results.search_record import Search
from evograph.runs.parallel import check_n_jobs, perform_all
from evograph.runs.run import Run
from evograph.runs.terminal import counted
from evograph.search.budget import Stop

__all__ = ["METHODS", "check_resampling", "edge_stability"]

METHODS = ("subsample", "bootstrap")

_MOST_FOR_EXACT_HALF = 10**9  # NumPy's hypergeometric sampler takes no more observations


@plain_interrupts()
def edge_stability(
    result: Result,
    resamples: int = 100,
    *,
    method: str = "subsample",
    stop: Stop | None = None,
    seed: int = 0,
    n_jobs: int = 1,
    progress: bool | None = None,
) -> Stability:
    """Repeat a result's search on resamples of its observations, and count the edges.

    Each search starts afresh, with the result's score, knowledge, algorithm and operators. The
    result keeps the answer as ``stability``, and shows it in its edges, drawings and report.

    Parameters
    ----------
    result
        A result that still has its data.
    resamples
        The number of searches.
    method
        ``"subsample"`` draws half of the observations without replacement. ``"bootstrap"`` draws
        as many as there are, with replacement, and rates true and false edges higher.
    stop
        The limits of each search. By default they are the algorithm's own, not the result's.
    seed
        The same seed gives the same answer, for any ``n_jobs``.
    n_jobs
        The number of joblib workers, or -1 for one a core.
    progress
        Whether to draw a progress bar. By default a terminal gets one.

    Returns
    -------
    Stability
        With the table ``edges`` and the method ``consensus()``.

    Raises
    ------
    EvographError
        For a covariance matrix, a loaded result or the user's own score, which have no
        observations to resample.

    Examples
    --------
    >>> result = eg.learn_dag(eg.example())
    >>> edge_stability(result, 20).consensus() == result.pattern
    True
    >>> float(result.edges["adjacency"].min())
    1.0
    """
    search = result.search
    check_resampling(search.problem.dataset, resamples, method)
    check_count("seed", seed)
    check_n_jobs(n_jobs)
    if search.score_option is None:
        raise EvographError("Your own score holds its own data, so it cannot be resampled.")
    seeds = np.random.SeedSequence(seed).spawn(resamples)
    tasks = (partial(_search_resample, search, method, stop, each) for each in seeds)
    graphs = counted(perform_all(tasks, n_jobs), resamples, "resample", progress)
    result.stability = Stability.of(graphs, method)
    return result.stability


def check_resampling(dataset: Dataset, resamples: int, method: str) -> None:
    """Refuse what `edge_stability` would, for those who want to know before they search."""
    check_count("The number of resamples", resamples, 1)
    check_choice("method of resampling", method, METHODS)
    if not dataset.has_rows:
        raise EvographError("Edge stability needs rows to resample, not a covariance matrix.")
    if dataset.n < 8:
        raise EvographError(f"Edge stability needs at least 8 observations, not {dataset.n}.")


def _draw_weights(dataset: Dataset, method: str, rng: np.random.Generator) -> Ints:
    """Draw observations, of which a frequency table's row holds many, and count them by row."""
    if method == "bootstrap":
        return rng.multinomial(dataset.n, dataset.weights / dataset.n)
    counts = dataset.weights.astype(np.int64)
    if dataset.n >= _MOST_FOR_EXACT_HALF:
        return rng.binomial(counts, 0.5)
    return rng.multivariate_hypergeometric(counts, dataset.n // 2)


def _resample(dataset: Dataset, method: str, rng: np.random.Generator) -> tuple[Dataset, Bools]:
    """Draw a data set with the same variables, and tell which of them still vary.

    Scores expect every level to be observed and every variable to vary. So lost levels go, and a
    constant gives way to a stand-in, which the caller must keep unconnected.
    """
    resample = dataset.resampled(_draw_weights(dataset, method, rng))
    n_rows, levels = len(resample.weights), list(resample.levels)
    varying = np.concatenate(
        [np.ones(len(levels), np.bool_), np.nan_to_num(resample.values).any(axis=1)]
    )
    for node, codes in enumerate(resample.codes):
        seen = np.bincount(codes + 1, minlength=len(levels[node]) + 1)[1:] > 0
        if seen.sum() < 2:
            codes[:], levels[node], varying[node] = np.arange(n_rows) % 2, (0, 1), False
        elif not seen.all():
            codes[:] = np.append(seen.cumsum() - 1, -1)[codes]
            levels[node] = tuple(compress(levels[node], seen))
    resample.levels = tuple(levels)
    if (constant := ~varying[len(levels) :]).any():
        resample.values[constant] = rng.standard_normal((constant.sum(), n_rows))
        resample = resample.resampled(resample.weights)
    return resample, varying


def _search_resample(
    search: Search, method: str, stop: Stop | None, seed: np.random.SeedSequence
) -> Graph:
    rng, score, space = np.random.default_rng(seed), search.problem.score, search.problem.space
    resample, varying = _resample(score.source, method, rng)
    if not varying.any():  # as when all of its observations come from one row
        empty = space.kind.graph(space.columns, ())
        return space.kind.pattern(empty, space) if score.equivalent else empty
    problem = problem_for(
        space.kind,
        resample,
        score=search.score_option,
        penalty=score.penalty,
        family=score.family,
        knowledge=search.problem.knowledge,
        decomposable=space.decomposable,
    )
    if not varying.all():
        problem = problem.confined(pack(np.outer(varying, varying)))
    toolbox = rebound(search.toolbox, problem)
    run = Run(search.algorithm, toolbox, seed=int(rng.integers(1 << 62)), stop=stop)
    # Unlike `finish`, stepping lets Ctrl-C through, so no cut-off search is ever counted.
    while run.step():
        pass
    return run.result().best_guess
