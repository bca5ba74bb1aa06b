"""From a problem to a verdict, in this process: proof and refutation take turns, each with rising effort."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy import Basic, Expr, S

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.signs import pruned
from symbounds.errors import DomainError
from symbounds.notation.write.text import text
from symbounds.numeric.balls.evaluate import digits
from symbounds.prover.display import relation
from symbounds.prover.explain import explain, statement
from symbounds.prover.kernel.base import ANY, EQ, GT, Fact, Rejected
from symbounds.prover.kernel.checker import Proof, check
from symbounds.prover.kernel.goals import Goal
from symbounds.prover.kernel.problem import Problem
from symbounds.prover.kernel.signs import shows
from symbounds.prover.kernel.terms import BySign, Head, leaves, size
from symbounds.prover.kernel.translate import Translator
from symbounds.prover.refute.refuter import EFFORTS, Refuter, Witness
from symbounds.prover.refute.repairs import repairs
from symbounds.prover.search.budget import Budget, Exhausted
from symbounds.prover.search.deepening import DEEPEST, Search, is_proved
from symbounds.prover.search.samples import cloud
from symbounds.prover.vacuity import Contradiction, unmet
from symbounds.results import Point, Status, Step, Verdict

QUICK_WORK = 300
# Each effort at a counterexample is made after this much work on a proof, or this share of the time.
_REFUTE_AFTER = ((40, 0.02), (200, 0.08), (900, 0.25), (3000, 0.55))
_LONGEST_TURN = (0.05, 0.1, 0.2, 0.15)


class _Refuted(Exception):
    """Carries a witness out of the search for a proof."""


def verdicts(
    problem: Problem, budget: Budget, where_defined: bool, hints: bool, prune: bool = True
) -> Iterator[Verdict]:
    """Better and better verdicts, so that whenever the work is stopped the latest one stands."""
    attempt = _Attempt(problem, budget, where_defined, prune)
    try:
        yield from attempt.run()
    except Exhausted:
        return
    except Rejected as limit:
        yield attempt.verdict("undecided", reason=f"The prover cannot take this claim: {limit}.")
    if attempt.witness and hints:
        found = tuple(
            repairs(
                problem,
                attempt.witness,
                lambda near: is_proved(near, Budget(QUICK_WORK / 3, budget.deadline), 2),
            )
        )
        yield from [replace(attempt.refuted(attempt.witness), hints=found)] if found else []


class _Attempt:
    def __init__(self, problem: Problem, budget: Budget, where_defined: bool, prune: bool) -> None:
        self.problem, self.budget, self.where_defined = problem, budget, where_defined
        self.search = Search(budget, prune, self._interlude)
        self._refuter: Refuter | None = None
        self._efforts, self._start, self._lent = 0, time.monotonic(), 0.0
        self.witness: Witness | None = None

    def verdict(self, status: Status, **fields: Any) -> Verdict:
        return replace(Verdict(status, self.problem.claim, self.problem.assumptions), **fields)

    def run(self) -> Iterator[Verdict]:
        if self._is_impossible(self.problem):
            raise _impossible(self.problem)
        try:
            yield from self._deepen()
        except _Refuted as found:
            self.witness = found.args[0]
            yield self.refuted(found.args[0])

    def _deepen(self) -> Iterator[Verdict]:
        goals, partly, reported = self.problem.goals(), False, None
        for depth in range(DEEPEST + 1):
            stuck = [goal for goal in goals if self.search.prove(goal, depth) is None]
            if not stuck:
                yield from self._proved(self.problem)
                return
            if not partly and stuck[0 if depth else -1] != reported:
                reported = stuck[0 if depth else -1]
                yield self._open(reported, "No proof or counterexample was found within the limit")
            self._refute(1)
            hopeless = any(map(self.search.hopeless, stuck))
            narrower = self._where_defined(stuck) if not partly and (depth or hopeless) else None
            if narrower and all(self.search.prove(goal, depth) for goal in narrower.goals()):
                self._refute(2)
                partly = True
                yield from self._partly_proved(narrower)
                hopeless = hopeless or self._is_needed(narrower)
            if partly and (hopeless or (self.where_defined and depth > 2)):
                return
            if hopeless:
                self._refute(2)
                if not narrower or any(map(self.search.hopeless, narrower.goals())):
                    break
        self._refute(EFFORTS)
        if not partly:
            yield self._open(stuck[0], "No proof or counterexample was found")

    def _interlude(self) -> None:
        """The refuter's turn. It gets only so much of the time, which is not counted as the search's."""
        now, allowed = time.monotonic(), self.budget.deadline - self._start
        used = (now - self._start - self._lent) / (allowed or 1)
        due = sum(self.search.spent > work or used > share for work, share in _REFUTE_AFTER)
        if due > self._efforts:
            self._refute(due, now + allowed * _LONGEST_TURN[due - 1])
            self._lent += time.monotonic() - now

    def _refute(self, efforts: int, until: float = math.inf) -> None:
        """Make those of the first so many efforts at a counterexample that are still to be made."""
        while self._efforts < efforts:
            self._refuter = self._refuter or Refuter(self.problem, self.budget)
            self._efforts += 1
            if witness := self._refuter.find(self._efforts - 1, until):
                raise _Refuted(witness)

    def _is_impossible(self, problem: Problem) -> bool:
        """Whether the assumptions are proved to contradict each other."""
        absurd = Goal(problem.context(), S.Zero, GT)
        nothing = problem.asking(S.false, problem.assumptions)
        return not cloud(absurd).count and is_proved(nothing, Budget(QUICK_WORK / 3, self.budget.deadline), 3)

    def _where_defined(self, stuck: Sequence[Goal]) -> Problem | None:
        """The problem, with the conditions for the claim to be defined that are not proved taken as given."""
        needs = [goal for goal in stuck if goal in self.problem.goals()[: -len(self.problem.claim)]]
        if not needs:
            return None
        extra = [self._condition_for(goal) for goal in needs]
        if any(condition is None for condition in extra):
            return None
        narrower = self.problem._replace(assumptions=merge(self.problem.assumptions, extra))
        if not self._is_impossible(narrower):
            return narrower
        # A need within a branch, or with alternatives, may be more than is necessary.
        if any(self._guards(goal) or isinstance(goal.term, BySign) for goal in needs):
            return None
        needed = _listed(tuple(relation(term, signs) for _, term, signs in needs))
        raise DomainError(f"The claim is defined nowhere under these assumptions: it needs {needed}.")

    def _guards(self, need: Goal) -> list[Fact]:
        """What is known in the branch or the sum that a need comes from, and not elsewhere."""
        last = self.problem.goals()[-1].context
        return [fact for fact in need.context.facts if not shows(*fact, last)]

    def _condition_for(self, need: Goal) -> Basic | None:
        if isinstance(need.term, BySign) and (typed := self._typed(need.term)) is not None:
            return typed
        if not need.term.is_Rational:
            return relation(need.term, need.signs)
        if guards := sorted(self._guards(need), key=lambda fact: fact.signs != EQ):
            return relation(guards[0].term, ANY & ~guards[0].signs)
        return None if _has_unknown(self.problem) else S.false

    def _is_needed(self, narrower: Problem) -> bool:
        """Whether one of the added conditions plainly can fail."""
        extra = [c for c in narrower.assumptions if c not in self.problem.assumptions]
        return any(Refuter(Problem((c,), self.problem.assumptions), self.budget).find(0) for c in extra)

    def _typed(self, term: Expr) -> Basic | None:
        """The need of the text that became this term; of alternatives, the plainest."""
        translator = Translator(self.problem.context().whole, to_prove=True)
        need = next((c for c in self.problem.defined if translator.fact(c).term == term), None)
        return min(need.args, key=size) if isinstance(need, sp.Or) else need

    def _proofs(self, problem: Problem) -> tuple[Proof, ...]:
        proofs = tuple(self.search.proofs[goal] for goal in problem.goals())
        if not check(problem, proofs):
            raise Rejected("the checker refused the proof that was found")
        return proofs

    def _proved(self, problem: Problem) -> Iterator[Verdict]:
        proofs = self._proofs(problem)

        def doubt(conditions: Conditions) -> Verdict:
            reason = "It follows from the assumptions, but they may contradict each other: no point was found"
            return self.verdict("undecided", reason=f"{reason} with {_listed(conditions)}.")

        yield from [doubt(problem.assumptions)] if problem.assumptions else []
        try:
            doubted, unchecked = unmet(problem, self.budget)
        except Contradiction:
            raise _impossible(problem) from None
        if doubted:
            yield doubt(doubted)
            return
        reason = "It is defined and true wherever the conditions hold."
        reason += f" That these can hold is taken on trust: {_listed(unchecked)}." if unchecked else ""
        yield self.verdict(
            "proved",
            conditions=problem.assumptions,
            steps=explain(problem, proofs),
            reason=reason,
            proof=(problem, proofs),
        )

    def _partly_proved(self, narrower: Problem) -> Iterator[Verdict]:
        if self.where_defined:
            yield from self._proved(narrower)
            return
        self._proofs(narrower)
        extra = _listed(pruned(tuple(c for c in narrower.assumptions if c not in self.problem.assumptions)))
        yield self.verdict(
            "undecided", reason=f"It holds for {extra}, which it needs to be defined: assume that."
        )

    def _open(self, goal: Goal, opening: str) -> Verdict:
        claims = dict(zip(self.problem.goals()[::-1], self.problem.claim[::-1], strict=False))
        if goal in claims:
            left = f"left open: {_listed((claims[goal],))}"
        elif goal.term.is_Rational or goal.term.has(BySign):
            left = "the claim is not known to be defined everywhere"
        else:
            left = f"left open: {_listed((statement(goal),))}, which the claim needs to be defined"
        return self.verdict("undecided", reason=f"{opening}; {left}.")

    def refuted(self, witness: Witness) -> Verdict:
        point = Point(sorted(witness.point.items(), key=lambda item: str(item[0])))
        at = _listed(tuple(sp.Eq(x, value, evaluate=False) for x, value in point.items()))
        sides = _sides(witness)
        reason = f"It fails at {at}." if point else "It is false."
        steps = (Step(witness.relation, "fails here, where the sides are #1 and #2", sides),) if sides else ()
        return self.verdict("refuted", counterexample=point, sides=sides, steps=steps, reason=reason)


def _impossible(problem: Problem) -> DomainError:
    return DomainError(f"The assumptions cannot all hold: {_listed(problem.assumptions)}. Drop or mend one.")


def _has_unknown(problem: Problem) -> bool:
    return any(
        isinstance(x, Head) and not x.total
        for goal in problem.goals()[-len(problem.claim) :]
        for x in leaves(goal.term)
    )


def _sides(witness: Witness) -> tuple[Expr, Expr] | None:
    """The two sides, to enough digits to tell them apart if some hundreds do."""
    if not isinstance(witness.relation, sp.Rel):
        return None
    with suppress(DomainError):
        found = [tuple(digits(side, witness.point, n) for side in witness.relation.args) for n in (6,)]
        for n in (12, 20, 30, 50, 100, 200, 400, 800):
            if str(found[-1][0]) != str(found[-1][1]):
                return found[-1]
            found.append(tuple(digits(side, witness.point, n) for side in witness.relation.args))
        return found[0]
    return None


def _listed(conditions: Conditions | tuple[Basic, ...]) -> str:
    return ", ".join(map(text, conditions))
