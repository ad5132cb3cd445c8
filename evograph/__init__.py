"""Find the graph behind a table of data by evolutionary search."""

lazy from evograph import algorithms
lazy from evograph.algorithms.algorithm import Algorithm
lazy from evograph.algorithms.annealing import Annealing
lazy from evograph.algorithms.elitist import Elitist
lazy from evograph.algorithms.islands import Islands
lazy from evograph.algorithms.memetic import Memetic
lazy from evograph.algorithms.nsga2 import Nsga2
lazy from evograph.algorithms.peer import Peer
lazy from evograph.algorithms.semga import Semga
lazy from evograph.algorithms.tempering import Tempering
lazy from evograph.data.dataset import Dataset
lazy from evograph.families.discrete.bdeu import BDeu
lazy from evograph.families.gaussian.bge import BGe
lazy from evograph.foundation.errors import EvographError
lazy from evograph.genomes.choice import AdaptiveOneOf, OneOf, select_roulette, select_tournament
lazy from evograph.genomes.edge_marks import EdgeMarks
lazy from evograph.genomes.edge_states import EdgeStates
lazy from evograph.genomes.genome import (
    Genome,
    adjacency_from_masks,
    masks_from_adjacency,
    repaired,
)
lazy from evograph.genomes.ordering import Ordering
lazy from evograph.genomes.problem import Problem, evaluate
lazy from evograph.genomes.toolbox import (
    dag_problem,
    dag_toolbox,
    pag_problem,
    pag_toolbox,
    toolbox_for,
    undirected_problem,
    undirected_toolbox,
)
lazy from evograph.genomes.triangle import Triangle
lazy from evograph.graphs.distances import compare, shd
lazy from evograph.graphs.error_rates import error_rates
lazy from evograph.graphs.formats import read_graph
lazy from evograph.graphs.graph import Graph
lazy from evograph.graphs.knowledge import Knowledge
lazy from evograph.graphs.pags import to_mag, to_pag
lazy from evograph.graphs.patterns import to_dag, to_pattern
lazy from evograph.graphs.queries import (
    adjustment_set,
    d_separated,
    is_adjustment_set,
    markov_blanket,
)
lazy from evograph.graphs.space import Space
lazy from evograph.learn import learn_dag, learn_pag, learn_undirected
lazy from evograph.models.effects import effect
lazy from evograph.models.files import read_model
lazy from evograph.models.fit import fit
lazy from evograph.models.independences import independences
lazy from evograph.models.simulation.dags import (
    simulate_additive,
    simulate_conditional_gaussian,
    simulate_discrete,
    simulate_mixed,
)
lazy from evograph.models.simulation.hidden import simulate_hidden
lazy from evograph.models.simulation.linear import example, random_dag, simulate_linear
lazy from evograph.models.simulation.undirected import random_graph, simulate_undirected
lazy from evograph.numerics.randomness import seeded
lazy from evograph.results.frontier import Frontier
lazy from evograph.results.posterior import Posterior
lazy from evograph.results.result import Result
lazy from evograph.runs.bookkeeping import diversity
lazy from evograph.runs.run import Run
lazy from evograph.search.budget import Budget, Stop
lazy from evograph.studies.running import ablate, run_study
lazy from evograph.studies.stability import edge_stability
lazy from evograph.studies.study import Study
lazy from evograph.studies.variants import Variant, grid, leave_one_out

__all__ = [
    "AdaptiveOneOf",
    "Algorithm",
    "Annealing",
    "BDeu",
    "BGe",
    "Budget",
    "Dataset",
    "EdgeMarks",
    "EdgeStates",
    "Elitist",
    "EvographError",
    "Frontier",
    "Genome",
    "Graph",
    "Islands",
    "Knowledge",
    "Memetic",
    "Nsga2",
    "OneOf",
    "Ordering",
    "Peer",
    "Posterior",
    "Problem",
    "Result",
    "Run",
    "Semga",
    "Space",
    "Stop",
    "Study",
    "Tempering",
    "Triangle",
    "Variant",
    "ablate",
    "adjacency_from_masks",
    "adjustment_set",
    "algorithms",
    "compare",
    "d_separated",
    "dag_problem",
    "dag_toolbox",
    "diversity",
    "edge_stability",
    "effect",
    "error_rates",
    "evaluate",
    "example",
    "fit",
    "grid",
    "independences",
    "is_adjustment_set",
    "learn_dag",
    "learn_pag",
    "learn_undirected",
    "leave_one_out",
    "markov_blanket",
    "masks_from_adjacency",
    "pag_problem",
    "pag_toolbox",
    "random_dag",
    "random_graph",
    "read_graph",
    "read_model",
    "repaired",
    "run_study",
    "seeded",
    "select_roulette",
    "select_tournament",
    "shd",
    "simulate_additive",
    "simulate_conditional_gaussian",
    "simulate_discrete",
    "simulate_hidden",
    "simulate_linear",
    "simulate_mixed",
    "simulate_undirected",
    "to_dag",
    "to_mag",
    "to_pag",
    "to_pattern",
    "toolbox_for",
    "undirected_problem",
    "undirected_toolbox",
]
