"""From a statement to a verdict: proof and refutation take turns, each with rising effort."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sympy import S

from symbounds.errors import DomainError, Impossible
from symbounds.notation.write.text import text
from symbounds.prover.defined import described, open_needs, plainest, shown
from symbounds.prover.explain.lines import statement as stated_goal
from symbounds.prover.explain.proof import explain
from symbounds.prover.hints import NumberJudge
from symbounds.prover.kernel.base import GT, Rejected
from symbounds.prover.kernel.checker import Proof, accept
from symbounds.prover.kernel.goals import Goal
from symbounds.prover.kernel.problem import context_of, goals_of
from symbounds.prover.kernel.terms import BySign
from symbounds.prover.refute.positive import at_positive_values
from symbounds.prover.refute.refuter import EFFORTS, Refuter
from symbounds.prover.refute.repairs import hinted
from symbounds.prover.refute.report import refuted
from symbounds.prover.refute.spot_check import spot_check
from symbounds.prover.search.budget import QUICK_WORK, Budget, Exhausted
from symbounds.prover.search.deepening import DEEPEST, Search, is_proved
from symbounds.prover.search.samples import cloud
from symbounds.prover.vacuity import Contradiction, unmet
from symbounds.results import Verdict
from symbounds.statements.statement import Statement, stated
from symbounds.statements.terms import FALSE, Term
from symbounds.statements.text import show

# Each effort at a counterexample is made after this much work on a proof, and may take this much itself.
_TURNS = ((40, 200), (200, 400), (700, 800), (1400, 600))
ON_TRUST = " That these can hold is taken on trust"


class _Refuted(Exception):
    """Carries a witness out of the search for a proof."""


def verdicts(
    statement: Statement, budget: Budget, where_defined: bool, hints: bool, prune: bool = True
) -> Iterator[Verdict]:
    """Better and better verdicts, so that whenever the work is stopped the latest one stands.

    Their `conditions` are only those that `where_defined` has added.
    """
    attempt = _Attempt(statement, budget, where_defined, prune)
    try:
        yield from attempt.run()
    except Exhausted:
        return
    except Rejected as limit:
        yield attempt.undecided(f"The prover cannot take this claim: {limit}.")
    except _Refuted as found:
        verdict = refuted(statement, found.args[0])
        yield verdict
        if hints:
            witness = at_positive_values(statement, found.args[0])
            yield (verdict := refuted(statement, witness))
            yield from hinted(verdict, NumberJudge(statement, witness))


def confirmed(verdict: Verdict, posed: Statement) -> Iterator[Verdict]:
    """The checker's verdict, once the statement that it proved has a model and passes a spot check."""

    def doubt(events: Sequence[Term]) -> Verdict:
        return Verdict("undecided", reason=why_doubted(events, "point"), statement=verdict.statement)

    yield from [doubt(posed.assumptions)] if posed.assumptions else []
    try:
        doubted, unchecked = unmet(posed)
    except Contradiction:
        raise impossible(verdict.statement or posed) from None
    if doubted:
        yield doubt(doubted)
        return
    spot_check(posed)
    yield replace(verdict, reason=why_proved(unchecked))


def why_doubted(events: Sequence[Term], sought: str) -> str:
    reason = "It follows from the assumptions, but they may contradict each other"
    return f"{reason}: no {sought} was found with {_listed(events)}."


def why_proved(trusted: Sequence[Term]) -> str:
    reason = "It is defined and true wherever the conditions hold."
    return f"{reason}{ON_TRUST}: {_listed(trusted)}." if trusted else reason


def is_impossible(statement: Statement) -> bool:
    """Whether the assumptions are quickly proved to contradict each other."""
    absurd = Statement((FALSE,), statement.assumptions)
    return not cloud(Goal(context_of(absurd), S.Zero, GT)).count and is_proved(
        absurd, Budget(QUICK_WORK / 3), 3
    )


