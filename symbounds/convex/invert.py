"""Solve `f(lam) = y` on an interval, choosing each root and Lambert branch by a proved sign."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import sympy as sp
from sympy import Dummy, Expr, LambertW, S, Symbol, exp, log
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from symbounds.algebra import rational
from symbounds.algebra.conditions import Conditions
from symbounds.convex.parameters import Parameters

# Equations with a closed form are short. Past this many operations the search is not worth its time.
LONGEST = 160
_DEEPEST_CHANGE = 2
_INVERSES = {exp: log, log: exp, sp.sinh: sp.asinh, sp.tanh: sp.atanh, sp.asinh: sp.sinh, sp.atanh: sp.tanh}

Substitution = dict[Expr, Expr]


@dataclass(frozen=True)
class Core:
    """`base**power`, or with no power `W(base)` on a branch, held as one symbol.

    At the solution it equals `meaning`, a function of lam.
    """

    symbol: Symbol
    meaning: Expr
    base: Expr
    power: Expr | None = None
    branch: int = 0

    def opened(self, e: Expr) -> Expr:
        if self.power is None:
            return e.xreplace({self.symbol: LambertW(self.base, self.branch)})
        # Only a base under a true root is known to be positive, which joining two exponents needs.
        outer = [] if self.power.is_integer else [p for p in e.atoms(sp.Pow) if p.base == self.symbol]
        joined = {p: self.base ** rational.factor(self.power * p.exp) for p in outer}
        return e.xreplace(joined | {self.symbol: self.base**self.power})


@dataclass(frozen=True)
class Solution:
    """Substitutions that, applied in order, take a function of lam to its value at the solution."""

    changes: tuple[Substitution, ...]
    cores: tuple[Core, ...] = ()

    def at(self, e: Expr) -> Expr:
        """The value in terms of `y` and the cores' symbols."""
        return reduce(lambda so_far, change: _changed(so_far, change), self.changes, plain(e))

    def opened(self, e: Expr) -> Expr:
        """With each core written out."""
        return reduce(lambda so_far, core: core.opened(so_far), reversed(self.cores), e)


def plain(e: Expr) -> Expr:
    """With hyperbolic functions written by exponentials."""
    return e.replace(lambda part: isinstance(part, HyperbolicFunction), lambda part: part.rewrite(exp))


def _changed(e: Expr, change: Substitution) -> Expr:
    def opened(power: exp) -> Expr:
        return exp(sp.expand_mul(rational.cancel(power.args[0]) if power.has(log) else power.args[0]))

    return e.xreplace(change).replace(lambda part: isinstance(part, exp), opened)


def invert(f: Expr, y: Expr, params: Parameters, where: Conditions) -> Solution | None:
    """The solution of `f(lam) = y`, for each `y` that `f` takes where the conditions hold; or `None`."""
    if sp.count_ops(f) > LONGEST or f.has(sp.Sum):
        return None
    return _Solver(params, where).solve(plain(f), params.lam, y, {}, 0)


