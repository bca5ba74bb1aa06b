"""A SymPy expression as a term, node for node."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from typing import Any

import sympy as sp
from sympy import Basic, S, Symbol
from sympy.core.function import AppliedUndef, UndefinedFunction

from symbounds.algebra.labels import Label, Opaque, Quantity
from symbounds.algebra.matrices.functions import quadratic_form
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.special import Special
from symbounds.algebra.sums.ranges import peel
from symbounds.algebra.table import Entry
from symbounds.algebra.values import exact, variables
from symbounds.convert.matrices import matrix_symbols, matrix_term, scalars
from symbounds.errors import InputError
from symbounds.statements.terms import (
    FALSE,
    TRUE,
    Binder,
    Call,
    External,
    Number,
    Term,
    Uninterpreted,
    Variable,
    call,
    denied,
    joined,
    number,
    substitute,
)

_SAME_NAME = """exp log sign floor ceiling sinh cosh tanh sech coth csch asinh acosh atanh sin cos tan cot
asin acos atan erf erfc factorial gamma loggamma binomial"""
FUNCTIONS: dict[str, Any] = {name: getattr(sp, name) for name in _SAME_NAME.split()}
FUNCTIONS |= {"abs": sp.Abs, "max": sp.Max, "min": sp.Min, "mod": sp.Mod, "sqnorm": sqnorm}
FUNCTIONS |= {"and": sp.And, "or": sp.Or, "not": sp.Not}
_OPS = {function: op for op, function in FUNCTIONS.items()}
_CONSTANTS = {S.Pi: call("pi"), S.Exp1: call("e"), S.Infinity: call("oo"), S.true: TRUE, S.false: FALSE}
_CONSTANTS |= {S.NegativeInfinity: call("neg", call("oo"))}
_CONSTANTS |= dict.fromkeys([S.NaN, S.ComplexInfinity], call("reciprocal", 0))
_PLACE = sp.Dummy("k", real=True, dummy_index=-2000)
_PLAINEST_FLAGS = [
    "integer",
    "positive",
    "negative",
    "zero",
    "nonnegative",
    "nonpositive",
    "nonzero",
    "real",
    "even",
    "odd",
]


@lru_cache(maxsize=16384)
def inert(e: Basic) -> Term:
    if e.is_Rational:
        return Number(Fraction(e.p, e.q))
    if e.is_Float:
        return inert(exact(e))
    if isinstance(e, Symbol | sp.IndexedBase):
        return variable(e)
    if e in _CONSTANTS:
        return _CONSTANTS[e]
    if (matrix := matrix_term(e, inert)) is not None:
        return matrix
    if e.is_Add:
        return joined("add", [inert(x) for x in sorted(e.args, key=lambda x: bool(x.is_Number))])
    if e.is_Mul:
        negative = e.args[0].is_Rational and e.args[0] < 0
        factors = [-e.args[0], *e.args[1:]] if negative else e.args
        product = joined("mul", sorted((inert(x) for x in factors if x != 1), key=_is_below) or [number(1)])
        return call("neg", product) if negative else product
    if e.is_Pow:
        return _power(inert(e.base), e.exp)
    if isinstance(e, sp.Rel):
        return call(e.rel_op, inert(e.lhs), inert(e.rhs))
    if type(e) in _OPS:
        return Call(_OPS[type(e)], _each(e.args))
    return _structured(e) or _external(e)


def _each(parts: Sequence[Basic]) -> tuple[Term, ...]:
    return tuple(map(inert, parts))


def _is_below(factor: Term) -> bool:
    return factor.op == "reciprocal"


def _power(base: Term, exponent: sp.Expr) -> Term:
    if exponent.is_Rational and exponent < 0:
        return call("reciprocal", base if exponent == -1 else _power(base, -exponent))
    return call("sqrt", base) if exponent == S.Half else call("pow", base, inert(exponent))


def _structured(e: Basic) -> Term | None:
    if isinstance(e, sp.Indexed):
        return Call("element", _each(e.args))
    if isinstance(e, AppliedUndef):
        return call("apply", variable(e.func), *_each(e.args))
    if isinstance(e, sp.Sum | sp.Product):
        body, (index, *limits) = peel(e)
        if isinstance(index, Symbol) and not any(limit.has(sp.oo, -sp.oo) for limit in limits):
            return Binder(
                "sum" if isinstance(e, sp.Sum) else "product", (variable(index),), inert(body), _each(limits)
            )
    if isinstance(e, sp.Piecewise):
        return Call("cases", _each([part for piece in e.args for part in piece.args]))
    if isinstance(e, sp.KroneckerDelta) and len(e.args) == 2:
        return Call("delta", _each(e.args))
    if isinstance(e, sp.harmonic) and len(e.args) == 1:
        return Call("harmonic", _each(e.args))
    if isinstance(e, sp.LambertW) and e.args[1:] in ((), (0,), (-1,)):
        return Call("lambertw", _each([*e.args, S.Zero][:2]))
    if isinstance(e, Quantity):
        return e.as_term(_each(e.parts))
    if isinstance(e, Opaque):
        return Uninterpreted((str(e),), _each(e.args[1:]), tuple(range(len(e.args) - 1)))
    if isinstance(e, Entry):  # One function for each table, whatever the index is called.
        return External(SymPyFunction(Entry(e.args[0], _PLACE)), _each(e.args[1:]))
    if isinstance(e, Label):  # Some quantity by name, which may be infinite.
        return Uninterpreted((str(e),), _each(sorted(variables(e), key=str)), finite=False)
    if isinstance(e, sp.Contains):
        return _member(inert(e.args[0]), e.args[1])
    if isinstance(e, sp.ITE):
        test, yes, no = _each(e.args)
        return call("or", call("and", test, yes), call("and", denied(test), no))
    if isinstance(e, sp.Implies):
        return call("or", denied(inert(e.args[0])), inert(e.args[1]))
    return _by_definition(e)


def _by_definition(e: Basic) -> Term | None:
    if isinstance(e, sp.UnevaluatedExpr):
        return inert(e.args[0])
    if isinstance(e, sp.frac):
        return call("mod", inert(e.args[0]), 1)
    if isinstance(e, sp.Heaviside):
        x, middle = _each(e.args)
        return call("cases", 0, call("<", x, 0), 1, call(">", x, 0), middle, TRUE)
    if isinstance(e, sp.beta):
        a, b = _each(e.args)
        below = call("reciprocal", call("gamma", call("add", a, b)))
        return call("mul", call("gamma", a), call("gamma", b), below)
    return None


def _member(x: Term, of: Basic) -> Term:
    if of == S.Reals:
        return TRUE
    if isinstance(of, sp.FiniteSet):
        return joined("or", [call("==", x, one) for one in _each(of.args)])
    is_whole = of in (S.Integers, S.Naturals, S.Naturals0) or (isinstance(of, sp.Range) and of.step == 1)
    if not (is_whole or isinstance(of, sp.Interval)):
        raise InputError(f"Cannot read membership of {of}. Write it with inequalities.")
    ranged = isinstance(of, sp.Range)
    ends = [
        (">" if not is_whole and of.left_open else ">=", of.start if ranged else of.inf),
        ("<" if ranged or (not is_whole and of.right_open) else "<=", of.stop if ranged else of.sup),
    ]
    bounds = [call(op, x, inert(end)) for op, end in ends if not end.is_infinite]
    return joined("and", [call("integer", x)] * is_whole + bounds)


def variable(x: Any) -> Variable:
    """Of a symbol, an indexed base or an undefined function."""
    if isinstance(x, UndefinedFunction):
        return Variable(x.name, _flags(tuple(sorted(x.default_assumptions.items()))), "function")
    if x.is_real is False or x.is_commutative is False:
        raise InputError(f"The flags of {x} say that it is not a real number. Only those are judged.")
    label, stated = x if isinstance(x, Symbol) else x.label, dict(x.assumptions0)
    tag = "namesake" * bool(stated.pop("namesake", False))
    if label.is_Dummy or type(label) is not Symbol:
        tag = f"#{label.dummy_index}" if label.is_Dummy else type(label).__qualname__
    return Variable(x.name, _flags(tuple(sorted(stated.items()))), "value" if label is x else "sequence", tag)


def as_keywords(flags: Sequence[str]) -> dict[str, bool]:
    return {flag.removeprefix("not "): not flag.startswith("not ") for flag in flags}


@cache
def _flags(stated: tuple[tuple[str, bool], ...]) -> tuple[str, ...]:
    """A few of them from which SymPy infers the rest."""

    def rank(item: tuple[str, bool]) -> tuple[bool, int]:
        return not item[1], (_PLAINEST_FLAGS + [item[0]]).index(item[0])

    chosen: list[str] = []
    for flag, holds in sorted(stated, key=rank):
        if Symbol("x", **as_keywords(chosen)).assumptions0.get(flag) != holds and holds is not None:
            chosen.append(flag if holds else f"not {flag}")
    return tuple(chosen)


def _external(e: Basic) -> Term:
    if not isinstance(e, sp.Expr) or isinstance(e, sp.Lambda) or e.is_commutative is False:
        raise InputError(f"Cannot read {e} as a real number or as a relation between two.")
    if e.has(sp.MatrixSymbol, quadratic_form):  # Its parameters are not all numbers.
        parts = _each([*sorted(scalars(e), key=str), *matrix_symbols(e)])
        return Uninterpreted((str(e),), parts, finite=isinstance(e, quadratic_form))
    declared = SymPyFunction(e)
    return External(declared, declared.parameters)


@dataclass(frozen=True)
class SymPyFunction:
    """An expression that has no operation of its own, as a function of its free variables."""

    expression: sp.Expr

    @cached_property
    def symbols(self) -> list[Basic]:
        return sorted(variables(self.expression), key=lambda x: repr(variable(x)))

    @cached_property
    def parameters(self) -> tuple[Variable, ...]:
        return tuple(map(variable, self.symbols))

    @cached_property
    def operands(self) -> tuple[Term, ...]:
        parts = self.expression.args if self.expression.is_Function else ()
        return _each(
            [x for x in parts if isinstance(x, sp.Expr) and not isinstance(x, sp.Lambda) and not x.is_Number]
        )

    @cached_property
    def reads(self) -> tuple[Term, ...]:
        functions = [
            x for x in self.expression.args if isinstance(x, sp.Lambda) and isinstance(x.expr, sp.Expr)
        ]
        bodies = (
            substitute(inert(f.expr), dict.fromkeys(map(variable, f.variables), number(1))) for f in functions
        )
        return *self.operands, *bodies, *(self.domain or ())

    @cached_property
    def domain(self) -> tuple[Term, ...] | None:
        found = self.expression._domain() if isinstance(self.expression, Special) else None
        return None if found is None else _each([S(condition) for condition in found])

    @cached_property
    def facts(self) -> tuple[Term, ...]:
        return _each(self.expression._facts() if isinstance(self.expression, Special) else ())

    @cached_property
    def flags(self) -> tuple[str, ...]:
        ours = isinstance(self.expression, Special)
        return tuple(
            x for x in ("integer", "positive", "nonnegative") if ours and getattr(self.expression, f"is_{x}")
        )

    def shown(self, arguments: Sequence[str]) -> str:
        if isinstance(self.expression, Entry):
            return f"{self.expression.args[0]}[{arguments[0]}]"
        pairs = zip(self.symbols, arguments, strict=True)
        moved = ", ".join(f"{x.name} = {value}" for x, value in pairs if x.name != value)
        return f"({self.expression} at {moved})" if moved else str(self.expression)

    def __reduce__(self) -> tuple[Any, ...]:
        return SymPyFunction, (self.expression,)


@lru_cache(maxsize=4096)
def symbol(x: Variable) -> Any:
    flags = as_keywords(x.flags) | ({"namesake": True} if x.tag == "namesake" else {})
    if x.kind == "function":
        return sp.Function(x.name, **flags)
    is_dummy = x.tag.startswith("#")
    label = (
        sp.Dummy(x.name, dummy_index=int(x.tag[1:].rstrip("'")), **flags)
        if is_dummy
        else Symbol(x.name, **flags)
    )
    return label if x.kind == "value" else sp.IndexedBase(label)
