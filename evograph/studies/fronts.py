"""Comparing the fronts of runs with several objectives."""

from collections.abc import Mapping

import numpy as np
lazy import moocore

from evograph.studies.trial import Key, Outcome

__all__ = ["hypervolumes"]

_REFERENCE = 1.1


def hypervolumes(outcomes: Mapping[Key, Outcome]) -> dict[Key, float]:
    """Give the share of a box that each front dominates, if any run had several objectives.

    On each problem, the best front of all runs together spans 0 to 1 in each objective, and the
    box ends at 1.1.
    """
    volumes = {}
    leaders = {
        key[1]: found for key, found in outcomes.items() if "has_several_objectives" in found
    }
    for problem, leader in leaders.items():
        signs = [-1 if name in leader["raised"] else 1 for name in leader["front"]]
        fronts = {
            key: np.column_stack(list(found["front"].values())) * signs
            for key, found in outcomes.items()
            if key[1] == problem and found.get("front", {}).keys() == leader["front"].keys()
        }
        best = moocore.filter_dominated(np.vstack(list(fronts.values())))
        lowest, spans = best.min(axis=0), np.ptp(best, axis=0)
        for key, front in fronts.items():
            scaled = (front - lowest) / np.where(spans > 0, spans, 1) / _REFERENCE
            volumes[key] = float(moocore.hypervolume(scaled, ref=np.ones(len(signs))))
    return volumes
