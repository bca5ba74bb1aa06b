"""Expansions and limits that ask for the sign of each constant they rely on.

SymPy's own take parameters to be generic, and are wrong at the branch point of Lambert's W. A series here is
`sum c_j SMALL**e_j` with real exponents, whose coefficients may depend on `LOG = -log(SMALL)`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cmp_to_key, reduce

import sympy as sp
from sympy import Dummy, E, Expr, LambertW, Rational, S, exp, log, oo
from sympy.core.relational import Relational
from sympy.functions.elementary.hyperbolic import HyperbolicFunction, InverseHyperbolicFunction

from symbounds.algebra import rational
from symbounds.algebra.hiding import is_arithmetic
from symbounds.algebra.rational import factored
from symbounds.algebra.series.terms import branch_term, far_form
from symbounds.algebra.signs import evident_sign
from symbounds.algebra.special import Special
from symbounds.algebra.sums.normal import normal_form
from symbounds.errors import InputError, UnsupportedError

SMALL = Dummy("epsilon", positive=True)
LOG = Dummy("L", positive=True)

_FACTORIALS = (sp.gamma, sp.factorial, sp.binomial)
_ANALYTIC = (sp.sin, sp.cos, sp.tan, sp.atan, sp.erf, sp.erfc, sp.gamma, sp.loggamma, sp.polygamma, LambertW)


class UnknownSign(InputError):
    """The answer depends on the sign of `constant`, which the assumptions leave open."""

    def __init__(self, constant: Expr) -> None:
        super().__init__(constant)
        self.constant = constant

    def __str__(self) -> str:
        shown = -self.constant if self.constant.could_extract_minus_sign() else self.constant
        return f'The answer depends on the sign of {shown}: assume "{shown} > 0", or "{shown} < 0".'


class NoExpansion(UnsupportedError):
    """An expression that has no expansion on this scale."""


class TooShort(NoExpansion):
    """All the terms kept have cancelled. A longer series may do."""


class Signs:
    """What is evident of the signs of constants. A subclass can know more."""

    def sign(self, constant: Expr) -> int:
        """1, 0 or -1, or else `UnknownSign`."""
        if (sign := evident_sign(constant)) is None:
            raise UnknownSign(constant)
        return sign

    def nonzero(self, constant: Expr) -> bool:
        """Whether the constant differs from 0, or else `UnknownSign`."""
        return self.sign(constant) != 0

    def order(self, gap: Expr) -> int:
        """The sign of a difference of two exponents."""
        return self.sign(gap)


class GenericSigns(Signs):
    """Takes a coefficient of unknown sign to be positive, for where a function's being defined says so."""

    def sign(self, constant: Expr) -> int:
        return -1 if constant.is_negative else int(constant != 0)

    def order(self, gap: Expr) -> int:
        return super().sign(gap)


@dataclass(frozen=True)
class Series:
    """Pairs (exponent, coefficient) by rising exponent. The rest is `SMALL**error` times a power of `LOG`."""

    terms: tuple[tuple[Expr, Expr], ...]
    error: Expr = oo

    @property
    def order(self) -> Expr:
        return self.terms[0][0] if self.terms else self.error


def constant(value: Expr) -> Series:
    return Series(((S.Zero, value),) if value != 0 else ())


def _normal(value: Expr) -> Expr:
    """A form in which a coefficient that is 0 shows it."""
    if value.is_Atom:
        return value
    if _divides(value) and all(e.is_Symbol or is_arithmetic(e) for e in sp.preorder_traversal(value)):
        return factored(value)
    value = sp.expand(value, power_exp=False)
    return rational.factor(value) if _divides(value) else value


def _divides(e: Expr) -> bool:
    return any(power.base.is_Add and power.exp.is_negative for power in e.atoms(sp.Pow))


