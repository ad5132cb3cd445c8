"""The procedure of Edwards and Havránek (1985): all the simplest models that a test accepts."""

import math
from dataclasses import dataclass
from typing import Any

from evograph.algorithms.algorithm import Algorithm
from evograph.algorithms.stepwise import undirected_space
from evograph.families.registry import score_for
from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError, check_number
from evograph.foundation.overtime import watching
from evograph.genomes.genome import Genome
from evograph.graphs.chordal import members
from evograph.graphs.formulas import to_formula
from evograph.numerics.masks import flipped
from evograph.runs.run import Run
from evograph.scores.undirected.deviance import DevianceTest
from evograph.scores.undirected.pseudo import PseudoLikelihood
from evograph.scores.undirected.score import UndirectedScore

__all__ = ["EdwardsHavranek"]

_MOST_UNDECIDED = 20_000
_MOST_PRINTED = 20


class _Border:
    """The smallest sets that meet each of some sets and contain none of some others."""

    def __init__(self) -> None:
        self.sets = [0]
        self._avoided: list[int] = []

    def must_meet(self, other: int) -> None:
        kept = [own for own in self.sets if own & other]
        missing = [own for own in self.sets if not own & other]
        self.sets = list(kept)
        for element in members(other):
            bit = 1 << element
            rivals = [own ^ bit for own in kept if own & other == bit]
            rivals += [own ^ bit for own in self._avoided if own & bit]
            self.sets += [own | bit for own in missing if all(rival & ~own for rival in rivals)]
        if len(self.sets) > _MOST_UNDECIDED:
            raise EvographError(
                f"Edwards-Havránek has over {_MOST_UNDECIDED:,} models to test at once: the data "
                "leave too many edges in doubt. Use fewer variables, or another algorithm."
            )

    def must_avoid(self, other: int) -> None:
        self._avoided.append(other)
        self.sets = [own for own in self.sets if other & ~own]


@dataclass(frozen=True)
class EdwardsHavranek(Algorithm):
    """Find the minimal undirected models whose deviance a chi-squared test accepts.

    Accepting a model accepts all that contain it, and rejecting one rejects all that it contains.
    The graphs that lack one edge are tested first. From then on each step tests the minimal or
    the maximal undecided graphs, whichever are fewer.

    The result's ``details["models"]`` lists every minimal accepted model with its test, best score
    first, and its ``graph`` is the first of them.

    Parameters
    ----------
    alpha
        The level of the test.

    References
    ----------
    Edwards and Havránek (1985). A fast procedure for model search in multidimensional contingency
    tables. Biometrika 72.

    Examples
    --------
    >>> table = eg.example()[["altitude", "temperature", "pests"]]
    >>> result = eg.learn_undirected(table, algorithm="edwards-havranek")
    >>> [model["formula"] for model in result.details["models"]]
    ['altitude:temperature + temperature:pests']
    """

    alpha: float = 0.05

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha, 0, 1)

    def initialise(self, run: Run) -> list[Genome]:
        """Test models until none is undecided, and evaluate the minimal accepted ones."""
        tester = _Tester(run)
        if tester.describe(tester.everything)["p_value"] < self.alpha:
            raise EvographError("The test rejects every model without the forbidden edges.")
        run.budget.answered = True
        # Models are sets of open pairs. The maximal ones are kept as the pairs that they lack.
        minimal, lacking = _Border(), _Border()
        accepted = [tester.everything]
        steps: list[dict[str, int]] = []
        minimal.must_avoid(tester.everything)
        lacking.must_meet(tester.everything)
        while minimal.sets and not run.budget.exhausted():
            models = [tester.everything ^ missing for missing in lacking.sets]
            if steps and len(minimal.sets) <= len(models):
                models = list(minimal.sets)
            steps.append({"tested": 0, "accepted": 0})
            for model in models:
                if run.budget.exhausted():
                    break
                run.budget.spend(1)
                steps[-1]["tested"] += 1
                if tester.describe(model)["p_value"] >= self.alpha:
                    steps[-1]["accepted"] += 1
                    accepted = [other for other in accepted if model & ~other] + [model]
                    minimal.must_avoid(model)
                    lacking.must_meet(model)
                else:
                    lacking.must_avoid(tester.everything ^ model)
                    minimal.must_meet(tester.everything ^ model)
        run.end((run.budget.exhausted() if minimal.sets else None) or "finished")
        run.details["steps"] = steps
        return self._report(run, tester, accepted)

    def advance(self, run: Run) -> list[Genome]:
        """Keep the answer, which the first generation has found."""
        return run.population

    def _report(self, run: Run, tester: _Tester, accepted: list[int]) -> list[Genome]:
        accepted.sort(key=lambda model: tester.score.evaluate(tester.masks(model)))
        population = [run.evaluate(run.encode(tester.masks(model))) for model in accepted]
        models = run.details["models"] = [
            {"formula": to_formula(individual.to_graph()), **tester.describe(model)}
            for individual, model in zip(population, accepted, strict=True)
        ]
        so_far = "" if run.stop_reason == "finished" else " so far"
        line = "  {formula}  (deviance {deviance:.2f}, df {df}, p = {p_value:.3f})"
        run.details["summary"] = [
            f"Minimal models accepted{so_far} at level {self.alpha:g}: {len(models)}",
            *(line.format(**model) for model in models[:_MOST_PRINTED]),
        ]
        return population


class _Tester:
    """Tests the graphs of a run's space, each given as a set of its open pairs."""

    def __init__(self, run: Run) -> None:
        self.space, score = undirected_space(run), run.problem.score
        is_summarised = score.dataset.n_discrete < score.source.n_discrete
        if isinstance(score, PseudoLikelihood) or is_summarised:
            # Such a score ranks the models, but only the table's own likelihood has a deviance.
            score = score_for(self.space.kind, score.source, score="bic")
            if score.dataset.names != self.space.names:
                raise EvographError('Edwards-Havránek needs complete rows. Pass missing="drop".')
        if not isinstance(score, UndirectedScore):
            raise EvographError("Edwards-Havránek tests likelihoods, so it needs a built-in score.")
        if self.space.decomposable:
            raise EvographError(
                "Edwards-Havránek cannot keep to decomposable models, as the union of two need not "
                'be decomposable. Use algorithm="backward" or the default.'
            )
        self.score, self._test = score, DevianceTest.on(score.dataset, shared=score.shared)
        if self._test.obstacle:
            raise EvographError(f"Edwards-Havránek cannot test models: {self._test.obstacle}.")
        self._pairs = self.space.open_pairs.tolist()
        self.everything = (1 << len(self._pairs)) - 1

    def masks(self, model: int) -> Masks:
        """Give the model's graph."""
        return flipped(self.space.required, [self._pairs[pair] for pair in members(model)])

    def describe(self, model: int) -> dict[str, Any]:
        """Give the model's deviance, degrees of freedom and p-value."""
        with watching(lambda: False):  # a fit that is given up would pass for an unbounded one
            fit, n_params, _ = self.score.measure(self.masks(model))
        if fit == math.inf:
            formula = to_formula(self.space.decode(self.masks(model)))
            raise EvographError(f"Edwards-Havránek cannot test {formula}, which has no fit.")
        return {
            "deviance": self._test.deviance(fit),
            "df": self._test.n_params - int(n_params),
            "p_value": self._test.p_value(fit, n_params),
        }
