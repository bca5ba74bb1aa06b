"""A move, and what its source may ask of the search."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

from sympy import Expr

from symbounds.prover.kernel.checker import Proof
from symbounds.prover.kernel.goals import Goal


class Move(NamedTuple):
    """A move with no rule only says that what follows costs at least this much, which defers the work."""

    cost: int
    rule: str = ""
    arguments: tuple[Any, ...] = ()


class Searching(Protocol):
    studied: list[Expr]  # the sums whose signs are being sought

    def spend(self, goal: Goal, share: float = 1) -> None: ...

    def prove(self, goal: Goal, depth: int) -> Proof | None: ...

    def open_goals(self, goal: Goal, move: Move) -> tuple[Goal, ...] | None: ...
