"""A run's dealings with the person at the terminal: the progress bars."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

lazy from tqdm import tqdm

lazy from evograph.runs.run import Run

__all__ = ["counted", "progress_bar"]


def _is_shown(shown: bool | None) -> bool:
    return sys.stderr is not None and sys.stderr.isatty() if shown is None else shown


def counted[Item](
    items: Iterable[Item], total: int, unit: str, shown: bool | None
) -> Iterable[Item]:
    """Pass items through a progress bar. With ``shown`` None, only a terminal gets one."""
    if not _is_shown(shown):
        return items

    return tqdm(items, total=total, unit=unit, leave=False)


@contextmanager
def progress_bar(run: Run, shown: bool | None) -> Iterator[Callable[[], None]]:
    """Give a function that redraws the bar. With ``shown`` None, only a terminal gets one."""
    if not _is_shown(shown):
        yield lambda: None
        return

    layout = "{percentage:3.0f}%|{bar:24}| {elapsed} {desc}"
    with tqdm(total=1.0, bar_format=layout, leave=False, miniters=0, desc="searching") as bar:

        def redraw() -> None:
            bar.desc = f"generation {run.generation}, best score {run.best_score:.2f}"
            bar.n = run.share_done()
            bar.update(0)

        yield redraw
