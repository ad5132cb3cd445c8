"""Each run is judged at its budget, on its own, and is reused only for the same variant."""

import hashlib
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import networkx as nx
import pandas as pd
import pytest

import evograph as eg
from evograph.genomes.ordering_operators import mutate_flip
from tests.search_cases import table, timeless

BUDGET = eg.Stop(evaluations=100)


@dataclass(frozen=True)
class Crowd(eg.Algorithm):
    size: int

    def initialise(self, run):
        return [run.evaluate(run.toolbox.individual()) for _ in range(self.size)]

    advance = initialise


def test_a_large_population_gains_nothing_by_overrunning():
    runs = eg.run_study({"small": Crowd(10), "large": Crowd(5000)}, table(), budget=BUDGET).runs
    assert (runs["evaluations"] == 100).all()
    assert (runs["stop_reason"] == "evaluations").all()


@pytest.mark.parametrize(("spent", "wins"), [(98, True), (5000, False)])
def test_an_operators_work_counts_only_within_the_budget(spent, wins):
    optimum = eg.learn_dag(table())

    def labour(individual, *, budget):
        budget.spend(spent)
        return (type(individual).from_graph(optimum.dag, individual.space),)

    algorithm = eg.Memetic(population=1, crossover=0, immigration=0)
    variant = eg.Variant(algorithm, genome="edge-states", improve=False, mutate=labour)
    (score,) = eg.run_study({"a": variant}, table(), budget=BUDGET, seeds=1).runs["score"]
    assert (score == pytest.approx(optimum.score)) == wins


