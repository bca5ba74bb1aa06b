"""A term as the SymPy expression that a person expects. It may simplify, so no verdict rests on it."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbounds.algebra.conditions import Conditions, is_whole, merge
from symbounds.algebra.labels import Label, Opaque, Remark
from symbounds.algebra.signs import evident
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.ranges import log_of
from symbounds.convert import guarded
from symbounds.convert.inert import FUNCTIONS, SymPyFunction, inert, symbol
from symbounds.convert.matrices import matrix_expression
from symbounds.statements.calculus import DECLARATIONS, joint
from symbounds.statements.domain import needs
from symbounds.statements.matrices.sizes import MEASURES, is_matrix
from symbounds.statements.spelling import Spelling, spelling
from symbounds.statements.terms import (
    ARRAYS,
    RELATIONS,
    Binder,
    External,
    Number,
    Sort,
    Term,
    Uninterpreted,
    Variable,
    call,
    has,
    walk,
)
from symbounds.statements.text import show, spelled

# What was given: text is read into a term, and a SymPy object is kept to be shown as it came.
Said: TypeAlias = Term | Basic


def _growing(function: Any, largest: int = guarded.LARGEST_ARGUMENT) -> Callable[..., Expr]:
    return lambda *arguments: function(*(guarded.moderate(x, largest) for x in arguments))


def _extreme(function: Any) -> Callable[..., Expr]:
    # SymPy compares every pair of arguments, which is slow, and near a tie it can be wrong.
    return lambda *xs: function(*xs, evaluate=all(x.is_Number for x in xs))


_BUILD: dict[str, Callable[..., Basic]] = {
    **FUNCTIONS,
    **{op: guarded.stepwise(FUNCTIONS[op]) for op in ("abs", "sign", "floor", "ceiling")},
    **{
        op: _growing(FUNCTIONS[op])
        for op in ["sinh", "cosh", "tanh", "sech", "coth", "csch", "sin", "cos", "tan", "cot", "erf", "erfc"]
    },
    **{
        op: _growing(getattr(sp, op), guarded.LARGEST_FACTORIAL)
        for op in ("factorial", "gamma", "loggamma", "harmonic")
    },
    **{op: _extreme(FUNCTIONS[op]) for op in ("max", "min")},
    "add": lambda *terms: guarded.add(list(terms)),
    "mul": lambda *factors: guarded.multiply(list(factors)),
    "log": lambda x, *base: FUNCTIONS["log"](x, *base) if base else log_of(x),
    "neg": lambda x: -x,
    "reciprocal": lambda x: 1 / x,
    "pow": guarded.power,
    "sqrt": lambda x: guarded.power(x, S.Half),
    "exp": lambda x: guarded.power(sp.E, x),
    "binomial": guarded.binomial,
    "lambertw": sp.LambertW,
    "delta": sp.KroneckerDelta,
    "integer": is_whole,
    "element": lambda base, *indices: base[indices],
    "apply": lambda function, *operands: function(*operands),
    "pi": lambda: S.Pi,
    "e": lambda: S.Exp1,
    "oo": lambda: S.Infinity,
}


@lru_cache(maxsize=16384)
def build(term: Term) -> Any:
    """A relation is left as written. A number that is too large raises `LimitError` at once."""
    if isinstance(term, Number):
        return sp.Rational(term.value.numerator, term.value.denominator)
    if isinstance(term, Variable):
        return symbol(term)
    if isinstance(term, Uninterpreted) and (meant := term.filled()):
        return build(meant)
    if _is_of_matrices(term):
        return matrix_expression(term, build)
    if (label := _labelled(term.clear() if isinstance(term, Binder) else term)) is not None:
        return label
    if isinstance(term, Binder):
        return _bound(term.clear())
    if term.op == "cases":
        return _cases(term)
    args = [build(part) for part in term.args]
    if isinstance(term, External):
        assert isinstance(term.declared, SymPyFunction)
        moved = {x: value for x, value in zip(term.declared.symbols, args, strict=True) if x != value}
        return substitute(term.declared.expression, moved) if moved else term.declared.expression
    if isinstance(term, Uninterpreted):
        return Opaque(spelled(term.pieces, [show(x) for x in term.args]), *args)
    if term.op in RELATIONS:
        return sp.Rel(*args, term.op, evaluate=False)
    if term.op.startswith("is "):
        return sp.Contains(args[0], Symbol(term.op[3:]), evaluate=False)
    return _BUILD[term.op](*args) if term.op in _BUILD else sp.Function(term.op)(*args)


def _is_of_matrices(term: Term) -> bool:
    if not term.has_matrices or term.op in ("is definite", "logdet") or isinstance(term, Uninterpreted):
        return False
    return term.op in MEASURES or any(map(is_matrix, (term, *term.parts)))


def _labelled(term: Term) -> Basic | None:
    """A term of the calculus."""
    form = spelling(term)
    if term.op == "apply" and term.args[0].op == "element":
        form = Spelling("#1(#2)", r"#1\left(#2\right)", (term.args[0], joint(*term.args[1:])))
    if form is None:
        return None
    parts = (
        Symbol(x.name) if isinstance(x, Variable) and x.kind == "function" else build(x) for x in form.parts
    )
    is_event = term.sort is Sort.EVENT or term.op in DECLARATIONS
    return (Remark if is_event else Label)(form.plain, form.latex, *parts)


def in_order(term: Term) -> Any:
    """The same as `build`, but with arrays in their order, which SymPy's product would lose."""

    def ordered(part: Term) -> Term:
        inner = part.with_parts([ordered(x) for x in part.parts])
        arrays = [new for old, new in zip(part.args, inner.args, strict=True) if old.sort in ARRAYS]
        if part.op != "mul" or len(arrays) < 2 or part.has_matrices:
            return inner
        numbers = (new for old, new in zip(part.args, inner.args, strict=True) if old.sort not in ARRAYS)
        return call("mul", *numbers, call("beside", *arrays))

    return build(ordered(term))


