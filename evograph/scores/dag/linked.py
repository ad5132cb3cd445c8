"""One model that stands for each node's own, so that the search is compiled once for them all."""

import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evograph.foundation.arrays import Ints
from evograph.numerics.jit.compiled import lean_kernel
from evograph.numerics.jit.linking import IMAGE_WORDS, bridge, store_image
from evograph.scores.dag.local import Changes, local_terms, scan_changes
from evograph.scores.score import Penalties

__all__ = ["LinkedModel"]

_TERMS, _SCAN, _IMAGE = range(3)
_NODES = np.zeros(1, np.int64)
_terms_address, _call_terms = bridge(local_terms, (0.0, 0.0), (0, _NODES))
_scan_address, _call_scan = bridge(
    scan_changes, (0.0, 0), (Penalties(0.0, 0.0), 0, 0, _NODES, Changes.allocate(0))
)


@lean_kernel
def _link(model: Any, image: int) -> tuple[int, int, int]:
    store_image(model, image)
    return _terms_address(model), _scan_address(model), image


class LinkedModel(NamedTuple):
    """By node, the addresses of its model's two methods, and of that model as kernels see it."""

    links: Ints

    @classmethod
    def to(cls, models: Sequence[Any]) -> LinkedModel:
        """Link each node to a model, whose arrays then live as long as the link."""
        distinct = {id(model): model for model in models}
        images = {key: np.zeros(IMAGE_WORDS, np.int64) for key in distinct}
        addresses = {key: _link(model, images[key].ctypes.data) for key, model in distinct.items()}
        links = np.array([addresses[id(model)] for model in models], np.int64)
        weakref.finalize(links, id, (distinct, images))  # a finaliser holds on to its arguments
        return cls(links)

    def local_terms(self, node: int, parents: Ints) -> tuple[float, float]:
        """Give the node's fit and free parameters."""
        link = self.links[node]
        terms: tuple[float, float] = _call_terms(link[_TERMS], link[_IMAGE], (node, parents))
        return terms

    def scan_changes(
        self, penalties: Penalties, node: int, size: int, candidates: Ints, changes: Changes
    ) -> tuple[float, int]:
        """Rate every one-parent change."""
        link, arguments = self.links[node], (penalties, node, size, candidates, changes)
        answer: tuple[float, int] = _call_scan(link[_SCAN], link[_IMAGE], arguments)
        return answer
