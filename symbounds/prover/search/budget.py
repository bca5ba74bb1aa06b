"""How much work a search may take. Work is counted, never timed, so it is the same in every run."""

from __future__ import annotations

import math

from symbounds.prover.kernel.clock import seconds_left

QUICK_WORK = 300


class Exhausted(Exception):
    """The work allowed is used up."""


class Budget:
    """So much work, of which a second holds some hundreds. What is spent is taken from `within` too."""

    def __init__(self, work: float = math.inf, within: Budget | None = None) -> None:
        self.work, self._within = work, within

    def spend(self, work: float = 1) -> None:
        seconds_left()
        self.work -= work
        if self._within:
            self._within.spend(work)
        if self.work < 0:
            raise Exhausted
