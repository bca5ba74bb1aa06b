"""A statement's terms as the kernel's. Each has the same value, and is defined just where the original is.

Only arithmetic on numbers is done, and nothing is cancelled. What has no translation becomes an unknown
function that is never known to be defined.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any
from zlib import crc32

import sympy as sp
from flint import ctx
from sympy import Basic, Expr, Rational, S, Symbol

from symbounds.convert.inert import SymPyFunction, as_keywords, inert, symbol
from symbounds.numeric.balls.evaluate import ball, rational
from symbounds.prover.kernel.base import ANY, EQ, GE, GT, LE, LT, NE, Fact, Rejected, cached
from symbounds.prover.kernel.facts import conditions
from symbounds.prover.kernel.goals import Context
from symbounds.prover.kernel.ring import expanded
from symbounds.prover.kernel.terms import (
    UNDEFINED,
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
    mul,
    power,
    put,
    stand_in,
    sub,
)
from symbounds.statements.calculus import OPERATIONS
from symbounds.statements.statement import flag_conditions
from symbounds.statements.terms import (
    Binder,
    Call,
    External,
    Number,
    Sort,
    Term,
    Uninterpreted,
    Variable,
    call,
    has,
    rewritten,
    walk,
)

SIGNS = {"==": EQ, "!=": NE, ">": GT, ">=": GE, "<": LT, "<=": LE}
_MOST_POWER, _MOST_ROOT, _MOST_BITS, _MOST_FACTORS = 60, 12, 50_000, 10_000
_BITS = 128
_IDLE = {"min": call("oo"), "max": call("neg", call("oo"))}  # the operand that changes nothing


def _sqrt(u: Expr) -> Expr:
    return Root(u, S(2))


def _sinh(u: Expr) -> Expr:
    return div(sub(Exp(u), Exp(mul(-1, u))), 2)


def _cosh(u: Expr) -> Expr:
    return div(add(Exp(u), Exp(mul(-1, u))), 2)


def _asin(u: Expr) -> Expr:
    return mul(2, Atan(div(u, add(1, _sqrt(sub(1, power(u, 2)))))))


def _greater(a: Expr, b: Expr, side: int) -> Expr:
    return div(add(a, b, mul(side, Magnitude(sub(a, b)))), 2)


def _folded(exact: Any, inert: Callable[..., Expr]) -> Callable[..., Expr]:
    return lambda *us: exact(*us) if all(u.is_Rational for u in us) else inert(*us)


def _whole_power(u: Expr, n: int) -> Expr:
    is_small = u.is_Rational and (u.p * u.q).bit_length() * abs(n) < _MOST_BITS and (u != 0 or n >= 0)
    return u**n if is_small else u if n == 1 else power(u, n)


FUNCTIONS: dict[str, Callable[..., Expr]] = {
    "add": _folded(sp.Add, add),
    "mul": _folded(sp.Mul, mul),
    "neg": lambda u: -u if u.is_Rational else mul(-1, u),
    "reciprocal": lambda u: _whole_power(u, -1),
    "pi": Pi,
    "e": lambda: Exp(S.One),
    "exp": Exp,
    "sqrt": _sqrt,
    "log": lambda u, base=None: Log(u) if base is None else div(Log(u), Log(base)),
    "sinh": _sinh,
    "cosh": _cosh,
    "tanh": lambda u: div(_sinh(u), _cosh(u)),
    "coth": lambda u: div(_cosh(u), _sinh(u)),
    "sech": lambda u: div(1, _cosh(u)),
    "csch": lambda u: div(1, _sinh(u)),
    "asinh": lambda u: Log(add(u, _sqrt(add(power(u, 2), 1)))),
    "acosh": lambda u: Log(add(u, mul(_sqrt(sub(u, 1)), _sqrt(add(u, 1))))),
    "atanh": lambda u: div(sub(Log(add(1, u)), Log(sub(1, u))), 2),
    "erf": Erf,
    "erfc": lambda u: sub(1, Erf(u)),
    "sin": Sin,
    "cos": Cos,
    "tan": lambda u: div(Sin(u), Cos(u)),
    "cot": lambda u: div(Cos(u), Sin(u)),
    "atan": Atan,
    "asin": _asin,
    "acos": lambda u: sub(div(Pi(), 2), _asin(u)),
    "abs": Magnitude,
    "max": lambda *us: reduce(lambda a, b: _greater(a, b, 1), us),
    "min": lambda *us: reduce(lambda a, b: _greater(a, b, -1), us),
    "sign": lambda u: BySign(u, S.NegativeOne, S.Zero, S.One),
    "delta": lambda a, b: BySign(sub(a, b), S.Zero, S.One, S.Zero),
    "floor": Floor,
    "ceiling": lambda u: mul(-1, Floor(mul(-1, u))),
    "mod": lambda a, b: sub(a, mul(b, Floor(div(a, b)))),
    "loggamma": lambda u: Log(Gamma(u)),
    "lambertw": Lambert,
}
# Each gives the arguments of gamma above and below the line. The formula is used where they are positive.
_GAMMAS: dict[str, Callable[..., tuple[list[Expr], list[Expr]]]] = {
    "gamma": lambda u: ([u], []),
    "factorial": lambda n: ([add(n, 1)], []),
    "binomial": lambda n, k: ([add(n, 1)], [add(k, 1), add(sub(n, k), 1)]),
}


def free_symbol(x: Variable) -> Symbol:
    """The user's own symbol, to be shown in the steps; two variables never share one."""
    if x.sort is Sort.NUMBER and (x.tag in ("", "namesake") or x.tag.removeprefix("#").lstrip("-").isdigit()):
        return symbol(x)
    return sp.Dummy(x.name, dummy_index=crc32(repr(x).encode()), **as_keywords(x.flags))


