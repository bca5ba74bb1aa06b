"""A refutation stands only if the claim also fails under each other reading of its text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from symbounds.errors import DomainError
from symbounds.prover import decide
from symbounds.prover.search.budget import Budget
from symbounds.results import Verdict
from symbounds.statements.statement import Statement


def verdicts(
    statement: Statement,
    others: Sequence[tuple[Statement, str]],
    budget: Budget,
    where_defined: bool,
    hints: bool,
) -> Iterator[Verdict]:
    """A proof needs no such care, since each other reading is a special case of the first."""
    for verdict in decide.verdicts(statement, budget, where_defined, hints):
        if verdict.status == "refuted":
            for other, reason in others:
                yield Verdict("undecided", reason=reason, statement=statement)
                if not _fails(other, budget):
                    return
            others = ()
        yield verdict


def _fails(statement: Statement, budget: Budget) -> bool:
    try:
        return any(
            verdict.status == "refuted" for verdict in decide.verdicts(statement, budget, False, False)
        )
    except DomainError:  # That reading makes no sense.
        return True
