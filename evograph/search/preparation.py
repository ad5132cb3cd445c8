"""Time limits and Ctrl-C while a score is set up, before there is a run to watch them."""

import math
import operator
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from evograph.search.budget import Budget

__all__ = ["Preparation", "deferred_interrupt"]

_GRACE_SECONDS = 0.25  # of the processor, so that a small table always gets its proper score


@contextmanager
def deferred_interrupt(budget: Budget) -> Iterator[None]:
    """Let the first Ctrl-C exhaust the budget, so that the search ends tidily; the next raises."""

    def interrupt(*_: object) -> None:
        if budget.interrupted:
            raise KeyboardInterrupt
        budget.interrupted = True

    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


class Preparation(Budget):
    """The budget of the pilots that define a score. Only a caller's time or Ctrl-C can end it.

    Parameters
    ----------
    caller
        The budget whose limits on time count.
    share
        How much of the caller's remaining time may be used.

    Attributes
    ----------
    was_cut
        Why some work was told to stop, if any was. The score is then not the table's proper one.
    """

    def __init__(self, caller: Budget | None, share: float = 1.0) -> None:
        super().__init__()
        self._caller, self.answered = caller, True
        left = caller.time_left() if caller else ()
        self._reserves = [(1 - share) * max(own, 0) if own < math.inf else 0.0 for own in left]
        self.was_cut: str | None = None

    def out_of_time(self) -> str | None:
        """Give ``"interrupted"`` or ``"time"`` if either holds for the caller."""
        if (caller := self._caller) and not self.was_cut and self.cpu_seconds > _GRACE_SECONDS:
            is_late = any(map(operator.le, caller.time_left(), self._reserves, strict=True))
            self.was_cut = "interrupted" if caller.interrupted else "time" if is_late else None
        return self.was_cut
