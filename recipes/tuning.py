"""Tune an algorithm with Optuna on some problems, and judge the outcome on others."""

import optuna

import evograph as eg

BUDGET = eg.Stop(evaluations=500)


def problems(seeds: range) -> dict[str, eg.Problem]:
    """Draw a problem for each seed."""
    dags = {seed: eg.random_dag(12, degree=3, seed=seed) for seed in seeds}
    return {str(seed): eg.dag_problem(eg.simulate_linear(dag, 200)) for seed, dag in dags.items()}


def mean_score(trial: optuna.Trial) -> float:
    """Run the settings that Optuna suggests on the training problems."""
    algorithm = eg.Elitist(
        population=trial.suggest_int("population", 2, 50, log=True),
        crossover=trial.suggest_float("crossover", 0, 1),
        mutation=trial.suggest_float("mutation", 0, 1),
    )
    return eg.run_study({"": algorithm}, training, budget=BUDGET, seeds=1).runs["score"].mean()


training = problems(range(3))
tuner = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=5))
tuner.optimize(mean_score, n_trials=12)

variants = {"published": eg.Elitist(), "tuned": eg.Elitist(**tuner.best_params)}
study = eg.run_study(variants, problems(range(3, 11)), budget=BUDGET, seeds=1)
print(tuner.best_params)
print(study.compare()[["lower", "higher", "difference", "p"]])