class _Solver:
    """`meaning` maps each symbol brought in to a function of lam, so signs are proved on the interval."""

    def __init__(self, params: Parameters, where: Conditions) -> None:
        self.params, self.where = params, where

    def sign(self, e: Expr, meaning: Substitution) -> int | None:
        return self.params.sign_on(e.xreplace(meaning), self.where)

    def solve(self, f: Expr, x: Symbol, y: Expr, meaning: Substitution, depth: int) -> Solution | None:
        shift, f = f.as_independent(x, as_Add=True)
        scale, f = sp.factor_terms(f).as_independent(x, as_Add=False)
        if not f.has(x) or not self.params.nonzero(scale):
            return None
        if shift != 0 or scale != 1:
            return self.solve(f, x, (y - shift) / scale, meaning, depth)
        if f == x:
            return Solution(({x: y},))
        if type(f) in _INVERSES:
            return self.solve(f.args[0], x, _INVERSES[type(f)](y), meaning, depth)
        kernels = {k for k in f.atoms(sp.Function) if k.has(x)}
        logs = {k for k in kernels if isinstance(k, log)}
        if any(k.has(exp) for k in logs) and f.xreplace(dict.fromkeys(kernels, Dummy())).has(x):
            return None  # x, exp(x) and a logarithm of it are three independent quantities.
        roots = [p for p in f.atoms(sp.Pow) if p.base.has(x) and not p.exp.is_Integer]
        if any(not k.has(p.base) and rational.cancel(k.args[0] / p.base).has(x) for k in logs for p in roots):
            return None  # No one change of variable opens both a root and an unrelated logarithm.
        if logs and _has_unrelated_poles(f, x):
            return None
        for method in (self._power, self._polynomial, self._lambert, self._change, self._raised):
            if (root := method(f, x, y, meaning, depth)) is not None:
                return root
        return None

    def _raised(self, f: Expr, x: Symbol, y: Expr, meaning: Substitution, depth: int) -> Solution | None:
        """Clear roots by raising both sides to a power, last of all because it lengthens the answer."""
        return self._power(f, x, y, meaning, depth, roots=True)

    def _power(
        self, f: Expr, x: Symbol, y: Expr, meaning: Substitution, depth: int, roots: bool = False
    ) -> Solution | None:
        """`f = c g**p`, with `g` of one sign."""
        if rational.is_costly(f) and not f.is_Pow:
            return None
        scale, product = sp.powsimp(rational.factor(f), combine="exp").as_independent(x, as_Add=False)
        pairs = [factor.as_base_exp() for factor in sp.Mul.make_args(product)]
        powers = [rational.factor(power) for _, power in pairs]
        if any(power.has(x) for power in powers):
            return None
        whole = all(power.is_Rational if roots else power.is_Integer for power in powers)
        power = powers[0] if len(pairs) == 1 else sp.gcd_list(powers) if whole else S.One
        if abs(power) == 1 or not self.params.nonzero(power) or not self.params.nonzero(scale):
            return None
        inner = sp.Mul(*(base ** (own / power) for (base, _), own in zip(pairs, powers, strict=True)))
        sign = self.sign(inner, meaning)
        if not sign or (sign < 0 and not power.is_Integer):
            return None
        size = Dummy("r", positive=True)
        core = Core(
            size, (sign * inner).xreplace(meaning), rational.factor(y / scale * S(sign) ** power), 1 / power
        )
        rest = self.solve(inner, x, sign * size, {**meaning, size: core.meaning}, depth)
        return rest and Solution(rest.changes, (core, *rest.cores))

    def _polynomial(self, f: Expr, x: Symbol, y: Expr, meaning: Substitution, depth: int) -> Solution | None:
        """`f` is rational, of degree 1 or 2 in a power of `x`."""
        if not f.is_rational_function(x) or rational.is_costly(f):
            return None
        top, bottom = sp.fraction(rational.cancel(f))
        level = Dummy(real=True)
        (stride,), polynomial = sp.Poly(top - level * bottom, x).deflate()
        if polynomial.degree() not in (1, 2):
            return None
        symbolic = polynomial.all_coeffs()
        taken, given = ([c.xreplace({level: value}) for c in symbolic] for value in (f, y))
        cores: tuple[Core, ...] = ()
        if len(symbolic) == 2:
            if not self.sign(taken[0], meaning):
                return None
            value = rational.factor(-given[1] / given[0])
        else:
            # The root of the discriminant is |2 a x + b|, whose sign on the interval names the right root.
            turn = rational.factor(2 * taken[0] * x**stride + taken[1])
            if not (sign := self.sign(turn, meaning)):
                return None
            (a, b, c), size = given, Dummy("r", positive=True)
            if self.sign(taken[0], meaning):
                value = (sign * size - b) / (2 * a)
            elif self.sign(taken[2], meaning):
                value = -2 * c / (sign * size + b)
            else:
                return None
            cores = (Core(size, (sign * turn).xreplace(meaning), rational.factor(b**2 - 4 * a * c), S.Half),)
        rest = self.solve(x**stride, x, value, meaning | {c.symbol: c.meaning for c in cores}, depth)
        return rest and Solution(rest.changes, (*cores, *rest.cores))

    def _lambert(self, f: Expr, x: Symbol, y: Expr, meaning: Substitution, depth: int) -> Solution | None:
        """`f = a x**p + b log(x) + c`, or `f = x**p (a + b log(x)) + c`."""
        w = Dummy(real=True)
        if not (x.is_positive and f.has(log)) or rational.is_costly(f):
            return None
        flat = f.replace(
            lambda k: isinstance(k, log) and k.has(x), lambda k: sp.expand_log(log(k.args[0].factor()))
        )
        flat = sp.expand(flat.xreplace({log(x): w}), log=False)
        parts: dict[tuple[Expr, bool], Expr] = {}
        for term in sp.Add.make_args(flat):
            scale, rest = sp.factor_terms(term).as_independent(x, w, as_Add=False)
            base, power = sp.powsimp(rest.xreplace({w: 1})).as_base_exp()
            if (
                rest not in (rest.xreplace({w: 1}), rest.xreplace({w: 1}) * w)
                or base not in (x, 1)
                or power.has(x)
            ):
                return None
            key = (power if base == x else S.Zero, rest.has(w))
            parts[key] = parts.get(key, S.Zero) + scale
        parts = {key: scale for key, part in parts.items() if (scale := rational.factor(part)) != 0}
        y = y - parts.pop((S.Zero, False), S.Zero)
        powers = {power for power, _ in parts} - {S.Zero}
        logged = [power for power, has_log in parts if has_log]
        if len(powers) != 1 or len(logged) != 1:
            return None
        (p,), b = powers, parts[logged[0], True]
        a, value = parts.get((p, False), S.Zero), Dummy("w", real=True)
        if not all(map(self.params.nonzero, (p, b, a if logged[0] == 0 else S.One))):
            return None
        if logged[0] == 0:
            ratio = rational.factor(a * p / b)
            own, argument = ratio * x**p, ratio * exp(sp.expand(p * y / b))
            solution = (value / ratio) ** (1 / p)
        else:
            own, argument = p * (log(x) + a / b), sp.factor_terms(p * y / b) * exp(rational.factor(p * a / b))
            solution = exp(sp.expand(value / p - a / b))
        # `own * exp(own)` is the argument, so `own` is W's upper branch if above -1 and its lower if below.
        if not (sign := self.sign(own + 1, meaning)):
            return None
        core = Core(value, own.xreplace(meaning), argument, branch=0 if sign > 0 else -1)
        return Solution(
            ({log(x): solution.args[0], x: solution} if solution.func is exp else {x: solution},), (core,)
        )

    def _change(self, f: Expr, x: Symbol, y: Expr, meaning: Substitution, depth: int) -> Solution | None:
        """Make an exponential, a root or the argument of a logarithm the unknown."""
        for part in _parts(f, x) if depth < _DEEPEST_CHANGE else ():
            z = Dummy("z", positive=True)
            wider = {**meaning, z: part.xreplace(meaning)}
            back = self.solve(part, x, z, wider, depth + 1) if self.sign(part, meaning) == 1 else None
            if back is None:
                continue
            change = {part: z, x: back.opened(back.at(x))}
            if part.is_Pow:
                change |= {p: z ** (p.exp / part.exp) for p in f.atoms(sp.Pow) if p.base == part.base}
            g = _changed(f, change)
            if not rational.is_costly(g) and (rest := self.solve(g, z, y, wider, depth + 1)) is not None:
                return Solution((change, *rest.changes), rest.cores)
        return None


