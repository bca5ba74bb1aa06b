"""The backstop, and the prover's only clock. It can end the work, but never steers it."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sympy.core import random

from symbounds.statements.reals import LOCK

_deadline = math.inf  # for the thread that holds `LOCK`


class OutOfTime(BaseException):
    """No `Exception`, so that no part of the search takes it for an answer and goes on."""


def seconds_left() -> float:
    """Raises `OutOfTime` if there are none."""
    if (left := _deadline - time.monotonic()) <= 0:
        raise OutOfTime
    return left


@contextmanager
def alone(seconds: float = math.inf) -> Iterator[None]:
    """The prover to ourselves for at most so long, with SymPy's random draws the same each time."""
    global _deadline
    with LOCK:
        generators = [random.rng, getattr(random, "_assumptions_rng", random.rng)]
        before, states = _deadline, [x.getstate() for x in generators]
        _deadline = min(before, time.monotonic() + seconds)
        random.seed(0)
        try:
            yield
        finally:
            _deadline = before
            for generator, state in zip(generators, states, strict=True):
                generator.setstate(state)
