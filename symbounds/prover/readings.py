"""A refutation stands only if the claim also fails when names such as `x_n` are read as entries."""

from __future__ import annotations

from collections.abc import Iterator

from symbounds.errors import DomainError
from symbounds.prover import decide
from symbounds.prover.search.budget import Budget
from symbounds.results import Verdict
from symbounds.statements.statement import Statement


def verdicts(
    statement: Statement, other: Statement | None, budget: Budget, where_defined: bool, hints: bool
) -> Iterator[Verdict]:
    """A proof needs no such care, since one for unrelated names holds for entries too."""
    for verdict in decide.verdicts(statement, budget, where_defined, hints):
        if verdict.status == "refuted" and other is not None:
            names = ", ".join(x.name for x in statement.names if x not in other.names)
            reason = (
                f"It fails if {names} are unrelated names, but they may be entries of a sequence. "
                'If they are, write an index in square brackets, or add "for all" to an assumption; '
                "if not, rename them."
            )
            yield Verdict("undecided", reason=reason, statement=statement)
            if not _fails(other, budget):
                return
            other = None
        yield verdict


def _fails(statement: Statement, budget: Budget) -> bool:
    try:
        return any(
            verdict.status == "refuted" for verdict in decide.verdicts(statement, budget, False, False)
        )
    except DomainError:  # That reading makes no sense.
        return True
