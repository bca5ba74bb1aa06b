"""The search for a proof: iterative deepening over the moves. Nothing here is trusted."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator
from contextlib import suppress

from sympy import Expr

from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.checker import Proof, check, premises
from symbounds.prover.kernel.goals import FALSE, Goal
from symbounds.prover.kernel.problem import goals_of
from symbounds.prover.kernel.signs import QUICK, glance
from symbounds.prover.kernel.terms import leaves, size
from symbounds.prover.search.budget import Budget, Exhausted
from symbounds.prover.search.moves import algebra, bounds, calculus, sums
from symbounds.prover.search.moves.base import Move
from symbounds.prover.search.samples import seems_false
from symbounds.statements.statement import Statement

DEEPEST, _QUICK_DEPTH = 14, 4
_MOST_NESTED = 60
_LARGEST_GOAL = 6000


class Search:
    """`interlude` is called between steps, so that the caller may do other work as `spent` grows."""

    def __init__(
        self, budget: Budget, prune: bool = True, interlude: Callable[[], None] = lambda: None
    ) -> None:
        self.budget, self.prune, self._interlude = budget, prune, interlude
        self.spent = 0.0
        self.studied: list[Expr] = []  # the sums whose signs are being sought
        self.proofs: dict[Goal, Proof] = {}
        self.simple: set[Goal] = set()  # the goals that simplifying gave
        self._failed: dict[Goal, float] = {}  # the greatest depth tried; infinite if more cannot help
        self._moves: dict[Goal, tuple[list[Move], Iterator[Move]]] = {}
        self._path: list[Goal] = []

    def spend(self, goal: Goal, share: float = 1) -> None:
        work = share * (1 + size(goal.term) / 100)
        self.spent += work
        self.budget.spend(work)
        self._interlude()

    def hopeless(self, goal: Goal) -> bool:
        return self._failed.get(goal) == math.inf

    def prove(self, goal: Goal, depth: int) -> Proof | None:
        """A proof whose moves cost at most `depth` along each branch."""
        if goal in self.proofs:
            return self.proofs[goal]
        if self._failed.get(goal, -1) >= depth or goal in self._path or len(self._path) > _MOST_NESTED:
            return None
        self._path.append(goal)
        try:
            return self._try_moves(goal, depth)
        finally:
            self._path.pop()

    def _try_moves(self, goal: Goal, depth: int) -> Proof | None:
        hopeless = True
        for move in self._cached_moves(goal):
            if move.cost > depth:
                hopeless = False
                break
            left = self.open_goals(goal, move)
            if left is None:
                continue
            # The main premise comes last, and is the likeliest to fail.
            stuck = next(
                (
                    part
                    for part in reversed(left)
                    if self.prove(part, depth - _cost(goal, move, part)) is None
                ),
                None,
            )
            if stuck is None:
                self.proofs[goal] = Proof(
                    move.rule, move.arguments, tuple(self.proofs[part] for part in left)
                )
                return self.proofs[goal]
            hopeless &= self.hopeless(stuck)
        self._failed[goal] = math.inf if hopeless else depth
        return None

    def open_goals(self, goal: Goal, move: Move) -> tuple[Goal, ...] | None:
        """The premises of a move, unless it does not apply or one of them is false at a sample."""
        if not move.rule:
            return None
        self.spend(goal)
        left = premises(goal, move.rule, move.arguments)
        if left is None or goal in left or any(map(self.hopeless, left)):
            return None
        if move.rule == "simplify":
            self.simple.update(left[-1:])
        elif (
            self.prune
            and move.cost
            and any(not _is_plain(part) and seems_false(part) for part in reversed(left))
        ):
            return None
        return left

    def _cached_moves(self, goal: Goal) -> Iterator[Move]:
        found, source = self._moves.setdefault(goal, ([], self._all_moves(goal)))
        yield from found
        for move in source:
            found.append(move)
            yield move

    def _all_moves(self, goal: Goal) -> Iterator[Move]:
        """In order of cost. A move that loses nothing is made at once, and is the only one."""
        if _is_plain(goal):
            yield Move(0, "algebra", (QUICK,))
            return
        if size(goal.term) > _LARGEST_GOAL:
            return
        if goal not in self.simple and premises(goal, "simplify", ()) not in (None, (goal,)):
            yield Move(0, "simplify")
            return
        if move := next(_safely(algebra.forced(goal)), None):
            yield move
            return
        if self.prune and seems_false(goal):
            return
        sources = sums.sources(goal) or (*algebra.SOURCES, *bounds.SOURCES, *calculus.SOURCES)
        yield from heapq.merge(
            *(_safely(source(goal, self)) for source in sources), key=lambda move: move.cost
        )


def find_proof(statement: Statement, budget: Budget, depth: int = _QUICK_DEPTH) -> Proof | None:
    with suppress(Exhausted, Rejected):
        search, goals = Search(budget), goals_of(statement)
        for level in range(depth + 1):
            stuck = next((goal for goal in goals if search.prove(goal, level) is None), None)
            if stuck is None:
                return Proof("directly", (), tuple(search.proofs[goal] for goal in goals))
            if search.hopeless(stuck):
                break
    return None


def is_proved(statement: Statement, budget: Budget, depth: int = _QUICK_DEPTH) -> bool:
    """For a side question, which gives no verdict."""
    proof = find_proof(statement, budget, depth)
    return proof is not None and check(statement, proof, cold=False)


def _cost(goal: Goal, move: Move, premise: Goal) -> int:
    """A premise with fewer variables is a gain in itself, and so is free."""
    return 0 if len(leaves(premise.term)) < len(leaves(goal.term)) and move.rule != "lemma" else move.cost


def _is_plain(goal: Goal) -> bool:
    return FALSE in goal.context.facts or not glance(goal.term, goal.context) & ~goal.signs


def _safely(source: Iterator[Move]) -> Iterator[Move]:
    try:
        yield from source
    except Rejected:
        return
