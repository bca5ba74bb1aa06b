"""Whether a small exact model meets a statement's assumptions, and where its claim then fails."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress

from symbounds.prover.refute.witness import decide, is_uniform
from symbounds.statements.calculus import head_of, sources
from symbounds.statements.finite import World, Written
from symbounds.statements.reals import Unsettled
from symbounds.statements.statement import Statement, flag_conditions, stated
from symbounds.statements.terms import Binder, Term, conjuncts, has, walk

Prover = Callable[[Statement], bool]


def admits(statement: Statement, world: World, proves: Prover) -> bool:
    """`proves` settles what is assumed of all real numbers.

    An assumption about endless indices must ask the same of each, so that the model extends to them all.
    """
    written = Written(world)
    flags = (c for key in world.values for c in flag_conditions(getattr(head_of(key), "flags", ()), key))
    with suppress(Unsettled):
        laws = [
            x
            for x in statement.assumptions
            if isinstance(x, Binder) and any(g.op == "integer" for g in x.guards)
        ]
        if not all(written.is_listed(law) or is_uniform(law) for law in laws):
            return False
        events = conjuncts(*map(written.surely, (*flags, *statement.assumptions)))
        plain = [x for x in events if not has([x], Binder)]
        return all(decide(x, {}) for x in plain) and all(
            proves(stated([x])) for x in events if x not in plain
        )
    return False


def failing(statement: Statement, world: World) -> tuple[Term, Term] | None:
    """A relation of the claim, and the same in numbers where it fails. The whole claim must be defined."""
    written, found = Written(world), []
    with suppress(Unsettled):
        for relation in statement.claim:
            for outcome in written.outcomes[: None if sources(relation) else 1]:
                found += [(relation, x, decide(x, {})) for x in conjuncts(written.event(relation, outcome))]
        return next(((relation, x) for relation, x, holds in found if holds is False), None)
    return None


def can_refute(statement: Statement) -> bool:
    """An unknown function refutes nothing, unless it is declared convex or smooth."""
    is_declared = functions_in(statement) == functions_in(statement, ("convex", "smooth"))
    return (
        is_declared
        and not statement.doubt
        and not has((*statement.claim, *statement.assumptions), "densities")
    )


def functions_in(
    statement: Statement, ops: Collection[str] = ("apply", "gradient", "convex", "smooth")
) -> set[Term]:
    """The names of the unknown functions that these operations take."""
    return {head_of(x.args[0]) for x, _ in walk(*statement.claim, *statement.assumptions) if x.op in ops}
