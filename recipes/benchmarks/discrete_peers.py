"""Discrete DAGs beside other programs: pyAgrum's BIC on fresh samples, and all peers' errors."""

import time

import pandas as pd
import pyagrum

import evograph as eg
from recipes.benchmarks.discrete import DISCRETE
from recipes.benchmarks.markdown import head, row
from recipes.benchmarks.networks import peer_results, read_network, shuffled_sample, stored_sample

PEERS = ("bnlearn_tabu", "pyagrum_tabu", "tetrad_boss", "blip_winasobs", "minobs_wide_sets")


def tabu_search(frame: pd.DataFrame) -> tuple[eg.Graph, float]:
    """Give the DAG of pyAgrum's tabu search, and its seconds once it has loaded the table."""
    learner = pyagrum.BNLearner(frame, ["?"])
    learner.setNumberOfThreads(1)
    learner.useScoreBIC()
    learner.useNoPrior()
    learner.useLocalSearchWithTabuList(100, 2)
    started = time.process_time()
    arcs = learner.learnDAG().arcs()
    seconds = time.process_time() - started
    named = [(learner.nameFromId(a), learner.nameFromId(b)) for a, b in arcs]
    return eg.Graph(directed=named), seconds


def against_pyagrum() -> None:
    """Print both BICs when evograph, which starts from the DataFrame, has half of the time."""
    head("fresh sample", "pyAgrum's BIC", "time", "our BIC minus that (target: below 0)", "time")
    for name in DISCRETE:
        frame = shuffled_sample(read_network(name), 5000, seed=2027)
        frame = frame.loc[:, frame.nunique() > 1].apply(lambda x: x.cat.remove_unused_categories())
        dag, allowed = tabu_search(frame)
        started = time.process_time()
        dataset = eg.Dataset(frame)
        stop = eg.Stop(cpu_seconds=max(0.45 * allowed - time.process_time() + started, 0))
        score = eg.learn_dag(dataset, score="bic", stop=stop).score
        seconds, theirs = time.process_time() - started, eg.fit(dataset, dag, "discrete").bic
        row(name, f"{theirs:.1f}", f"{allowed:.2f} s", f"{score - theirs:.1f}", f"{seconds:.2f} s")


def errors() -> None:
    """Print the SHD to the true pattern on the stored samples."""
    head("SHD", "default", "its time", "`bic`", *PEERS)
    for name in DISCRETE:
        problem, truth = peer_results()[name], read_network(name).graph
        frame, started = stored_sample(problem), time.process_time()
        default = eg.shd(eg.learn_dag(frame).graph, truth)
        seconds = time.process_time() - started
        plain = eg.shd(eg.learn_dag(frame, score="bic").graph, truth)
        stored = {run["peer"]: run.get("shd") for run in problem["runs"]}
        row(
            name,
            default,
            f"{seconds:.2f} s",
            plain,
            *(stored.get(peer, "not run") for peer in PEERS),
        )


def main() -> None:
    """Print both tables."""
    eg.learn_dag(shuffled_sample(read_network("alarm"), 500, seed=0))
    against_pyagrum()
    errors()


if __name__ == "__main__":
    main()