def _decided(event: Term) -> Basic:
    """With the relations between rational numbers decided, and those between other constants left alone."""
    if event.op in ("and", "or", "not"):
        return _BUILD[event.op](*map(_decided, event.args))
    found = build(event)
    if isinstance(found, sp.Rel) and (
        found.lhs == found.rhs or (found.lhs.is_Number and found.rhs.is_Number)
    ):
        return S.false if found.has(S.NaN) else found.func(*found.args)
    return S(found.args[0].is_Integer) if event.op == "integer" and found.args[0].is_Rational else found


def _cases(term: Term) -> Expr:
    """SymPy's own folding takes `Eq(2, 2)` for false, and misjudges a constant near a tie."""
    pieces = [(value, _decided(test)) for value, test in zip(term.args[::2], term.args[1::2], strict=True)]
    kept = [(build(value), test) for value, test in pieces if test is not S.false]
    is_delicate = any(not relation.free_symbols for _, test in kept for relation in test.atoms(sp.Rel))
    return sp.Piecewise(*kept, evaluate=not is_delicate) if kept else S.NaN


def _bound(binder: Binder) -> Basic:
    if binder.op == "forall":  # SymPy has no quantifier, and the manual says how these are read.
        guards = [guard for guard in binder.guards if guard.op != "integer"]
        return sp.And(*map(build, (binder.body, *guards)))
    if not binder.limits:
        return sp.Function(binder.op)(build(binder.body))
    index, first, last = map(build, (*binder.variables, *binder.limits))
    is_sum = binder.op == "sum"
    unit = S.Zero if is_sum else S.One
    if (last - first).is_Integer and last - first < 0:
        return unit  # SymPy would count a reversed range as negative.
    body = build(binder.body)
    for point in (build(guard.args[1]) for guard in binder.guards):
        if is_sum and not _has_pole(binder.body, index, point):
            body *= 1 - sp.KroneckerDelta(index, point)
        else:
            body = sp.Piecewise((body, sp.Ne(index, point)), (unit, True))
    if body == 0 and not is_sum:  # SymPy would take it for 0 even if it is empty.
        return sp.Piecewise((0, sp.Le(first, last)), (1, True))
    return (sp.Sum if is_sum else sp.Product)(body, (index, first, last))


def _has_pole(term: Term, index: Symbol, point: Expr) -> bool:
    """Whether the term is undefined at the index left out, as `1/(x_i - x_k)` is. 0 times that is not 0."""
    strict = (build(need) for need in needs(term) if need.op in ("!=", ">"))
    return any((need.lhs - need.rhs).xreplace({index: point}) == 0 for need in strict)


def as_sympy(said: Said) -> Any:
    return build(said) if isinstance(said, Term) else said


def as_term(said: Said) -> Term:
    return said if isinstance(said, Term) else inert(said)


def is_undefined(term: Term) -> bool:
    """Whether it plainly has no value anywhere."""
    closed = (need for need in needs(term) if not need.free and not has([need], Binder))
    return build(term).has(S.NaN, S.ComplexInfinity) or any(_decided(need) is S.false for need in closed)


def lost_needs(term: Term) -> Conditions:
    """What the term needs to be defined, which may no longer show once SymPy has cancelled what it can."""
    return tuple(need for need in merge(_need(need, term) for need in needs(term)) if not evident(need))


def _core(need: Term) -> Basic:
    return _core(need.body) if isinstance(need, Binder) else build(need)


def _need(need: Term, whole: Term) -> Basic:
    """A need of each term of a sum is stated only if it has cancelled out of the term."""
    if isinstance(need, Binder):
        inner, (_, above, below, *skips) = _need(need.body, whole), need.guards
        visible = (x.body for x, _ in walk(*needs(inert(build(whole)))) if isinstance(x, Binder))
        if evident(inner, map(build, (above, below))) or _core(need) in {_core(x) for x in visible}:
            return S.true
        failures = sp.Piecewise((0, sp.Or(inner, *(~build(skip) for skip in skips))), (1, True))
        return sp.Eq(sp.Sum(failures, (*map(build, (*above.args[::-1], below.args[1])),)), 0, evaluate=False)
    if need.op in ("and", "or"):
        return _BUILD[need.op](*(_need(part, whole) for part in need.args))
    found = _decided(need)
    if isinstance(found, sp.Rel) and found.rhs == 0:
        factors = [x for x in sp.Mul.make_args(found.lhs) if not x.is_positive]
        if isinstance(found, sp.Ne):
            return sp.And(
                *(sp.Ne(x.base if x.is_Pow and x.exp.is_Rational else x, 0, evaluate=False) for x in factors)
            )
        found = found.func(sp.Mul(*factors), 0, evaluate=False)
    return S.true if evident(found) else found
