"""From a table to a graph in one call."""

from typing import Any

from evograph.algorithms.algorithm import Algorithm
from evograph.algorithms.named import algorithm_named
from evograph.data.dataset import DataLike, Dataset
from evograph.foundation.errors import plain_interrupts
from evograph.foundation.options import check_options, options_of
from evograph.genomes.genome import Genome
from evograph.genomes.toolbox import problem_for
from evograph.graphs.kinds import DAG, PAG, UNDIRECTED, Kind
from evograph.results.result import Result
from evograph.runs.checkpoint import resumable
from evograph.runs.run import Run
from evograph.search.budget import Budget, Stop
lazy from evograph.graphs.knowledge import Knowledge

__all__ = ["learn", "learn_dag", "learn_pag", "learn_undirected"]


@resumable
def learn_dag(
    data: DataLike,
    *,
    score: object = "ebic",
    penalty: float = 1.0,
    family: str | None = None,
    algorithm: str | Algorithm = "memetic",
    genome: str | type[Genome] | None = None,
    knowledge: Knowledge | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int = 1,
    **options: Any,
) -> Result:
    """Search for the DAG that scores best on a table.

    A DAG assumes that the table holds every common cause. `learn_pag` does not.

    Parameters
    ----------
    data
        A DataFrame, a 2-D array, the path of a table, or a `Dataset`.
    score
        ``"ebic"``, ``"bic"``, ``"aic"``, ``"bdeu"``, ``"bge"``, or your own.
    penalty
        The factor on the whole complexity term. Higher gives fewer edges.
    family
        ``"adaptive"``, ``"gaussian"``, ``"discrete"``, ``"mixed"``, ``"conditional-gaussian"`` or
        ``"additive"``. The default is ``"adaptive"``, which finds how each column is best read and
        takes missing cells. Under a score other than ``"ebic"``, the columns' types decide.
    algorithm
        ``"memetic"``, ``"elitist"``, ``"frontier"``, ``"annealing"``, ``"exact"``, ``"greedy"``,
        ``"random"``, or a configured `Algorithm`.
    genome
        ``"ordering"`` (the memetic algorithm's default) or ``"edge-states"`` (the others').
    knowledge
        Edges that must or must not be there, tiers, and a limit on parents.
    time_limit
        Seconds to use, counted from this call. Without any limit, the search stops once it stalls.
    seed
        The same seed gives the same result, unless a time limit ends the search.
    n_jobs
        The workers for islands and other independent searches, or -1 for one on each core.
    **options
        Those of `Run`: ``stop``, ``start``, ``callbacks``, ``progress``, ``islands`` and
        ``checkpoint``. And those of `Dataset`, such as ``columns``, ``ordinal`` and ``missing``.

    Returns
    -------
    Result
        Its ``dag`` is the best DAG found, and its ``graph`` by default has only the firm arrows.

    Raises
    ------
    EvographError
        If the data or an option needs mending.

    Examples
    --------
    >>> result = eg.learn_dag(eg.example())
    >>> result.graph
    <Graph (pattern): 8 nodes, 9 edges>
    >>> ("rainfall", "soil moisture") in result.graph.directed
    True
    """
    check_options(options, learn_dag, Run, Dataset)
    options |= {"score": score, "penalty": penalty, "family": family, "knowledge": knowledge}
    return learn(DAG, data, algorithm, genome, time_limit, seed=seed, n_jobs=n_jobs, **options)