def _places(count: int) -> tuple[Variable, ...]:
    return tuple(Variable(f"#{place}", tag="place") for place in range(count))


def _unknown(pattern: Term, arguments: Sequence[Expr], flags: Iterable[str] = (), total: bool = True) -> Expr:
    """`pattern` has one of `_places` for each argument."""
    said = flag_conditions(flags, pattern)
    signs = reduce(int.__and__, (SIGNS[c.op] for c in said if c.op in SIGNS and c.args[0] == pattern), ANY)
    return Apply(Head(pattern, signs, call("integer", pattern) in said, total), *arguments)


@cached
def enclosure(e: External) -> tuple[Term, ...]:
    """Two relations that bound a special function's value, if it is a constant that Arb can evaluate."""
    if e.args or not isinstance(e.declared, SymPyFunction):
        return ()
    value = ball(e.declared.expression, {}, _BITS)
    if not (value.is_finite() and abs(value.mid().man_exp()[1]) < 4000):
        return ()
    with ctx.workprec(_BITS):
        return call(">=", e, inert(rational(value.lower()))), call("<=", e, inert(rational(value.upper())))


def _partial(op: str, *arguments: Expr) -> Expr:
    return _unknown(Call(op, _places(len(arguments))), arguments, total=False)


class Translator:
    """What is `to_prove` may become a term that is defined in fewer places; an assumption may not."""

    def __init__(self, whole: frozenset[Basic] = frozenset(), to_prove: bool = False) -> None:
        self.known, self.to_prove = Context(whole=whole), to_prove
        self._bound: dict[Variable, Symbol] = {}
        self._depth = 0
        self._seen: dict[Term, Expr] = {}

    def inside(self, binder: Binder) -> tuple[Translator, tuple[Symbol, ...]]:
        """A translator for the binder's scope, and its variables, which have no flags and capture nothing."""
        indices = {
            x: sp.Dummy(x.name, dummy_index=-(10**6) - self._depth - place, real=True)
            for place, x in enumerate(binder.variables)
        }
        whole = {
            index for x, index in indices.items() if binder.limits or call("integer", x) in binder.guards
        }
        inner = Translator(self.known.whole | whole, self.to_prove)
        inner._bound, inner._depth = self._bound | indices, self._depth + len(indices)
        return inner, tuple(indices.values())

    def term(self, e: Term) -> Expr:
        if e not in self._seen:
            self._seen[e] = self._term(e)
        return self._seen[e]

    def _term(self, e: Term) -> Expr:
        if isinstance(e, Number):
            return Rational(e.value.numerator, e.value.denominator)
        if e.op in OPERATIONS:
            raise Rejected(f"it has no rule for {e.op}")
        if e.op == "oo" and not self.to_prove:  # As an unknown, it would be taken for a real number.
            raise Rejected("an infinity is not plain")
        if isinstance(e, Variable):
            if e.kind != "value":
                raise Rejected(f"{e.name} is not a number")
            return self._bound[e] if e in self._bound else free_symbol(e)
        if isinstance(e, Binder):
            return self._over(e)
        if isinstance(e, External | Uninterpreted):
            return self._by_name(e)
        if e.op == "cases":
            return self._cases(e, self.term)
        if e.op in ("element", "apply") and isinstance(name := e.args[0], Variable):
            pattern = call(e.op, name, *_places(len(e.args) - 1))
            return _unknown(pattern, [self.term(x) for x in e.args[1:]], name.flags)
        if e.op in ("reciprocal", "exp") and (side := self._infinity(e.args[0])) is not None:
            is_zero = e.op == "reciprocal" or side == -1
            if not (is_zero or self.to_prove):
                raise Rejected("an infinity is not plain")
            return BySign(side, S.Zero, UNDEFINED, S.Zero if is_zero else UNDEFINED)
        if e.op in _IDLE and (kept := [x for x in e.args if x != _IDLE[e.op]]):
            e = Call(e.op, tuple(kept))
        if _is_array(e) and e.op not in ("add", "neg"):
            return self._of_matrices(e)
        return self._function(e, [self.term(x) for x in e.args])

    def _function(self, e: Term, us: list[Expr]) -> Expr:
        if e.op in FUNCTIONS:
            return FUNCTIONS[e.op](*us)
        if e.op == "pow":
            return Exp(us[1]) if e.args[0].op == "e" else self._power(*us)
        if e.op == "sqnorm":
            return _squared_norm(us[0])
        if e.op == "harmonic" and self.known.is_whole(us[0]):
            index = stand_in(0, "#harmonic", real=True)
            total = Total.of(power(index, -1), index, S.One, us[0])
            return BySign(us[0], UNDEFINED, total, total)
        if e.op == "binomial" and us[1].is_Integer:
            if us[0].is_Integer and us[0] >= 0 and min(us[1], us[0] - us[1]) < _MOST_FACTORS:
                return S(math.comb(int(us[0]), int(us[1])) if us[1] >= 0 else 0)
            if 0 <= us[1] <= _MOST_ROOT:
                factors = [div(sub(us[0], j), j + 1) for j in range(us[1])]
                return mul(*factors) if factors else self._power(us[0], S.Zero)
        if e.op in _GAMMAS:
            above, below = _GAMMAS[e.op](*us)
            value, other = div(mul(*map(Gamma, above)), mul(*map(Gamma, below))), _partial(e.op, *us)
            return reduce(lambda inner, u: BySign(u, other, other, inner), above + below, value)
        return _partial(e.op, *us)

    def _of_matrices(self, e: Term) -> Expr:
        """Only sums and multiples are understood. A product is an unknown function of its ordered factors."""
        if e.op != "mul":
            us = [self.term(x) for x in e.args]
            is_product = e.op == "pow" and us[1].is_Integer and 1 < us[1] <= _MOST_ROOT
            return self.term(call("mul", *e.args[:1] * int(us[1]))) if is_product else _partial(e.op, *us)
        numbers, matrices = ([self.term(x) for x in e.args if _is_array(x) == side] for side in (0, 1))
        product = _unknown(Call("mul", _places(len(matrices))), matrices) if matrices[1:] else matrices[0]
        return mul(*numbers, product)

    def _power(self, base: Expr, exponent: Expr) -> Expr:
        if (
            exponent.is_Integer
            and base.is_Rational
            and (exact := _whole_power(base, int(exponent))).is_Rational
        ):
            return exact
        if exponent.is_Rational and abs(exponent.p) <= _MOST_POWER and exponent.q <= _MOST_ROOT:
            base = base if exponent.q == 1 else Root(base, S(exponent.q))
            return _whole_power(base, exponent.p) if exponent.p else add(1, mul(0, base))
        negative = _partial("pow", base, exponent)
        parts = sp.Add.make_args(expanded(exponent)) if self.known.is_whole(exponent) else ()
        if parts and all(map(self.known.is_whole, parts)):
            odd = [m for c, m in (part.as_coeff_Mul() for part in parts) if c % 2]
            flips = [BySign(sub(m, mul(2, Floor(m / 2))), S.NegativeOne, S.One, S.NegativeOne) for m in odd]
            negative = mul(*flips, Exp(mul(exponent, Log(mul(-1, base)))))
        return BySign(
            base, negative, _by_sign(exponent, UNDEFINED, S.One, S.Zero), Exp(mul(exponent, Log(base)))
        )

    def _over(self, e: Binder) -> Expr:
        if not e.limits or (e.op == "product" and _is_array(e)):
            raise Rejected(f"it has no rule for this {e.op}")
        inner, (index,) = self.inside(e)
        body, kind = inner.term(e.body), Total if e.op == "sum" else Times
        for guard in e.guards:
            if kind is Total and inner._may_count_as_zero(body, guard, index):
                body = mul(inner.choose(guard, S.One, S.Zero), body)  # The rules know a sum less one term.
            else:
                body = inner.choose(guard, body, kind.unit)
        return kind.of(body, index, *map(self.term, e.limits))

    def _may_count_as_zero(self, body: Expr, guard: Term, index: Symbol) -> bool:
        """Whether a term that is left out may be written as 0 times itself, which must then be defined."""
        needed = conditions(body, self.known)
        if not self.to_prove or guard.op != "!=":
            return not needed
        point = {index: self.term(guard.args[1])}
        return all(expanded(put(need.term, point)) != 0 for need in needed)

    def _by_name(self, e: External | Uninterpreted) -> Expr:
        """A function of those arguments that are numbers. The names of sequences stay in its head."""
        fixed = [isinstance(x, Variable) and x.kind != "value" for x in e.args]
        places, numbers = iter(_places(len(e.args))), [x for x, f in zip(e.args, fixed, strict=True) if not f]
        pattern = replace(e, args=tuple(x if f else next(places) for x, f in zip(e.args, fixed, strict=True)))
        arguments = [self.term(x) for x in numbers]
        if isinstance(e, Uninterpreted):
            return _unknown(pattern, arguments, ["nonnegative"] * e.nonnegative, e.finite)
        domain = e.declared.domain
        if enclosure(e) or domain is None:
            return _unknown(pattern, arguments, total=bool(enclosure(e)))
        term = _unknown(pattern, arguments, e.declared.flags)
        # Elsewhere it may be infinite, or mean nothing; but an assumption may hold there all the same.
        outside = UNDEFINED if self.to_prove else _unknown(pattern, arguments, total=False)
        for condition in e.at(domain):
            term = self.choose(condition, term, outside)
        partial = [u for u in map(self.term, e.at(e.declared.operands)) if is_partial(u)]
        return add(term, mul(0, *partial)) if partial else term

    def _cases(self, e: Term, each: Callable[[Term], Expr]) -> Expr:
        pairs = list(zip(e.args[::2], e.args[1::2], strict=True))
        return reduce(lambda rest, pair: self.choose(pair[1], each(pair[0]), rest), pairs[::-1], UNDEFINED)

    def choose(self, condition: Term, yes: Expr, no: Expr) -> Expr:
        """`yes` where the condition holds, and `no` where it fails."""
        if condition.op not in ("and", "or", "not"):
            return by_signs(*self.fact(condition), yes, no)
        total = not any(is_partial(self.fact(part).term) for part in _tests(condition))
        return self.where(condition, True, yes, no if total else self.where(condition, False, no, UNDEFINED))

    def where(self, condition: Term, value: bool, yes: Expr, no: Expr) -> Expr:
        """`yes` where the condition has that value, and `no` elsewhere, even where it is undefined.

        One part of an `and` or an `or` can settle it while another is undefined.
        """
        if condition.op == "not":
            return self.where(condition.args[0], not value, yes, no)
        if condition.op in ("and", "or"):
            parts = sorted(
                condition.args, key=lambda x: (x.op == "integer", len(list(walk(x)))), reverse=True
            )
            if (condition.op == "and") == value:
                return reduce(lambda rest, part: self.where(part, value, rest, no), parts, yes)
            return reduce(lambda rest, part: self.where(part, value, yes, rest), parts, no)
        term, signs = self.fact(condition)
        tried = by_signs(term, signs if value else ANY & ~signs, yes, no)
        for need in reversed(conditions(term, self.known)):
            if need.context == self.known and not need.term.is_Rational:
                tried = by_signs(need.term, need.signs, tried, no)
            elif not self.to_prove:
                raise Rejected("a condition has too intricate a domain")
        return tried

    def fact(self, event: Term) -> Fact:
        if event.op in SIGNS:
            return Fact(self._gap(event), SIGNS[event.op])
        if event.op == "integer":
            term = self.term(event.args[0])
            return Fact(sub(term, Floor(term)), EQ)
        if event.op in ("and", "or", "not"):
            return Fact(self.where(event, True, S.One, S.Zero), GT)
        raise Rejected(f"it has no rule for {event.op}")

    def _gap(self, relation: Term) -> Expr:
        """A term with the sign of the left side less the right, where `oo` equals `oo`."""
        if not has([relation], "oo"):
            return sub(*map(self.term, relation.args))
        if cases := _infinite_cases(relation):

            def gap(value: Term) -> Expr:
                # A binder is left whole, as it may bind a name of the cases.
                return self._gap(
                    rewritten(relation, lambda x: value if x == cases else None if isinstance(x, Call) else x)
                )

            return self._cases(cases, gap)
        signs = [self._infinity(side) for side in relation.args]
        if signs == [None, None]:
            return sub(*map(self.term, relation.args))
        return sub(
            *(mul(0, self.term(e)) if s is None else s for e, s in zip(relation.args, signs, strict=True))
        )

    def _infinity(self, e: Term) -> Expr | None:
        """A term that is 1 or -1 as `e` is `oo` or `-oo`; `None` if it is not plainly infinite."""
        if e.op == "oo":
            return S.One
        signs = [self._infinity(part) for part in e.args] if e.op in ("add", "mul", "neg") else []
        infinite = [sign for sign in signs if sign is not None]
        if not infinite or e.op == "neg":
            return FUNCTIONS["neg"](infinite[0]) if infinite else None
        finite = [self.term(part) for part, sign in zip(e.args, signs, strict=True) if sign is None]
        if e.op == "mul":
            return BySign(mul(*infinite, *finite), S.NegativeOne, UNDEFINED, S.One)
        agreed = add(*(Magnitude(sub(sign, infinite[0])) for sign in infinite), mul(0, add(*finite)))
        return BySign(agreed, UNDEFINED, infinite[0], UNDEFINED)


