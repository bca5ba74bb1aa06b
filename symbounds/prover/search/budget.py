"""How much work, and how much time, a search may take."""

from __future__ import annotations

import math
import time

QUICK_WORK = 300


class Exhausted(Exception):
    """The work or the time allowed is used up."""


class Budget:
    """An amount of work, the same in every run, and perhaps a time of `time.monotonic` to stop at."""

    def __init__(self, work: float = math.inf, deadline: float = math.inf) -> None:
        self.work, self.deadline = work, deadline

    def share(self, work: float) -> Budget:
        """So much work for a side question, by the same time."""
        return Budget(work, self.deadline)

    def spend(self, work: float = 1) -> None:
        self.work -= work
        if self.work < 0 or time.monotonic() > self.deadline:
            raise Exhausted