@resumable
def learn_undirected(
    data: DataLike,
    *,
    score: object = "ebic",
    penalty: float = 1.0,
    family: str | None = None,
    algorithm: str | Algorithm = "memetic",
    genome: str | type[Genome] | None = None,
    knowledge: Knowledge | None = None,
    decomposable: bool = False,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int = 1,
    **options: Any,
) -> Result:
    """Search for the undirected graphical model that scores best on a table.

    The parameters not listed here are those of `learn_dag`.

    Parameters
    ----------
    score
        ``"ebic"``, ``"bic"`` or ``"aic"``.
    family
        ``"adaptive"`` (the default), ``"gaussian"``, ``"discrete"``, ``"homogeneous"`` or
        ``"heterogeneous"``. Under a score other than ``"ebic"``, the columns' types decide, and a
        mixed table is homogeneous.
    algorithm
        ``"memetic"``, ``"elitist"``, ``"frontier"``, ``"annealing"``, ``"forward"``,
        ``"backward"``, ``"edwards-havranek"``, ``"exhaustive"``, ``"greedy"``, ``"random"``, or a
        configured `Algorithm`.
    genome
        ``"triangle"``.
    decomposable
        Whether to search decomposable models alone.

    Returns
    -------
    Result
        Its ``graph`` joins the variables that depend on each other given all the rest.

    Examples
    --------
    >>> eg.learn_undirected(eg.example()).graph.kind
    'undirected'
    """
    check_options(options, learn_undirected, Run, Dataset)
    options |= {"score": score, "penalty": penalty, "family": family, "knowledge": knowledge}
    options |= {"decomposable": decomposable, "seed": seed, "n_jobs": n_jobs}
    return learn(UNDIRECTED, data, algorithm, genome, time_limit, **options)


@resumable
def learn_pag(
    data: DataLike,
    *,
    score: object = "ebic",
    penalty: float = 1.0,
    family: str | None = None,
    algorithm: str | Algorithm = "memetic",
    genome: str | type[Genome] | None = None,
    knowledge: Knowledge | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int = 1,
    **options: Any,
) -> Result:
    """Search for the causal graph behind a table that may lack some common causes.

    The parameters not listed here are those of `learn_dag`.

    Parameters
    ----------
    data
        Up to 300 columns, each with an order or with two levels. Or else a covariance matrix.
    score
        ``"ebic"``, ``"bic"``, ``"aic"``, or your own function of a graph.
    family
        ``"adaptive"`` (the default), which reads columns on a latent scale where they need it and
        takes missing cells, or ``"gaussian"``. Effects are straight lines in both.
    algorithm
        ``"memetic"``, ``"elitist"``, ``"frontier"``, ``"annealing"``, ``"greedy"``, ``"random"``,
        or a configured `Algorithm`.
    genome
        ``"edge-marks"``.
    knowledge
        It rules on arrows. A hidden cause may join any pair that may be adjacent.

    Returns
    -------
    Result
        Its ``graph`` is a PAG with the most probable marks, and its ``mag`` the ancestral graph
        that was scored.

    Examples
    --------
    >>> dag = eg.Graph(directed=["ax", "hx", "hy", "by"])
    >>> print(eg.learn_pag(eg.simulate_linear(dag, 50_000).drop(columns="h")).graph)
    x <-> y
    a o-> x
    b o-> y
    """
    check_options(options, learn_pag, Run, Dataset)
    options |= {"score": score, "penalty": penalty, "family": family, "knowledge": knowledge}
    return learn(PAG, data, algorithm, genome, time_limit, seed=seed, n_jobs=n_jobs, **options)


@plain_interrupts()
def learn(
    kind: Kind,
    data: DataLike,
    algorithm: str | Algorithm = "memetic",
    genome: str | type[Genome] | None = None,
    time_limit: float | None = None,
    stop: Stop | None = None,
    **options: Any,
) -> Result:
    """Search for any kind of graph. The options that `Run` does not take go to `problem_for`."""
    chosen, stop = algorithm_named(algorithm, kind), Stop(seconds=time_limit) | (stop or Stop())
    for_run = {name: options.pop(name) for name in options_of(Run) if name in options}
    # The clock runs while the problem is set up. But a run that is taken up again must find the
    # same score, however long that takes.
    preparation = Budget(stop)
    budget = None if for_run.get("checkpoint") else preparation
    problem = problem_for(kind, data, budget=budget, **options)
    run = Run(chosen, chosen.default_toolbox(problem, genome), stop=stop, **for_run)
    run.budget.spend_time(preparation.seconds, preparation.cpu_seconds)
    run.budget.interrupted = preparation.interrupted
    return run.finish()
