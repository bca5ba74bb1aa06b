"""Whether a model is a counterexample. The search for one is not trusted; this is.

A model gives a sequence only finitely many entries. An assumption about all indices is checked at each of
them if they are few. Otherwise it is checked at those that the model uses, and that settles it if it asks the
same of every index, since the other entries can then copy one of these.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from itertools import product
from typing import Any

from flint import fmpq

from symbounds.convert.build import build
from symbounds.convert.inert import SymPyFunction
from symbounds.numeric.balls import evaluate as balls
from symbounds.prover.kernel.base import Rejected, cached
from symbounds.prover.kernel.goals import Context
from symbounds.prover.kernel.normal import normal
from symbounds.prover.kernel.terms import put, sub
from symbounds.prover.kernel.translate import Translator
from symbounds.statements.meaning import MOST_INSTANCES, Meaning, Model, meets_guards
from symbounds.statements.reals import Real, Undefined, Unsettled
from symbounds.statements.statement import Statement, flag_conditions, indices_of
from symbounds.statements.terms import (
    TRUE,
    Binder,
    Call,
    External,
    Number,
    Term,
    Variable,
    free_in,
    number,
    rewritten,
    substitute,
    walk,
)

PRECISIONS = (128, 1024, 16384)

Instance = dict[Term, Any]


def meaning(model: Model, bits: int = PRECISIONS[0], exact: bool = False) -> Meaning:
    """With `exact`, a tie that balls cannot settle goes to the kernel's normal form."""
    return Meaning(model, bits, _enclose, _are_equal) if exact else Meaning(model, bits, _enclose)