class Expander:
    """Arithmetic on series of at most `size` terms. `lead` gives a coefficient's leading constant.

    With `lenient`, an exponentially small quantity counts as 0 with a very small error.
    """

    def __init__(self, signs: Signs, size: int, lead: Callable[[Expr], Expr], lenient: bool = False) -> None:
        self.signs, self.size, self.lead, self.lenient = signs, size, lead, lenient
        self.expand = cache(self._expand)

    def compare(self, a: Expr, b: Expr) -> int:
        if a is oo or b is oo:
            return (a is oo) - (b is oo)
        gap = _normal(a - b)
        return (gap.p > 0) - (gap.p < 0) if gap.is_Rational else self.signs.order(gap)

    def _least(self, *exponents: Expr) -> Expr:
        return min(exponents, key=cmp_to_key(self.compare))

    def gather(self, pairs: Iterable[tuple[Expr, Expr]], error: Expr) -> Series:
        groups: dict[Expr, list[Expr]] = {}
        for exponent, coefficient in pairs:
            groups.setdefault(_normal(exponent), []).append(coefficient)
        terms: list[tuple[Expr, Expr]] = []
        for exponent in sorted(groups, key=cmp_to_key(self.compare)):
            if self.compare(exponent, error) >= 0:
                break
            if terms and self.compare(exponent, terms[-1][0]) == 0:
                groups[exponent].append(terms.pop()[1])
            if len(terms) == self.size:
                return Series(tuple(terms), exponent)
            coefficient = _normal(sp.Add(*groups[exponent]))
            if coefficient != 0:
                terms.append((exponent, coefficient))
        return Series(tuple(terms), error)

    def add(self, *parts: Series) -> Series:
        return self.gather((t for part in parts for t in part.terms), self._least(*(p.error for p in parts)))

    def times(self, a: Series, b: Series) -> Series:
        error = self._least(
            *(oo if oo in (e, o) else e + o for e, o in ((a.error, b.order), (b.error, a.order)))
        )
        return self.gather(((e + f, c * d) for e, c in a.terms for f, d in b.terms), error)

    def taylor(self, coefficient: Callable[[int], Expr], small: Series) -> Series:
        """`sum coefficient(k) * small**k`, for a series that tends to 0."""
        if self.compare(small.order, S.Zero) <= 0:
            raise TooShort("Too many terms cancel.")
        error = self._least(small.error, (self.size + 1) * small.order)
        pairs, power = [(S.Zero, coefficient(0))], constant(S.One)
        for k in range(1, self.size + 1):
            product = self.times(power, small)
            error = self._least(error, product.error)
            power = self.gather(product.terms, error)
            scale = coefficient(k) if power.terms else S.Zero
            pairs += [(exponent, scale * value) for exponent, value in power.terms]
        return self.gather(pairs, error)

    def sign(self, series: Series) -> int:
        """The sign that the series ends up with."""
        if series.terms:
            sign = self.signs.sign(self.lead(series.terms[0][1]))
            return sign or self.sign(Series(series.terms[1:], series.error))
        if series.error is oo:
            return 0
        raise TooShort("Too many terms cancel.")

    def _relative(self, series: Series) -> tuple[Expr, Expr, Series]:
        """`(e, c, h)` with `series = c SMALL**e (1 + h)` and `c` not 0."""
        if not series.terms:
            raise TooShort("Too many terms cancel.")
        (exponent, first), *rest = series.terms
        if not self.signs.nonzero(self.lead(first)):
            return self._relative(Series(tuple(rest), series.error))
        error = oo if series.error is oo else series.error - exponent
        return exponent, first, self.gather(((e - exponent, c / first) for e, c in rest), error)

    def _parts(self, series: Series) -> tuple[Series, Expr, Series]:
        """The terms that grow, the constant one, and those that vanish."""
        sides = [self.compare(exponent, S.Zero) for exponent, _ in series.terms]
        large, level, small = (
            [t for t, s in zip(series.terms, sides, strict=True) if s == k] for k in (-1, 0, 1)
        )
        return Series(tuple(large)), level[0][1] if level else S.Zero, Series(tuple(small), series.error)

    def power(self, series: Series, power: Expr) -> Series:
        if power.is_Integer and 0 < power <= 4:
            return reduce(self.times, [series] * int(power))
        if not series.terms and power.is_positive:
            return Series((), series.error * power)
        if not power.is_integer and self.sign(series) < 0:
            raise NoExpansion("A fractional power of a negative quantity is not real.")
        exponent, first, rest = self._relative(series)
        scale = Series(((_normal(exponent * power), sp.factor(first) ** power),))
        return self.times(scale, self.taylor(lambda k: sp.ff(power, k) / sp.factorial(k), rest))

    def log(self, series: Series) -> Series:
        if self.sign(series) < 0:
            raise NoExpansion("The logarithm of a negative quantity is not real.")
        exponent, first, rest = self._relative(series)
        return self.taylor(lambda k: Rational(-((-1) ** k), k) if k else log(first) - exponent * LOG, rest)

    def exp(self, series: Series) -> Series:
        large, level, small = self._parts(series)
        if large.terms and self.lenient and self.sign(large) < 0:
            return Series((), S(4 * self.size))
        rate = sp.expand(level).coeff(LOG)
        rest = _normal(level - rate * LOG)
        if large.terms or rate.has(LOG) or rest.xreplace({log(LOG): Dummy()}).has(LOG):
            raise NoExpansion("An exponential outgrows every power.")
        return self.times(Series(((-rate, exp(rest)),)), self.taylor(lambda k: 1 / sp.factorial(k), small))

    def _expand(self, e: Expr) -> Series:
        if not e.has(SMALL):
            if e.has(oo, -oo, S.NaN, S.ComplexInfinity):
                raise NoExpansion("The expression is infinite or undefined there.")
            return constant(e)
        if e == SMALL:
            return Series(((S.One, S.One),))
        if e.is_Add:
            return self.add(*map(self.expand, e.args))
        if e.is_Mul:
            return self._product(e)
        if e.is_Pow:
            return self._power(e.base, e.exp)
        if isinstance(e, exp):
            return self._exponential(e.args[0])
        if isinstance(e, log):
            return self._logarithm(e.args[0])
        if isinstance(e, LambertW):
            return self._lambert(e)
        if isinstance(e, HyperbolicFunction | InverseHyperbolicFunction):
            return self.expand(e.rewrite(exp if isinstance(e, HyperbolicFunction) else log, deep=False))
        if isinstance(e, SWITCHES):
            return self.expand(choose(e, lambda gap: self.sign(self.expand(gap))))
        if isinstance(e, sp.Sum) and not any(limit.has(SMALL, LOG, oo) for limit in e.limits):
            inner = self.expand(e.function)
            if not any(exponent.free_symbols & set(e.variables) for exponent, _ in inner.terms):
                return Series(
                    tuple((k, normal_form(sp.Sum(c, *e.limits))) for k, c in inner.terms), inner.error
                )
        return (e._expansion(self) if isinstance(e, Special) else None) or self._function(e)

    def _product(self, e: Expr) -> Series:
        """Factorials of a large number have no series, though their ratio may."""
        for rising in e.atoms(sp.RisingFactorial):
            start, count = rising.args
            if count.has(SMALL) and not start.has(SMALL) and self.signs.sign(start) > 0:
                return self.expand(e.xreplace({rising: sp.gamma(start + count) / sp.gamma(start)}))
        for total in (part for part in e.args if part.is_Add and part.has(*_FACTORIALS) and part.has(SMALL)):
            return self.add(*(self.expand(e / total * term) for term in total.args))
        bases = {part: part.as_base_exp()[0] for part in e.args if part.has(SMALL)}
        fast = [part for part, x in bases.items() if isinstance(x, _FACTORIALS)]
        if any(self._parts(self.expand(bases[part].args[0]))[0].terms for part in fast):
            joined = sp.Mul(
                *fast, *(part for part in bases if part.as_base_exp()[1].has(SMALL) and part not in fast)
            )
            return self.times(self.expand(e / joined), self.exp(self._logarithm(joined)))
        return reduce(self.times, map(self.expand, e.args))

    def _exponential(self, power: Expr) -> Series:
        """`exp(W(z))` is `z / W(z)`, which keeps the power of a large `z` apart from its logarithms."""
        for w in power.atoms(LambertW):
            times = power.coeff(w)
            alone = times.is_Integer and w.has(SMALL) and not (power - times * w).has(SMALL)
            if alone and any(c.has(LOG) for _, c in self.expand(w).terms):
                return self.expand(exp(power - times * w) * (w.args[0] / w) ** times)
        return self.exp(self.expand(power))

    def _power(self, base: Expr, power: Expr) -> Series:
        if not power.has(SMALL, LOG):
            return self.power(self.expand(base), power)
        if self.lenient and not base.has(SMALL, LOG) and self.signs.sign(1 - base**2) > 0:
            return (
                self.exp(self.expand(-power)) if self._parts(self.expand(power))[0].terms else _refuse(base)
            )
        return self.exp(self.times(self.expand(power), self.log(self.expand(base))))

    def _function(self, e: Expr) -> Series:
        varying = [argument for argument in e.args if argument.has(SMALL)]
        if len(varying) != 1 or not isinstance(e, (*_ANALYTIC, sp.harmonic)):
            return _refuse(e.func)
        (argument,) = varying
        series = self.expand(argument)
        large, level, small = self._parts(series)
        if isinstance(e, sp.harmonic | sp.loggamma) and len(e.args) == 1 and self.sign(large) > 0:
            first, tail = far_form(e)
            return self.add(self.expand(first), self.taylor(tail, self.power(series, S.NegativeOne)))
        if large.terms or level.has(LOG) or isinstance(e, sp.harmonic):
            return _refuse(e.func)
        x = Dummy(real=True)
        general = e.func(*(x if part == argument else part for part in e.args))
        terms = [general.diff(x, k).xreplace({x: level}) / sp.factorial(k) for k in range(self.size + 1)]
        if any(term.has(oo, -oo, S.NaN, S.ComplexInfinity) for term in terms):
            return _refuse(e.func)
        return self.taylor(terms.__getitem__, small)

    def _logarithm(self, argument: Expr) -> Series:
        """Exponentials and factorials are taken out first, since they may have no series of their own."""
        parts, others = [], []
        for factor in sp.Mul.make_args(argument.rewrite(sp.binomial, sp.factorial, sp.gamma)):
            base, power = factor.as_base_exp()
            if isinstance(factor, exp):
                parts.append(self.expand(power))
            elif power.has(SMALL):
                parts.append(self.times(self.expand(power), self.log(self.expand(base))))
            elif isinstance(base, sp.gamma) and base.has(SMALL):
                parts.append(self.expand(power * sp.loggamma(base.args[0])))
            else:
                others.append(factor)
        return self.add(self.log(self.expand(sp.Mul(*others))), *parts)

    def _lambert(self, e: LambertW) -> Series:
        argument, lower = e.args[0], e.args[1:] == (-1,)
        if e.args[1:] not in ((), (-1,)):
            return _refuse(e)
        try:
            large, level, small = self._parts(self.expand(argument))
        except TooShort:
            raise
        except NoExpansion:
            return self._far_lambert(e, lower)
        if large.terms or (lower and level == 0):
            return self._far_lambert(e, lower)
        if _normal(level + 1 / E) == 0:
            root = self.power(self.times(constant(2 * E), small), S.Half)
            return self.taylor(lambda k: (-1 if lower else 1) ** k * branch_term(k)[0], root)
        if level == 0:
            return self.taylor(lambda k: S(-k) ** (k - 1) / sp.factorial(k) if k else S.Zero, small)
        if level.has(LOG) or self.signs.sign(level + 1 / E) <= 0:
            return _refuse(LambertW)
        return self._function(e)

    def _far_lambert(self, e: LambertW, lower: bool) -> Series:
        """If `log|z|` grows like a power, iterate `w = log|z| - log|w|`, which gains one order each time.

        If it grows like `LOG`, expand about its leading part: the derivative in `log|z|` is `w / (1 + w)`.
        """
        side = -1 if lower else 1
        logarithm = self._logarithm(side * e.args[0])
        large, level, small = self._parts(logarithm)
        if not large.terms and level.has(LOG):
            x, start = Dummy(), LambertW(side * exp(level), *e.args[1:])
            slopes = [x]
            for k in range(1, self.size + 1):
                slopes.append(sp.factor(slopes[-1].diff(x) * x / (1 + x) / k))
            return self.taylor(lambda k: slopes[k].xreplace({x: start}), small)
        if not large.terms or self.sign(large) != side:
            return _refuse(LambertW)
        w, minus = Series(large.terms, self._least(S.Zero, logarithm.error)), constant(S.NegativeOne)
        for _ in range(self.size):
            w = self.add(logarithm, self.times(minus, self.log(self.times(minus, w) if lower else w)))
        return w


