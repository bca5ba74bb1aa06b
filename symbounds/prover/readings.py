"""A refutation stands only if the claim also fails under each other reading of its text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from symbounds.errors import DomainError
from symbounds.prover import decide, matrices
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.refute.refuter import Refuter
from symbounds.prover.refute.report import refuted
from symbounds.prover.search.budget import Budget, Exhausted
from symbounds.results import Verdict
from symbounds.statements.statement import Statement, indices_of
from symbounds.statements.terms import Binder, has

_FIRST_TURN, _SECOND_TURN = 150, 1000


def verdicts(
    statement: Statement,
    others: Sequence[tuple[Statement, str]],
    budget: Budget,
    where_defined: bool,
    hints: bool,
) -> Iterator[Verdict]:
    """A proof needs no such care, since each other reading is a special case of the first."""
    for verdict in _judged(statement, budget, where_defined, hints):
        if verdict.status == "refuted":
            for other, reason in others:
                yield Verdict("undecided", reason=reason, statement=statement)
                if not _fails(other, budget):
                    return
            others = ()
        yield verdict


def refutations(statement: Statement, budget: Budget) -> Iterator[Verdict]:
    """The first effort at a counterexample to the first reading, which is enough to raise a suspicion."""
    with suppress(Exhausted, Rejected):
        if statement.has_matrices:
            return
        if witness := Refuter(statement, budget).find(0):
            yield refuted(statement, witness)


def _judged(statement: Statement, budget: Budget, where_defined: bool, hints: bool) -> Iterator[Verdict]:
    """A claim about sums, or from an assumption on all real numbers, gets a turn in the calculus too."""
    if statement.has_matrices:
        yield from matrices.verdicts(
            statement, budget, hints, lambda x: _judged(x, budget, where_defined, False)
        )
        return
    if statement.is_typed:
        from symbounds.prover.calculus import decide as calculus

        yield from calculus.verdicts(statement, budget, where_defined, hints)
        return
    laws = (x for x in statement.assumptions if isinstance(x, Binder))
    if has(statement.claim, "sum") or any(not indices_of(law.body) for law in laws):
        for turn in (
            decide.verdicts(statement, Budget(_FIRST_TURN), where_defined, hints),
            _by_calculus(statement),
        ):
            verdict = None
            for verdict in turn:
                yield verdict
            if verdict is not None and verdict.status != "undecided":
                return
    yield from decide.verdicts(statement, budget, where_defined, hints)


def _by_calculus(statement: Statement) -> Iterator[Verdict]:
    """It is imported only once its turn comes, since it brings in NumPy."""
    from symbounds.prover.calculus import decide as calculus

    yield from calculus.proofs(statement, Budget(_SECOND_TURN))


def _fails(statement: Statement, budget: Budget) -> bool:
    try:
        return any(verdict.status == "refuted" for verdict in _judged(statement, budget, False, False))
    except DomainError:  # That reading makes no sense.
        return True