class _Attempt:
    def __init__(self, statement: Statement, budget: Budget, where_defined: bool, prune: bool) -> None:
        self.statement, self.budget, self.where_defined = statement, budget, where_defined
        self.search = Search(budget, prune, self._interlude)
        self._refuter: Refuter | None = None
        self._narrower: list[Statement] | None = None
        self._efforts = 0

    def undecided(self, reason: str) -> Verdict:
        return Verdict("undecided", reason=reason, statement=self.statement)

    def run(self) -> Iterator[Verdict]:
        if is_impossible(self.statement):
            raise impossible(self.statement)
        goals, partly, reported = goals_of(self.statement), False, None
        for depth in range(DEEPEST + 1):
            stuck = [goal for goal in goals if self.search.prove(goal, depth) is None]
            if not stuck:
                yield from self._proved(self.statement)
                return
            if not partly and stuck[0 if depth else -1] != reported:
                reported = stuck[0 if depth else -1]
                yield self._open(reported, "No proof or counterexample was found within the limit")
            self._refute(1)
            hopeless = any(map(self.search.hopeless, stuck))
            is_partial = stuck[0] in goals[: -len(self.statement.claim)]
            options = self._where_defined() if is_partial and (depth or hopeless) else []
            found = next((x for x in options if all(self.search.prove(g, depth) for g in goals_of(x))), None)
            if found and self.where_defined and found == options[0]:
                self._refute(2)
                yield from self._proved(found)
                return
            if found and not partly:
                self._refute(2)
                partly, extra = True, self._added(found)
                needed = described(extra)
                yield self.undecided(f"It holds for {needed}, which it needs to be defined: assume that.")
                hopeless = hopeless or any(map(self._can_fail, extra))
            if partly and hopeless and not self.where_defined:
                return
            if hopeless:
                self._refute(2)
                if all(any(map(self.search.hopeless, goals_of(x))) for x in options):
                    break
        self._refute(EFFORTS)
        if not partly:
            yield self._open(stuck[0], "No proof or counterexample was found")

    def _interlude(self) -> None:
        """The refuter's turn, if one is due."""
        due = sum(self.search.spent > after for after, _ in _TURNS)
        if due > self._efforts:
            self._refute(due, _TURNS[due - 1][1])

    def _refute(self, efforts: int, work: float = math.inf) -> None:
        """Make those of the first so many efforts at a counterexample that are still to be made."""
        while self._efforts < efforts:
            self._refuter = self._refuter or Refuter(self.statement, self.budget)
            self._efforts += 1
            if witness := self._refuter.find(self._efforts - 1, work):
                raise _Refuted(witness)

    def _where_defined(self) -> list[Statement]:
        """The statement narrowed to just where its claim is defined, and to the plainest part of that."""
        if self._narrower is None:
            needed = open_needs(self.statement)
            exact, plain = (self.statement.assuming(*x) for x in (needed, map(plainest, needed)))
            if needed and is_impossible(exact):
                listed = described(needed)
                raise DomainError(f"The claim is defined nowhere under these assumptions: it needs {listed}.")
            is_useful = plain != exact and not is_impossible(plain)
            self._narrower = [exact] * bool(needed and (self.where_defined or not is_useful)) + [
                plain
            ] * is_useful
        return self._narrower

    def _added(self, narrower: Statement) -> tuple[Term, ...]:
        return narrower.assumptions[len(self.statement.assumptions) :]

    def _can_fail(self, need: Term) -> bool:
        return bool(Refuter(stated([need], settled=self.statement.assumptions), self.budget).find(0))

    def _proved(self, statement: Statement) -> Iterator[Verdict]:
        proof = Proof("directly", (), tuple(self.search.proofs[goal] for goal in goals_of(statement)))
        verdict = accept(statement, proof)
        for found in confirmed(verdict, statement):
            steps = explain(statement, verdict.proof.parts) if found.status == "proved" else ()
            yield replace(found, steps=steps, conditions=shown(self._added(statement)))

    def _open(self, goal: Goal, opening: str) -> Verdict:
        claims = dict(zip(goals_of(self.statement)[::-1], self.statement.claim[::-1], strict=False))
        if goal in claims:
            left = f"left open: {_listed([claims[goal]])}"
        elif goal.term.is_Rational or goal.term.has(BySign):
            left = "the claim is not known to be defined everywhere"
        else:
            left = f"left open: {text(stated_goal(goal))}, which the claim needs to be defined"
        return self.undecided(f"{opening}; {left}.")


def impossible(statement: Statement) -> Impossible:
    return Impossible(f"The assumptions cannot all hold: {_listed(statement.assumptions)}. Drop or mend one.")


def _listed(events: Sequence[Term]) -> str:
    return ", ".join(map(show, events))
