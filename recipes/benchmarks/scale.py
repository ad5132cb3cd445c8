"""What a second core gives, and what the loop, a study and checkpoints cost.

Run as ``python -m recipes.benchmarks.scale``. The speed-up is on the clock, so it needs two idle
cores. Beside it stands a ceiling from CPU times alone, which knows nothing of waiting.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import evograph as eg
from recipes.benchmarks.markdown import head, row

Work = Callable[[int], tuple[object, float]]
"""Does a job on so many workers, and gives its outcome and the CPU seconds of its runs."""


def search(make: Callable[[], object], algorithm: eg.Algorithm, **options: object) -> Work:
    """Make a job of one search, from empty caches each time."""

    def work(n_jobs: int) -> tuple[object, float]:
        run = eg.Run(algorithm, make(), n_jobs=n_jobs, progress=False, **options)
        started = time.thread_time()
        result = run.finish()
        here = time.thread_time() - started
        return (result.score, result.evaluations), run.budget.cpu_seconds - here * (n_jobs > 1)

    return work


def study(table: pd.DataFrame, evaluations: int, seeds: int) -> Work:
    """Make a job of a study of two variants."""

    def work(n_jobs: int) -> tuple[object, float]:
        variants, budget = {"a": "elitist", "b": eg.Elitist(10)}, eg.Stop(evaluations=evaluations)
        options = {"budget": budget, "seeds": seeds, "n_jobs": n_jobs, "progress": False}
        runs = eg.run_study(variants, table, **options).runs
        return runs["score"].tolist(), runs["cpu_seconds"].sum()

    return work


def timed(work: Work, n_jobs: int) -> tuple[object, float, float, float]:
    """Give a job's outcome, its seconds on the clock, and CPU seconds here and in its runs."""
    started, cpu_started = time.perf_counter(), time.process_time()
    outcome, in_runs = work(n_jobs)
    return outcome, time.perf_counter() - started, time.process_time() - cpu_started, in_runs


def speed_ups(rng: np.random.Generator, effort: float) -> None:
    """Do the same work on one worker and on two."""
    dense = eg.simulate_linear(eg.random_dag(60, 10, seed=rng), 500, seed=rng)
    small = eg.simulate_linear(eg.random_dag(30, 3, seed=rng), 100, seed=rng)
    undirected = eg.simulate_undirected(eg.random_graph(30, 4, seed=rng), 200, seed=rng)
    plain = partial(eg.dag_toolbox, small, improve=False)

    def islands(make: Callable[[], object], algorithm: eg.Algorithm, seconds: float) -> Work:
        """Make a job of as many generations as two islands make in about so many seconds."""
        trial = algorithm.run(
            make(), islands=2, stop=eg.Stop(cpu_seconds=seconds / 4), progress=False
        )
        return search(make, algorithm, islands=2, stop=eg.Stop(generations=4 * trial.generations))

    def jobs(effort: float) -> dict[str, Callable[[], Work]]:
        return {
            "2 islands, memetic, DAG of 60 variables": partial(
                islands, partial(eg.dag_toolbox, dense), eg.Memetic(), 10 * effort
            ),
            "2 islands, memetic, undirected graph of 30": partial(
                islands, partial(eg.undirected_toolbox, undirected), eg.Memetic(), 10 * effort
            ),
            "2 islands, elitist, DAG of 30": partial(islands, plain, eg.Elitist(), 10 * effort),
            "frontier, DAG of 30": lambda: search(
                plain, eg.Semga(), stop=eg.Stop(evaluations=int(250_000 * effort))
            ),
            "study of 60 runs": lambda: study(small, int(4000 * effort), 30),
        }

    head("work", "one worker", "two", "speed-up", "ceiling", "target", "same result")
    for (name, job), warm_up in zip(jobs(effort).items(), jobs(0.05).values(), strict=True):
        warm_up()(2)
        work = job()
        first, serial, serial_cpu, _ = timed(work, 1)
        second, parallel, here, in_workers = timed(work, 2)
        ratios = f"{serial / parallel:.2f}", f"{serial_cpu / (here + in_workers / 2):.2f}"
        row(name, f"{serial:.1f} s", f"{parallel:.1f} s", *ratios, 1.7, first == second)


def overheads(rng: np.random.Generator, effort: float, folder: Path) -> None:
    """Time what surrounds the searching itself."""
    truth = eg.random_dag(30, 3, seed=rng)
    problem = eg.dag_problem(eg.simulate_linear(truth, 100, seed=rng))
    head("cost", "measured", "target")

    plain, count = eg.toolbox_for(problem, improve=False), int(30_000 * effort)
    for _ in "warm", "timed":
        started = time.process_time()
        eg.Elitist(mutation=1).run(plain, stop=eg.Stop(evaluations=count), progress=False)
    pace = count / (time.process_time() - started)
    row("offspring a second, elitist, DAG of 30 variables", f"{pace:,.0f}", "20,000")

    variants = {"default": "memetic", "elitist": "elitist"}
    options = {"budget": eg.Stop(cpu_seconds=0.1), "truth": truth, "progress": False}
    eg.run_study(variants, problem, seeds=1, store=folder / "warm", **options)
    started, cpu_started = time.perf_counter(), time.process_time()
    seeds = max(1, int(25 * effort))
    runs = eg.run_study(variants, problem, seeds=seeds, store=folder / "timed", **options).runs
    on_clock = (time.perf_counter() - started) / runs["seconds"].sum() - 1
    on_cpu = (time.process_time() - cpu_started) / runs["cpu_seconds"].sum() - 1
    added = f"{on_cpu:.1%} of CPU time, {on_clock:.1%} on the clock"
    row(f"a study of {len(runs)} runs of 0.1 s, with a store and a truth", added, "5%")

    toolbox, path = eg.toolbox_for(problem), folder / "checkpoint"
    eg.Memetic().run(toolbox, stop=eg.Stop(cpu_seconds=effort), checkpoint=path, progress=False)
    started = time.process_time()
    eg.Run(eg.Memetic(), toolbox, checkpoint=path)
    loading = f"{1000 * (time.process_time() - started):.0f} ms, {path.stat().st_size // 1000} kB"
    row(f"loading the checkpoint of {effort:g} s of the default search", loading, "")


def main(effort: float = 1.0) -> None:
    """Print both tables, on fresh data."""
    rng = np.random.default_rng()
    with tempfile.TemporaryDirectory() as folder:
        overheads(rng, effort, Path(folder))
    speed_ups(rng, effort)


if __name__ == "__main__":
    main()
