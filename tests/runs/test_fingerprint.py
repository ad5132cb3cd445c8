from functools import partial, wraps

import numpy as np

import evograph as eg
from evograph.genomes.ordering_operators import mutate_flip, mutate_swap
from evograph.runs.definition import problem_record
from evograph.runs.fingerprint import code_fingerprints, fingerprint
from tests.search_cases import table


def scaled(factor):
    return lambda x: factor * x


class Shift:
    def __init__(self, step):
        self.step = step

    def __call__(self, x):
        return x + self.step


class Skew(Shift):
    def __call__(self, x):
        return x - self.step


def script(source):
    exec(source, namespace := {"__name__": "script"})
    return namespace["f"]


def definitions():
    return [
        mutate_flip,
        mutate_swap,
        partial(mutate_swap, swaps=2),
        eg.repaired(mutate_swap),
        eg.OneOf({mutate_flip: 1, mutate_swap: 2}),
        eg.OneOf({mutate_flip: 2, mutate_swap: 1}),
        lambda x: x + 1,
        lambda x: x + 2,
        partial(mutate_swap, table=table()),
        partial(mutate_swap, table=table(seed=1)),
        wraps(mutate_flip)(scaled(2)),
        wraps(mutate_swap)(scaled(2)),
        scaled(2),
        scaled(3),
        *(scaled(factor) for factor in ((1, 2), (1, 3), [1, 4], {"a": 1}, Shift(1), Shift(2))),
        *(Shift(step) for step in ((1, 2), (1, 3), mutate_flip, mutate_swap, scaled(2), scaled(3))),
        *(eg.repaired(Shift(step)) for step in (1, 2)),
        *(Shift(step).__call__ for step in (1, 2)),
        *(Shift(np.random.default_rng(seed)) for seed in (1, 2)),
        *(script(f"W = {w}\ndef g(): return W\ndef f(x): return g()") for w in ([1], [2])),
        *(script(f"class A: w = {w}\nclass B(A): pass\nf = B()") for w in (1, 2)),
        Shift(1),
        Shift(2),
        Skew(1),
        eg.Elitist(),
        eg.Elitist(mutation=0.5),
        eg.Islands(eg.Elitist()),
    ]


def test_different_definitions_differ_and_the_same_ones_agree():
    first, again = (list(map(fingerprint, definitions())) for _ in range(2))
    assert first == again
    assert len(set(first)) == len(first)


def test_an_edit_to_a_class_shows():
    def make(source):
        namespace = {"__name__": "script"}
        exec(f"class Operator:\n    def __call__(self, x): return {source}", namespace)
        return namespace["Operator"]()

    assert fingerprint(make("x")) == fingerprint(make("x")) != fingerprint(make("-x"))


def test_a_problem_is_known_by_its_data_and_its_scores_values():
    class PerParent:
        def __init__(self, cost):
            self.cost = cost

        def local_score(self, node, parents):
            return self.cost * len(parents)

    def prints(data=None, **options):
        return problem_record(eg.dag_problem(table() if data is None else data, **options))

    assert prints() == prints(table().copy())
    assert prints()["data"] != prints(table().replace(table().iloc[0, 0], 0.5))["data"]
    assert prints(score=PerParent(1)) == prints(score=PerParent(1)) != prints(score=PerParent(2))


def test_hidden_state_has_no_digest():
    assert code_fingerprints(Shift(step for step in (1, 2)), with_mutable=True) == {}
