"""An effect in sentences."""

import math
from collections.abc import Hashable, Iterator
from typing import Any

import pandas as pd

from evograph.foundation.errors import quote

__all__ = ["describe_effect"]

_MOST_SPELLED, _LEAST_SPELLED = 3, 0.1


def describe_effect(answers: pd.DataFrame, cause: Hashable, outcome: Hashable) -> str:
    """Put the likely answers of `eg.effect` into words, and sum up the others."""
    groups = [rows for _, rows in answers.groupby(answers["adjusted_for"].map(repr), sort=False)]
    lines, others = [], []
    for place, rows in enumerate(groups):
        nodes, weight = rows["adjusted_for"].iloc[0], rows["weight"].iloc[0]
        share = "" if weight == 1 else f"With probability {_percent(weight)}: "
        if nodes is None:
            lines.append(f"{share}{cause!r} has no effect on {outcome!r}.")
        elif place and (place >= _MOST_SPELLED or weight < _LEAST_SPELLED):
            others.append(rows)
        else:
            held = f"adjusted for {quote(nodes)}" if nodes else "with no need to adjust"
            first, *rest = _clauses(rows, cause, outcome)
            lines.append(share + ";\n  ".join([first, *rest]) + f", {held}.")
    if others:
        share = _percent(sum(rows["weight"].iloc[0] for rows in others))
        estimates = pd.DataFrame([rows["estimate"].to_numpy() for rows in others])
        ends = (
            dict.fromkeys(f"{end:+.3g}" for end in (e.min(), e.max())) for _, e in estimates.items()
        )
        spans = "; ".join(map(" to ".join, ends))
        lines.append(f"With probability {share}: other adjustments, which give {spans}.")
    if (unlisted := 1 - sum(rows["weight"].iloc[0] for rows in groups)) > 0.005:
        lines.append(f"With probability {_percent(unlisted)}: rare graphs that were not tried.")
    lines[0] = lines[0][0].upper() + lines[0][1:]
    return "\n".join([*lines, "This assumes that the table holds every common cause of the two."])


def _clauses(rows: pd.DataFrame, cause: Hashable, outcome: Hashable) -> Iterator[str]:
    row: Any
    for row in rows.itertuples():
        change = f"changing {cause!r} from {row.change.replace(' -> ', ' to ')}"
        change = f"raising {cause!r} by 1" if row.change == "+1" else change
        what = f"the probability of {outcome!r} = {row.level}" if "level" in rows else repr(outcome)
        if math.isnan(row.estimate):
            yield f"the rows cannot tell what {change} does to {what}"
            continue
        digits = max(1 - math.floor(math.log10((row.high - row.low) / 2 or 1)), 0)
        estimate, low, high = (f"{x:+,.{digits}f}" for x in (row.estimate, row.low, row.high))
        yield f"{change} changes {what} by {estimate} (95% interval {low} to {high})"


def _percent(share: float) -> str:
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{share:.1%}"
