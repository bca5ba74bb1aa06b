"""The centred CGFs of the basic laws of `sympy.stats`, each with its domain.

SymPy's own moment generating functions carry no domain, so the base facts stand here.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy import Add, Eq, Expr, Ge, Gt, Le, Lt, Piecewise, S, exp, log, oo, sinh

from symbounds.algebra.conditions import Conditions, is_whole
from symbounds.algebra.series.expansion import NoExpansion, UnknownSign
from symbounds.algebra.series.limits import limit
from symbounds.algebra.values import exact
from symbounds.convex.parameters import Parameters
from symbounds.errors import ModelError, UnsupportedError
from symbounds.probability.finite.information import centred_cgf


@dataclass(frozen=True)
class Law:
    """`log E exp(t (X - mean))` is `cgf(t)` for `lower < t < upper`, and infinite elsewhere."""

    mean: Expr
    cgf: Callable[[Expr], Expr]
    conditions: Conditions = ()
    lower: Expr = -oo
    upper: Expr = oo


def _normal(mean: Expr, deviation: Expr) -> Law:
    return Law(mean, lambda t: deviation**2 * t**2 / 2, (Gt(deviation, 0),))


def _gamma(shape: Expr, scale: Expr) -> Law:
    def cgf(t: Expr) -> Expr:
        return -shape * log(1 - scale * t) - shape * scale * t

    return Law(shape * scale, cgf, (Gt(shape, 0), Gt(scale, 0)), upper=1 / scale)


def _exponential(rate: Expr) -> Law:
    return Law(1 / rate, _gamma(S.One, 1 / rate).cgf, (Gt(rate, 0),), upper=rate)


def _laplace(mean: Expr, scale: Expr) -> Law:
    return Law(mean, lambda t: -log(1 - scale**2 * t**2), (Gt(scale, 0),), -1 / scale, 1 / scale)


def _uniform(left: Expr, right: Expr) -> Law:
    def cgf(t: Expr) -> Expr:
        z = (right - left) * t / 2
        return Piecewise((0, Eq(t, 0)), (log(sinh(z) / z), True))

    return Law((left + right) / 2, cgf, (Lt(left, right),))


def _poisson(rate: Expr) -> Law:
    return Law(rate, lambda t: rate * (exp(t) - 1 - t), (Gt(rate, 0),))


def _binomial(n: Expr, p: Expr, success: Expr, failure: Expr) -> Law:
    def cgf(t: Expr) -> Expr:
        return n * centred_cgf({S.Zero: 1 - p, S.One: p}, (success - failure) * t)

    return Law(n * (failure + p * (success - failure)), cgf, (is_whole(n), Ge(n, 0), Ge(p, 0), Le(p, 1)))


def _geometric(p: Expr) -> Law:
    """The number of trials up to and including the first success."""
    if p == 1:
        return Law(S.One, lambda t: S.Zero)

    def cgf(t: Expr) -> Expr:
        return -log((1 - (1 - p) * exp(t)) / p) - (1 - p) * t / p

    return Law(1 / p, cgf, (Gt(p, 0), Lt(p, 1)), upper=-log(1 - p))


def _negative_binomial(r: Expr, p: Expr) -> Law:
    """The failures before success number `r`, where `p` is the chance of a success."""
    one = _geometric(p)
    return Law(r * (one.mean - 1), lambda t: r * one.cgf(t), (Gt(r, 0), *one.conditions), upper=one.upper)


_LAWS: dict[str, Callable[..., Law]] = {
    "NormalDistribution": _normal,
    "GammaDistribution": _gamma,
    "ExponentialDistribution": _exponential,
    "ChiSquaredDistribution": lambda k: _gamma(k / 2, S(2)),
    "LaplaceDistribution": _laplace,
    "UniformDistribution": _uniform,
    "PoissonDistribution": _poisson,
    "BinomialDistribution": _binomial,
    "GeometricDistribution": _geometric,
    "NegativeBinomialDistribution": _negative_binomial,
}


def base_law(distribution: Any) -> Law | None:
    make = _LAWS.get(type(distribution).__name__)
    return None if make is None else make(*map(exact, distribution.args))


def refuse_if_heavy(quantity: Expr, variable: Any, conditions: Conditions) -> None:
    """Raise if the quantity, a function of the variable, outgrows the logarithm of its density."""
    distribution, x = variable.pspace.distribution, sp.Dummy("x", positive=True)
    support = getattr(distribution, "set", None)
    for side in (1, -1):
        try:
            if support is None or (support.sup if side > 0 else -support.inf) is not oo:
                continue
            density, value = exact(distribution.pdf(side * x)), quantity.xreplace({variable: side * x})
            params = Parameters([density, value], x, conditions)
            density, value, far = map(params.inward, (density, value, x))
            factors = [factor.as_base_exp() for factor in sp.Mul.make_args(density) if factor.has(far)]
            decay = Add(*(power * log(base) for base, power in factors))
            heavy = limit(decay / value, far, oo, params) == 0
            end = limit(value, far, oo, params) if heavy else None
        except (NoExpansion, UnknownSign, NotImplementedError):
            continue
        if end in (oo, -oo):
            tail, sign = ("upper", ">") if end is oo else ("lower", "<")
            raise ModelError(
                f"{quantity} has a heavy {tail} tail: its CGF is infinite for every lam {sign} 0. "
                "Truncate it, or use a bound on its moments instead."
            )


def unknown_law(variable: Any) -> UnsupportedError:
    law = type(variable.pspace.distribution).__name__.removesuffix("Distribution")
    known = ", ".join(name.removesuffix("Distribution") for name in _LAWS)
    return UnsupportedError(
        f"No CGF is known for {variable}, whose law is {law}. Known are {known}, and laws with a fixed "
        "number of values. If you have its CGF, pass that formula to dual, inverse_dual or envelope."
    )
