"""Tables for the tests of results, their pictures and the command line."""

import numpy as np
import pandas as pd

import evograph as eg

AWKWARD = ["<b>", 'a"b', "=1+1", "x &amp; y\\N", "</script><script>alert(1)</script>", "体重 $x$"]


def linear(size, n=300, degree=2, seed=0, names=None):
    frame = eg.simulate_linear(eg.random_dag(size, degree, seed=seed), n, seed=seed)
    return frame if names is None else frame.set_axis(pd.Index(names, tupleize_cols=False), axis=1)


def survey(n=600, seed=0):
    """Three discrete columns in a chain, and one apart."""
    rng = np.random.default_rng(seed)
    smoke = rng.random(n) < 0.4
    cough = smoke ^ (rng.random(n) < 0.15)
    tired = cough ^ (rng.random(n) < 0.2)
    columns = {"smoke": smoke, "cough": cough, "tired": tired, "left": rng.random(n) < 0.5}
    return pd.DataFrame({name: np.where(cells, "yes", "no") for name, cells in columns.items()})


def mixed(n=400, seed=0):
    rng = np.random.default_rng(seed)
    treated = rng.random(n) < 0.5
    dose = 2.0 * treated + rng.normal(size=n)
    effect = -3 * dose + rng.normal(size=n)
    return pd.DataFrame({"arm": np.where(treated, "t", "c"), "dose": dose, "effect": effect})
