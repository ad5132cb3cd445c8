from .data.dataset import Dataset as Dataset
from .foundation.errors import EvographError as EvographError
from .foundation.randomness import seeded as seeded
from .graphs.graph import Graph as Graph
from .graphs.patterns import to_dag as to_dag
from .graphs.patterns import to_pattern as to_pattern
