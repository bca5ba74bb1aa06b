"""Whether the assumptions can all hold. A proof from assumptions that cannot is no proof of anything."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from symbounds.prover.kernel.base import Rejected, cached
from symbounds.prover.refute.refuter import EFFORTS, Refuter
from symbounds.prover.refute.witness import is_recurrence, is_uniform, laws_of
from symbounds.prover.search.budget import Budget
from symbounds.prover.search.deepening import DEEPEST, is_proved
from symbounds.statements.statement import Statement, linked
from symbounds.statements.terms import (
    DENIED,
    FALSE,
    TRUE,
    Binder,
    External,
    Term,
    Uninterpreted,
    Variable,
    call,
    denied,
    has,
    walk,
)
from symbounds.statements.text import show

Events = tuple[Term, ...]

_MOST_DENIED = 3
_WORK = 600  # for each attempt at a contradiction


class Contradiction(Exception):
    """The assumptions are proved to contradict each other."""


def unmet(statement: Statement) -> tuple[Events, Events]:
    """The assumptions that no point is found to meet, and those that no point could be checked against."""
    doubted: list[Term] = []
    unchecked: list[Term] = []
    # An assumption that varies with its index must be met at the claim's indices. This event names them.
    varies = not all(is_uniform(law) or is_recurrence(law) for law in laws_of(statement))
    reads = (call("or", TRUE, *statement.claim),) * varies
    for group in linked(statement.assumptions + reads):
        if _is_met(group, 1) or _is_met(group, 2):
            continue
        if _is_proved(Statement((FALSE,), group)):
            raise Contradiction
        plain = tuple(
            x for x in group if x in reads or (_is_checkable(x) and not has([x], External, "sqnorm"))
        )
        if _is_met_at_last(plain):
            unchecked += [x for x in group if x not in plain]
        else:
            doubted += [x for x in group if x not in reads]
    return tuple(doubted), tuple(unchecked)


@cached
def _is_met(events: Events, efforts: int) -> bool:
    """Whether a point is found. Constant sequences go first, for they make a sum of any length cheap."""
    return any(
        all(map(_is_checkable, tried)) and _is_refuted(Statement((FALSE,), tried), efforts)
        for tried in dict.fromkeys((tuple(map(_constant, events)), events))
    )


def _is_met_at_last(events: Events) -> bool:
    """Deny one assumption: a counterexample to that meets them all, and a proof of it is a contradiction."""
    if _is_met(events, 3):
        return True
    relations = sorted((x for x in events if x.op in DENIED), key=lambda x: -len(list(walk(x))))
    for relation in relations[:_MOST_DENIED]:
        others = tuple(x for x in events if x != relation)
        denial = Statement((denied(relation),), others)
        if _is_refuted(denial, 2):
            return True
        if _is_proved(denial):
            raise Contradiction
        if relation.op == "==" and _is_crossed(relation, others):
            return True
        if _is_refuted(denial, EFFORTS):
            return True
    return False


def _is_crossed(equation: Term, others: Events) -> bool:
    """An equation in real numbers may have no root that can be written down. A change of sign will do."""
    is_real = any("integer" not in x.flags and call("integer", x) not in others for x in equation.free)
    return (
        is_real
        and not has([equation], "floor", "ceiling", "sign", "cases", "delta", "mod")
        and all(_is_met_at_last((*others, call(op, *equation.args))) for op in ("<=", ">="))
    )


def _is_refuted(statement: Statement, efforts: int) -> bool:
    with suppress(Rejected):
        refuter = Refuter(statement, Budget(), lenient=True)
        return any(refuter.find(effort) for effort in range(efforts))
    return False


def _is_proved(statement: Statement) -> bool:
    return is_proved(statement, Budget(_WORK), DEEPEST)


def _constant(term: Term) -> Term:
    """With one variable for each sequence, each norm and each unknown function."""
    if term.op in ("element", "apply") and isinstance(name := term.args[0], Variable):
        return replace(name, kind="value", tag=f"constant {name.kind} {name.tag}")
    if isinstance(term, Uninterpreted) or term.op == "sqnorm":
        is_signed = isinstance(term, Uninterpreted) and not term.nonnegative
        text = repr(term.pieces) if isinstance(term, Uninterpreted) else show(_constant(term.args[0]))
        return Variable(text, ("real" if is_signed else "nonnegative",), tag="constant")
    if term.op == "or" and TRUE in term.args:
        return TRUE
    term = term if isinstance(term, External) else term.with_parts([_constant(x) for x in term.parts])
    if not isinstance(term, Binder) or term.body.free & set(term.variables) or (term.limits and term.guards):
        return term
    if not term.limits:
        return term.body
    count = call("max", 0, call("floor", call("add", term.limits[1], call("neg", term.limits[0]), 1)))
    return call("mul" if term.op == "sum" else "pow", term.body, count)


def _is_checkable(event: Term) -> bool:
    """Whether finitely many numbers can settle it: it has no unknown function, and is no recurrence."""
    is_settled = event.op == "or" and TRUE in event.args
    return is_settled or not (
        has([event], "apply", Uninterpreted) or (isinstance(event, Binder) and is_recurrence(event))
    )