def _refuse(part: object) -> Series:
    raise NoExpansion(f"No expansion of {getattr(part, '__name__', part)} is known there.")


SWITCHES = (sp.Abs, sp.sign, sp.Max, sp.Min, sp.Piecewise)


def choose(switch: Expr, sign: Callable[[Expr], int]) -> Expr:
    """The branch that one of `SWITCHES` takes, given the sign of each difference that it looks at."""
    if isinstance(switch, sp.Abs | sp.sign):
        return sign(switch.args[0]) * (switch.args[0] if isinstance(switch, sp.Abs) else S.One)
    if isinstance(switch, sp.Max | sp.Min):
        wanted = 1 if isinstance(switch, sp.Max) else -1
        return reduce(lambda best, other: other if sign(other - best) == wanted else best, switch.args)

    def met(condition: sp.Basic) -> bool:
        if isinstance(condition, sp.And | sp.Or):
            return (all if isinstance(condition, sp.And) else any)(map(met, condition.args))
        if isinstance(condition, Relational):
            return bool(condition.func(sign(condition.lhs - condition.rhs), 0))
        if condition not in (S.true, S.false):
            raise NoExpansion(f"Cannot follow the condition {condition}: use inequalities.")
        return bool(condition)

    return next((value for value, condition in switch.args if met(condition)), S.NaN)
