"""A claim and its assumptions as a question for the prover, with any other reading of their text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sympy import Basic, S

from symbounds.algebra.conditions import Conditions, merge
from symbounds.convert.build import Said, as_sympy, as_term, build, in_order
from symbounds.convert.inert import inert
from symbounds.errors import InputError
from symbounds.notation.read.scope import Scope
from symbounds.results import Derivation
from symbounds.statements.matrices.sizes import UNNAMED
from symbounds.statements.sorts import Misfit
from symbounds.statements.statement import Statement, as_result, stated
from symbounds.statements.terms import Number, Sort, Term, Variable, call, free_in, has, substitute
from symbounds.statements.text import show

_ENTRIES = (
    "It fails if {} are unrelated names, but they may be entries of a sequence. "
    'If they are, write an index in square brackets, or add "for all" to an assumption; if not, rename them.'
)
_PROVISOS = (
    "It fails as a list of claims, but what follows the comma may be a condition. "
    'If it is, make it an assumption; if not, write "and".'
)
_SIZES = tuple("dDmMnNpkK")
_SIZE = (
    'It fails if {0} is any number, but {0} may be the size of the matrices. If it is, assume "dim(A) = {0}".'
)


class Question(NamedTuple):
    """A statement, the same as SymPy to be shown, and any other reading with the words for it."""

    statement: Statement
    claim: Conditions
    conditions: Conditions
    others: tuple[tuple[Statement, str], ...] = ()


def read(claim: Any, assume: Any) -> Question:
    scope = Scope(claim, assume, calculus=True)
    assumed = scope.assumed(assume)
    return ask(scope.claim(claim), assumed, scope.results, scope.readings, scope.provisos(claim))


def ask(
    claim: Iterable[Said],
    assumed: Iterable[Said] = (),
    results: Iterable[Derivation] = (),
    readings: Mapping[Variable, Term] | None = None,
    provisos: Sequence[Term] = (),
) -> Question:
    """The claim under a person's assumptions, and under the conditions of some results."""
    try:
        return _asked(list(claim), list(assumed), list(results), readings or {}, provisos)
    except Misfit as misfit:
        raise InputError(misfit.args[0].format(*map(show, misfit.args[1:]))) from None


def _asked(
    claim: list[Said],
    assumed: list[Said],
    results: list[Derivation],
    readings: Mapping[Variable, Term],
    provisos: Sequence[Term],
) -> Question:
    if not claim:
        raise InputError("There is no claim to judge.")
    settled = [
        event
        for result in results
        for event in as_result([inert(S(c)) for c in result.conditions], inert(result.value).free)
    ]
    relations, events = [as_term(x) for x in claim], [as_term(x) for x in assumed]
    statement, values = (
        stated(relations, events, settled),
        _in_doubt(readings, free_in(*relations, *events)),
    )
    reread = ([substitute(x, values) for x in part] for part in (relations, events))
    names, main = ", ".join(sorted(x.name for x in values)), [x for x in relations if x not in provisos]
    others = [(stated(next(reread), next(reread), settled), _ENTRIES.format(names))] if values else []
    if main and len(main) < len(relations):
        others.append((stated(main, [*events, *provisos], settled), _PROVISOS))
    if UNNAMED in statement.names:
        sizes = (
            x for x in statement.names if x.name in _SIZES and (x.kind, x.sort) == ("value", Sort.NUMBER)
        )
        others += [(statement.assuming(call("==", UNNAMED, x)), _SIZE.format(x.name)) for x in sizes]
    if statement.is_typed:
        claims = tuple(map(in_order, statement.claim))
        return Question(statement, claims, merge(map(in_order, statement.assumptions)), tuple(others))
    shown = [as_sympy(x) for x in claim] if not has(relations, "forall") else map(build, statement.claim)
    added = (
        build(x)
        for x in statement.assumptions
        if x.op == "integer" or any(v.tag == "claimed" for v in x.free)
    )
    conditions = merge(*(result.conditions for result in results), map(as_sympy, assumed), added)
    return Question(
        statement, tuple(x for r in shown for x in merge([r]) or [S.true]), conditions, tuple(others)
    )


def _in_doubt(readings: Mapping[Variable, Term], used: frozenset[Variable]) -> dict[Variable, Term]:
    """The names such as `x_n` that may be entries of one sequence, or cases of one definition."""
    found = {x: term for x, term in readings.items() if x in used}
    bases = [term.args[0] for term in found.values() if term.op == "element"]
    elements = [term for term in found.values() if term.op == "element"]
    moving = {
        term.args[0]
        for term in elements
        if elements.count(term) > 1 or not all(isinstance(index, Number) for index in term.args[1:])
    }
    return {
        x: t
        for x, t in found.items()
        if t.op != "element" or (t.args[0] in moving and bases.count(t.args[0]) > 1)
    }


def own_question(claim: Basic, conditions: Conditions) -> Question:
    """An engine's claim, under the conditions of a result."""
    term = inert(claim)
    return Question(
        stated([term], settled=as_result([inert(S(c)) for c in conditions], term.free)), (claim,), conditions
    )