def _by_sign(u: Expr, below: Expr, zero: Expr, above: Expr) -> Expr:
    return (below, zero, above)[1 + sp.sign(u)] if u.is_Rational else BySign(u, below, zero, above)


def by_signs(term: Expr, signs: int, yes: Expr, no: Expr) -> Expr:
    return BySign(term, *(yes if side & signs else no for side in (LT, EQ, GT)))


def _tests(condition: Term) -> list[Term]:
    return (
        [x for part in condition.args for x in _tests(part)]
        if condition.op in ("and", "or", "not")
        else [condition]
    )


def _infinite_cases(e: Term) -> Term | None:
    """The first cases with an infinity that are evaluated wherever the term is, and so may go outside."""
    if e.op == "cases":
        return e if has(e.args[::2], "oo") else None
    return next(filter(None, map(_infinite_cases, e.args)), None) if isinstance(e, Call) else None


def _squared_norm(vector: Expr) -> Expr:
    """A number comes out of it, which also makes one atom of `a - b` and `b - a`."""
    if is_partial(vector):
        return _unknown(Call("sqnorm", _places(1)), [vector], ["nonnegative"])
    scale, rest = expanded(vector).as_content_primitive()
    norm = _unknown(
        Call("sqnorm", _places(1)), [-rest if rest.could_extract_minus_sign() else rest], ["nonnegative"]
    )
    return S.Zero if rest == 0 else mul(scale**2, norm)


def _is_array(e: Term) -> bool:
    """Whether its products may not be those of numbers."""
    return e.sort is Sort.MATRIX or (e.sort is Sort.VECTOR and any(x.sort is Sort.VECTOR for x in e.free))