def burn(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        hashlib.sha256(bytes(10_000))


def test_other_threads_are_charged_and_callbacks_are_not():
    def threaded(table):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(burn, 0.1).result()
        return eg.Graph()

    variants = {"threaded": eg.Peer(threaded), "quick": eg.Peer(lambda table: eg.Graph())}
    budget = eg.Stop(cpu_seconds=0.05)
    study = eg.run_study(variants, table(), budget=budget, seeds=1, callbacks=lambda _: burn(0.1))
    late, quick = study.runs.itertuples()
    assert late.cpu_seconds >= 0.1 > quick.cpu_seconds
    assert "after the budget" in late.error
    assert pd.isna(late.score)


def test_local_scores_are_a_budget_that_local_search_cannot_outspend():
    variants = {"memetic": "memetic", "elitist": eg.Elitist(mutation=1)}
    study = eg.run_study(variants, table(), budget=eg.Stop(local_scores=2000), seeds=2)
    assert study.runs["local_scores"].between(2000, 2500).all()
    assert study.cost_to_target()["cost"].min() <= 2500
    with pytest.raises(eg.EvographError, match="Only a DAG score"):
        eg.run_study(variants, eg.undirected_problem(table()), budget=eg.Stop(local_scores=9))


class Weighted:
    def __init__(self, weights):
        self.weights, self.calls = weights, 0

    def __call__(self, individual, *, rng):
        self.calls += 1
        return mutate_flip(individual, rng=rng) if self.calls < self.weights[0] else (individual,)


def enclosing(weights):
    return lambda individual: (individual,) * len(weights)


def variant(mutate):
    return {"a": eg.Variant(eg.Elitist(5, mutation=1), genome="ordering", mutate=mutate)}


def test_a_seed_does_not_depend_on_those_before_it():
    variants = variant(Weighted([50]))
    both, alone = (eg.run_study(variants, table(), budget=BUDGET, seeds=s) for s in ([0, 1], [1]))
    assert both.runs["score"][1] == alone.runs["score"][0]


@pytest.mark.parametrize("make", [Weighted, enclosing, lambda w: eg.repaired(Weighted(w))])
def test_a_changed_variant_is_never_given_old_runs(make, tmp_path):
    options = {"budget": BUDGET, "seeds": 1, "store": tmp_path / "store"}
    first, again = (eg.run_study(variant(make((9, 2))), table(), **options) for _ in range(2))
    assert first.runs.equals(again.runs)
    with pytest.raises(eg.EvographError, match="variant a"):
        eg.run_study(variant(make((9, 3))), table(), **options)


def test_a_setting_that_goes_back_to_its_default_is_a_change(tmp_path):
    options = {"budget": BUDGET, "seeds": 1, "store": tmp_path / "store"}
    eg.run_study({"a": eg.Elitist(5)}, table(), **options)
    with pytest.raises(eg.EvographError, match="variant a"):
        eg.run_study({"a": eg.Elitist()}, table(), **options)


def test_a_study_grows(tmp_path):
    options = {"budget": BUDGET, "store": tmp_path / "store"}
    small = eg.run_study({"a": "random"}, {"p": table()}, seeds=2, **options)
    wider = {"a": "random", "b": "elitist"}, {"p": table(), "q": eg.example()}
    grown = eg.run_study(*wider, seeds=3, **options)
    assert small.runs["seconds"].isin(grown.runs["seconds"]).all()
    assert timeless(grown) == timeless(eg.run_study(*wider, seeds=3, budget=BUDGET))
    loaded = eg.Study.load(options["store"])
    assert (loaded.graphs, loaded.logs.to_csv()) == (grown.graphs, grown.logs.to_csv())


def test_failed_runs_are_retried_on_request_or_once_mended(tmp_path):
    flag = tmp_path / "mended"

    def flaky(individual):
        flag.stat()
        return (individual,)

    def failures(mutate, **options):
        options |= {"budget": BUDGET, "seeds": 2, "store": tmp_path / "store"}
        return eg.run_study(variant(mutate), table(), **options).runs["error"].count()

    assert failures(lambda individual: 1 / 0) == failures(flaky) == 2
    flag.touch()
    assert [failures(flaky), failures(flaky, retry=True), failures(flaky)] == [2, 0, 0]
    assert len(eg.Study.load(tmp_path / "store").runs) == 2


def test_graphs_logs_metrics_and_callbacks_are_kept(tmp_path):
    truth = eg.random_dag(14, 4)

    def study(metric):
        return eg.run_study(
            {"a": eg.Elitist(4)},
            table(),
            budget=BUDGET,
            seeds=1,
            truth=truth,
            metrics={"own": metric},
            callbacks=lambda run: {"size": len(run.population)},
            store=tmp_path / "store",
        )

    first = study(lambda result, truth: eg.shd(result, truth))
    assert (
        first.runs["own"][0]
        == first.runs["shd"][0]
        == eg.shd(first.graphs["a", "problem", 0], truth)
    )
    assert study(lambda result: -1).summary()["own"].item() == -1
    assert first.logs["size"][0] == 4
    run = eg.Run(eg.Elitist(4), eg.dag_toolbox(table(), improve=False))
    run.step()
    skeletons = [member.to_graph().adjacencies() for member in run.population]
    mean = sum(len(a ^ b) for a in skeletons for b in skeletons) / 12
    assert first.logs["diversity"][0] == pytest.approx(mean)


def test_a_peer_may_give_any_form_of_graph():
    best, names = eg.learn_dag(eg.example()), list(eg.example())
    square = eg.Graph(undirected=nx.cycle_graph(names[:4]).edges)
    forms = best.dag, best.graph, best.dag.to_networkx(), best.graph.adjacency_matrix(), square
    variants = {
        str(n): eg.Peer(lambda table, seed, form=form: form) for n, form in enumerate(forms)
    }
    study = eg.run_study(variants, eg.example(), budget=BUDGET, seeds=1, truth=best.dag)
    assert study.runs["score"][:4].tolist() == pytest.approx([best.score] * 4)
    assert study.runs["shd"][:4].tolist() == [0] * 4
    assert study.graphs["4", "problem", 0].adjacencies() == square.adjacencies()
    assert not study.graphs["4", "problem", 0].directed


def test_a_peer_gets_a_row_for_each_observation():
    counts = {"a": list("xxyy"), "b": list("uvuv"), "count": [5, 1, 2, 6]}
    shapes = []
    eg.learn_dag(
        pd.DataFrame(counts), algorithm=eg.Peer(lambda t: shapes.append(t.shape) or eg.Graph())
    )
    assert shapes == [(14, 2)]