def _enclose(function: External, model: Model, bits: int) -> Real:
    assert isinstance(function.declared, SymPyFunction)
    at, point = meaning(model, bits), {}
    wanted = [(build(key), key) for key in model if not isinstance(key, Variable)]
    for name, term in (*wanted, *zip(function.declared.symbols, function.args, strict=True)):
        with suppress(Unsettled):
            point[name] = at.value(term)
    expression = function.declared.expression
    if all(isinstance(x, fmpq) for x in point.values()):  # It is dear, and each side asks at many precisions.
        value = _at_fractions(expression, tuple(point.items()), -(-bits // PRECISIONS[0]) * PRECISIONS[0])
    else:
        value = balls.value(expression, point, bits)
    if value is None:
        raise Unsettled
    return value


@cached
def _at_fractions(expression: Any, point: tuple[tuple[Any, fmpq], ...], bits: int) -> Real | None:
    return balls.value(expression, dict(point), bits)


def exact_term(value: Term | fmpq) -> Term:
    """A value of a model, as a term."""
    return value if isinstance(value, Term) else number(Fraction(int(value.p), int(value.q)))


def _are_equal(a: Term, b: Term, model: Model) -> bool:
    try:
        translator = Translator()
        exact = {x: exact_term(v) for x, v in model.items()}
        scalars = {x: v for x, v in exact.items() if isinstance(x, Variable)}
        # The variables go in first, which makes the indices concrete.
        gap = normal(sub(*(translator.term(substitute(side, scalars)) for side in (a, b))), Context())
        entries = {
            normal(translator.term(x), Context()): translator.term(v)
            for x, v in exact.items()
            if x not in scalars
        }
        return bool(normal(put(gap, entries), Context()) == 0)
    except Rejected:
        return False


def decide(event: Term, model: Model) -> bool | None:
    """Whether it holds, at rising precision; `None` if that cannot be told. Raises `Undefined`."""
    for bits in PRECISIONS:
        try:
            return meaning(model, bits, exact=True).holds(event)
        except Undefined:
            raise
        except Unsettled:
            continue
    return None


def failing(statement: Statement, model: Model, lenient: bool) -> Term | None:
    """The relation that fails, if the model meets every assumption and the whole claim is defined on it."""
    with suppress(Unsettled):
        if admits(statement, model, lenient):
            found = [decide(relation, model) for relation in statement.claim]
            undecided = (
                side for r, f in zip(statement.claim, found, strict=True) if f is None for side in r.args
            )
            if False in found and meaning(model, PRECISIONS[1], exact=True).values(*undecided) is not None:
                return statement.claim[found.index(False)]
    return None


def admits(statement: Statement, model: Model, lenient: bool = False) -> bool:
    """Whether the model certainly meets the flags and the assumptions, or can be extended to one that does.

    If `lenient`, an assumption that varies with its index need hold only at the indices that are used.
    """
    flags = (c for key in model if key.op != "sqnorm" for c in flag_conditions(name_of(key).flags, key))
    norms = [key for key in model if key.op == "sqnorm"]
    ground = [event for event in statement.assumptions if not isinstance(event, Binder)]
    try:
        return (
            all(
                decide(event, model)
                for event in (*flags, *(Call(">=", (x, number(0))) for x in norms), *ground)
            )
            and all(_is_free_norm(norm, statement) for norm in norms)
            and _meets_laws(laws_of(statement), model, lenient)
        )
    except Unsettled:
        return False


def name_of(key: Term) -> Variable:
    return key if isinstance(key, Variable) else name_of(key.args[0])


def _is_free_norm(norm: Term, statement: Statement) -> bool:
    """Whether the vector occurs only alone under a norm, so that the norm may have any value."""
    name = name_of(norm)

    def hide(x: Term) -> Term | None:
        is_alone = x.op == "sqnorm" and name in (x.args[0], *x.args[0].args[:1] * (x.args[0].op == "element"))
        return TRUE if is_alone or isinstance(x, External) else None

    return name not in free_in(*(rewritten(e, hide) for e in (*statement.claim, *statement.assumptions)))


def laws_of(statement: Statement) -> tuple[Binder, ...]:
    return tuple(event for event in statement.assumptions if isinstance(event, Binder))


def _meets_laws(laws: tuple[Binder, ...], model: Model, lenient: bool) -> bool:
    at, copied = meaning(model, exact=True), []
    for law in laws:
        span = None if are_alike(laws) else at.span(law)
        if span is None and is_uniform(law):
            copied.append(law)
        elif span is None and (not lenient or is_recurrence(law)):
            return False
        tried = combinations(law, used_indices(model)) if span is None else span
        inside = [instance for instance in tried if meets_guards(at.at(instance), law)]
        # Whoever wrote the range meant it to have an index in it.
        if not inside or not all(decide(law.body, {**model, **instance}) for instance in inside):
            return False
    return not copied or any(
        all(meets_guards(at.at(combinations(law, [index])[0]), law) for law in copied)
        for index in used_indices(model)
    )


def used_indices(keys: Iterable[Term]) -> list[int]:
    found = (x for key in keys for x, _ in walk(key) if isinstance(x, Number))
    return sorted({int(x.value) for x in found})


def combinations(law: Binder, indices: list[int]) -> list[Instance]:
    if len(indices) ** len(law.variables) > 10 * MOST_INSTANCES:
        raise Unsettled
    return [
        dict(zip(law.variables, map(fmpq, at), strict=True))
        for at in product(indices, repeat=len(law.variables))
    ]


@cached
def is_uniform(law: Binder) -> bool:
    """Whether its indices only pick entries, and no guard ties one to another."""

    def hide(x: Term) -> Term | None:
        return Call("and", tuple(i for i in x.args if i not in law.variables)) if x.op == "element" else None

    own = set(law.variables)
    bare = own <= indices_of(law.body) and own.isdisjoint(rewritten(law.body, hide).free)
    return bare and all(len(guard.free & own) < 2 for guard in law.guards)


@cached
def is_recurrence(law: Binder) -> bool:
    """Whether it shifts an index, as `x[i + 1] >= x[i]` does, or is about more than sequences."""
    places = (i for x, _ in walk(law.body) if x.op == "element" for i in x.args[1:])
    shifts = any(i.free & set(law.variables) and i not in law.variables for i in places)
    return shifts or not set(law.variables) <= indices_of(law.body)


@cached
def are_alike(laws: tuple[Binder, ...]) -> bool:
    """Whether all are uniform over one range, which then need not be listed."""
    place = Variable("#")
    ranges = {
        frozenset(substitute(g, {x: place}) for g in law.guards if x in g.free)
        for law in laws
        for x in law.variables
    }
    return len(ranges) < 2 and all(map(is_uniform, laws))