def _has_unrelated_poles(f: Expr, x: Symbol) -> bool:
    """Beside a logarithm, Lambert's W can clear one pole, or a pair that is one in `x**2`."""
    bases = {
        p.base for p in f.atoms(sp.Pow) if p.exp.is_negative and p.base.has(x) and p.base.is_polynomial(x)
    }
    lines = [(base.xreplace({x: S.Zero}), base.diff(x)) for base in bases]
    squares = {
        rational.cancel((offset / slope) ** 2) for offset, slope in lines if offset and not slope.has(x)
    }
    return len(squares) > 1


def _parts(f: Expr, x: Symbol) -> Iterator[Expr]:
    slopes = [k.args[0].diff(x) for k in sp.ordered(f.atoms(exp)) if k.has(x)]
    if slopes and not any(slope.has(x) for slope in slopes):
        ratios = [rational.cancel(slope / slopes[0]) for slope in slopes]
        if all(ratio.is_Rational for ratio in ratios):
            unit = slopes[0] * sp.gcd_list(ratios)
            yield exp((-unit if unit.could_extract_minus_sign() else unit) * x)
    elif len(slopes) == 1:
        yield from (k for k in f.atoms(exp) if k.has(x))
    yield from (k.args[0] for k in sp.ordered(f.atoms(log)) if k.has(x) and k.args[0] != x)
    roots = [p for p in sp.ordered(f.atoms(sp.Pow)) if p.base.has(x) and not p.exp.is_Integer]
    yield from dict.fromkeys(p.base ** (S.One / p.exp.q) if p.exp.is_Rational else p for p in roots)
