"""SymPy expressions as terms. A term has the expression's value, and is defined just where it is.

Nothing is cancelled. What has no translation becomes an unknown function that is never known to be defined.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

import sympy as sp
from flint import arb, ctx
from sympy import Basic, Expr, S, Symbol
from sympy.core.function import AppliedUndef

from symbounds.algebra.labels import Label, Opaque
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.special import Special
from symbounds.algebra.sums.ranges import peel
from symbounds.algebra.table import Entry
from symbounds.algebra.values import variables
from symbounds.numeric.balls.evaluate import ball, rational
from symbounds.prover.kernel.base import ANY, EQ, GE, GT, LE, LT, NE, Fact, Rejected
from symbounds.prover.kernel.facts import conditions
from symbounds.prover.kernel.goals import Context
from symbounds.prover.kernel.ring import expanded
from symbounds.prover.kernel.terms import (
    Apply,
    Atan,
    BySign,
    Cos,
    Erf,
    Exp,
    Floor,
    Gamma,
    Head,
    Lambert,
    Log,
    Magnitude,
    Pi,
    Root,
    Sin,
    Times,
    Total,
    add,
    div,
    is_partial,
    key,
    mul,
    power,
    size,
    sub,
)

SIGNS = {"==": EQ, "!=": NE, ">": GT, ">=": GE, "<": LT, "<=": LE}
_FLAGS = {"positive": GT, "negative": LT, "nonnegative": GE, "nonpositive": LE, "nonzero": NE}
_MOST_POWER, _MOST_ROOT, _BITS = 60, 12, 128
_INFINITIES = (S.Infinity, S.NegativeInfinity)
_UNDEFINED = power(0, -1)


def _sqrt(u: Expr) -> Expr:
    return Root(u, S(2))


def _sinh(u: Expr) -> Expr:
    return div(sub(Exp(u), Exp(mul(-1, u))), 2)


def _cosh(u: Expr) -> Expr:
    return div(add(Exp(u), Exp(mul(-1, u))), 2)


def _greater(a: Expr, b: Expr, side: int) -> Expr:
    return div(add(a, b, mul(side, Magnitude(sub(a, b)))), 2)


FUNCTIONS: dict[Any, Any] = {
    sp.Add: add,
    sp.Mul: mul,
    sp.exp: Exp,
    sp.log: lambda u, base=None: Log(u) if base is None else div(Log(u), Log(base)),
    sp.sinh: _sinh,
    sp.cosh: _cosh,
    sp.tanh: lambda u: div(_sinh(u), _cosh(u)),
    sp.coth: lambda u: div(_cosh(u), _sinh(u)),
    sp.sech: lambda u: div(1, _cosh(u)),
    sp.csch: lambda u: div(1, _sinh(u)),
    sp.asinh: lambda u: Log(add(u, _sqrt(add(power(u, 2), 1)))),
    sp.acosh: lambda u: Log(add(u, mul(_sqrt(sub(u, 1)), _sqrt(add(u, 1))))),
    sp.atanh: lambda u: div(sub(Log(add(1, u)), Log(sub(1, u))), 2),
    sp.erf: Erf,
    sp.erfc: lambda u: sub(1, Erf(u)),
    sp.sin: Sin,
    sp.cos: Cos,
    sp.tan: lambda u: div(Sin(u), Cos(u)),
    sp.atan: Atan,
    sp.Abs: Magnitude,
    sp.Max: lambda *us: reduce(lambda a, b: _greater(a, b, 1), us),
    sp.Min: lambda *us: reduce(lambda a, b: _greater(a, b, -1), us),
    sp.sign: lambda u: BySign(u, S.NegativeOne, S.Zero, S.One),
    sp.Heaviside: lambda u, middle: BySign(u, S.Zero, middle, S.One),
    sp.KroneckerDelta: lambda a, b: BySign(sub(a, b), S.Zero, S.One, S.Zero),
    sp.floor: Floor,
    sp.ceiling: lambda u: mul(-1, Floor(mul(-1, u))),
    sp.frac: lambda u: sub(u, Floor(u)),
    sp.Mod: lambda a, b: sub(a, mul(b, Floor(div(a, b)))),
    sp.loggamma: lambda u: Log(Gamma(u)),
    sp.UnevaluatedExpr: lambda u: u,
}
# Each gives the arguments of gamma above and below the line. The formula is used where they are positive.
_GAMMAS: dict[Any, Callable[..., tuple[list[Expr], list[Expr]]]] = {
    sp.gamma: lambda u: ([u], []),
    sp.factorial: lambda n: ([add(n, 1)], []),
    sp.binomial: lambda n, k: ([add(n, 1)], [add(k, 1), add(sub(n, k), 1)]),
    sp.beta: lambda a, b: ([a, b], [add(a, b)]),
}


def flagged(x: Basic) -> int:
    """The signs that the flags of a symbol or an unknown function allow."""
    return reduce(int.__and__, (signs for flag, signs in _FLAGS.items() if getattr(x, f"is_{flag}")), ANY)


class Translator:
    """What is `to_prove` may become a term that is defined in fewer places; an assumption may not."""

    def __init__(self, whole: frozenset[Basic] = frozenset(), to_prove: bool = False) -> None:
        self.known, self.to_prove = Context(whole=whole), to_prove
        self.declared: list[Basic] = []  # what functions of ours say of themselves
        self._bound: list[Symbol] = []
        self._seen: dict[tuple[Basic, tuple[Symbol, ...]], Expr] = {}

    def term(self, e: Basic) -> Expr:
        place = e, tuple(self._bound)
        if place not in self._seen:
            self._seen[place] = self._term(e)
        return self._seen[place]

    def _term(self, e: Basic) -> Expr:
        if e.is_Rational or isinstance(e, Symbol):
            return e
        if e in (S.Pi, S.Exp1):
            return Pi() if e == S.Pi else Exp(S.One)
        if type(e) in FUNCTIONS:
            return FUNCTIONS[type(e)](*map(self.term, e.args))
        if e.is_Pow:
            return self._power(e)
        if isinstance(e, sp.binomial) and e.args[1].is_Integer and 0 < e.args[1] <= _MOST_ROOT:
            return mul(*(div(sub(self.term(e.args[0]), j), j + 1) for j in range(e.args[1])))
        if type(e) in _GAMMAS:
            above, below = _GAMMAS[type(e)](*map(self.term, e.args))
            value, other = div(mul(*map(Gamma, above)), mul(*map(Gamma, below))), self._foreign(e)
            return reduce(lambda inner, u: BySign(u, other, other, inner), above + below, value)
        if isinstance(e, sp.LambertW) and e.args[1:] in ((), (0,), (-1,)):
            return Lambert(self.term(e.args[0]), e.args[1] if e.args[1:] else S.Zero)
        if isinstance(e, sp.Piecewise):
            return self._pieces(e, self.term)
        if isinstance(e, sp.Sum | sp.Product) and not any(x.has(*_INFINITIES) for x in e.limits):
            return self._over(e)
        return self._unknown(e)

    def _power(self, e: Expr) -> Expr:
        base = self.term(e.base)
        if e.exp.is_Rational and abs(e.exp.p) <= _MOST_POWER and e.exp.q <= _MOST_ROOT:
            base = base if e.exp.q == 1 else Root(base, S(e.exp.q))
            return base if e.exp.p == 1 else power(base, e.exp.p)
        exponent = self.term(e.exp)
        negative = self._foreign(e)
        parts = sp.Add.make_args(expanded(exponent)) if self.known.is_whole(exponent) else ()
        if parts and all(map(self.known.is_whole, parts)):
            odd = [m for c, m in (part.as_coeff_Mul() for part in parts) if c % 2]
            flips = [BySign(sub(m, mul(2, Floor(m / 2))), S.NegativeOne, S.One, S.NegativeOne) for m in odd]
            negative = mul(*flips, Exp(mul(exponent, Log(mul(-1, base)))))
        return BySign(
            base, negative, BySign(exponent, _UNDEFINED, S.One, S.Zero), Exp(mul(exponent, Log(base)))
        )

    def _over(self, e: sp.Sum | sp.Product) -> Expr:
        body, (index, first, last) = peel(e)
        limits, outer = (self.term(first), self.term(last)), self.known
        self.known = outer._replace(whole=outer.whole | {index})
        self._bound.append(index)
        inner = self.term(body)
        self._bound.pop()
        self.known = outer
        return (Total if isinstance(e, sp.Sum) else Times).of(inner, index, *limits)

    def _unknown(self, e: Basic) -> Expr:
        """A function of all its arguments, or of all but the first, which names it."""
        named = isinstance(e, sp.Indexed | Entry | Opaque)
        if not named and not isinstance(e, AppliedUndef | sqnorm):
            if isinstance(e, Special) and not e.free_symbols & set(self._bound):
                self.declared += e._facts()
            if self._enclose(e) or isinstance(e, Label):
                return self._foreign(e, total=True)
            if not isinstance(e, Special) or (domain := e._domain()) is None:
                return self._foreign(e)
            term = self._foreign(e, total=True)
            for condition in domain:  # Elsewhere it may be infinite, or mean nothing.
                term = self.choose(condition, term, _UNDEFINED)
            return term
        parameters = [Symbol(f"#p{i}") for i in range(len(e.args) - named)]
        template = e.func(*e.args[:named], *parameters)
        head = Head(template, parameters, flagged(template), bool(template.is_integer), True)
        return Apply(head, *map(self.term, e.args[named:]))

    def _enclose(self, e: Basic) -> bool:
        """Whether it is a constant that Arb can evaluate. If so, its bounds become facts."""
        value = arb.nan() if e.free_symbols else ball(e, {}, _BITS)
        if not (value.is_finite() and abs(value.mid().man_exp()[1]) < 4000):
            return False
        with ctx.workprec(_BITS):
            self.declared.append(sp.Ge(e, rational(value.lower()), evaluate=False))
            self.declared.append(sp.Le(e, rational(value.upper()), evaluate=False))
        return True

    def _foreign(self, e: Basic, total: bool = False) -> Expr:
        """A function of its free symbols."""
        free = sorted((x for x in variables(e) if isinstance(x, Symbol)), key=key)
        return Apply(Head(e, free, ANY, False, total), *free)

    def _pieces(self, e: sp.Piecewise, each: Callable[[Basic], Expr]) -> Expr:
        return reduce(
            lambda rest, piece: self.choose(piece.cond, each(piece.expr), rest), reversed(e.args), _UNDEFINED
        )

    def choose(self, condition: Basic, yes: Expr, no: Expr) -> Expr:
        """`yes` where the condition holds, and `no` where it fails."""
        if isinstance(condition, sp.Rel | sp.Contains):
            term, signs = self.fact(condition)
            return _by_signs(term, signs, yes, no)
        total = not any(is_partial(self.fact(part).term) for part in condition.atoms(sp.Rel, sp.Contains))
        return self._where(
            condition, True, yes, no if total else self._where(condition, False, no, _UNDEFINED)
        )

    def _where(self, condition: Basic, value: bool, yes: Expr, no: Expr) -> Expr:
        """`yes` where the condition has that value, and `no` elsewhere, even where it is undefined.

        One part of an `And` or an `Or` can settle it while another is undefined.
        """
        if condition in (S.true, S.false):
            return yes if bool(condition) == value else no
        if isinstance(condition, sp.Not):
            return self._where(condition.args[0], not value, yes, no)
        if isinstance(condition, sp.ITE):
            test, a, b = condition.args
            otherwise = self._where(test, False, self._where(b, value, yes, no), no)
            return self._where(test, True, self._where(a, value, yes, no), otherwise)
        if isinstance(condition, sp.And | sp.Or):
            parts = sorted(
                condition.args, key=lambda part: (isinstance(part, sp.Contains), size(part)), reverse=True
            )
            if isinstance(condition, sp.And) == value:
                return reduce(lambda rest, part: self._where(part, value, rest, no), parts, yes)
            return reduce(lambda rest, part: self._where(part, value, yes, rest), parts, no)
        term, signs = self.fact(condition)
        tried = _by_signs(term, signs if value else ANY & ~signs, yes, no)
        for need in reversed(conditions(term, self.known)):
            if need.context == self.known and not need.term.is_Rational:
                tried = _by_signs(need.term, need.signs, tried, no)
            elif not self.to_prove:
                raise Rejected("a condition has too intricate a domain")
        return tried

    def fact(self, condition: Basic) -> Fact:
        if isinstance(condition, sp.Rel):
            return Fact(self._gap(condition.lhs, condition.rhs), SIGNS[condition.rel_op])
        if isinstance(condition, sp.Contains) and condition.args[1] == S.Integers:
            term = self.term(condition.args[0])
            return Fact(sub(term, Floor(term)), EQ)
        if condition in (S.true, S.false) or isinstance(condition, sp.And | sp.Or | sp.Not | sp.ITE):
            return Fact(self._where(condition, True, S.One, S.Zero), GT)
        raise Rejected(f"{condition} is not a relation")

    def _gap(self, left: Expr, right: Expr) -> Expr:
        """A term with the sign of `left - right`, where `oo` equals `oo`."""
        sides = sp.Tuple(left, right)
        pieces = next(
            (e for e in sp.preorder_traversal(sides) if isinstance(e, sp.Piecewise) and _has_infinity(e)),
            None,
        )
        if pieces is not None and not _is_bound(pieces, sides):
            return self._pieces(pieces, lambda value: self._gap(*sides.xreplace({pieces: value})))
        a, b = self._infinity(left), self._infinity(right)
        if a is None and b is None:
            return sub(self.term(left), self.term(right))
        return sub(*(mul(0, self.term(e)) if sign is None else sign for e, sign in ((left, a), (right, b))))

    def _infinity(self, e: Expr) -> Expr | None:
        """A term that is 1 or -1 as the expression is `oo` or `-oo`; `None` if it is not plainly infinite."""
        if e in _INFINITIES:
            return S.One if e == S.Infinity else S.NegativeOne
        if not (e.is_Add or e.is_Mul) or not _has_infinity(e):
            return None
        signs = [self._infinity(part) for part in e.args]
        infinite = [sign for sign in signs if sign is not None]
        finite = [self.term(part) for part, sign in zip(e.args, signs, strict=True) if sign is None]
        if not infinite:
            return None
        if e.is_Mul:
            return BySign(mul(*infinite, *finite), S.NegativeOne, _UNDEFINED, S.One)
        agreed = add(*(Magnitude(sub(sign, infinite[0])) for sign in infinite), mul(0, add(*finite)))
        return BySign(agreed, _UNDEFINED, infinite[0], _UNDEFINED)


def _by_signs(term: Expr, signs: int, yes: Expr, no: Expr) -> Expr:
    return BySign(term, *(yes if side & signs else no for side in (LT, EQ, GT)))


def _has_infinity(e: Basic) -> bool:
    return e.has(*_INFINITIES)


def _is_bound(part: Basic, e: Basic) -> bool:
    """Whether the part occurs inside anything that binds a symbol."""
    return any(getattr(node, "bound_symbols", ()) and node.has(part) for node in sp.preorder_traversal(e))
