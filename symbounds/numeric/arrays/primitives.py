"""Functions that appear only in rewritten expressions, each with an accurate way to evaluate it."""

from __future__ import annotations

from typing import Any

from sympy import Expr, S, asin, asinh, atan, atanh, cos, cosh, erf, exp, log, sin, sinh, tan, tanh

from symbounds.algebra.special import Evaluate, Special


class Log1p(Special):
    """`log(1 + x)`."""


class Expm1(Special):
    """`exp(x) - 1`."""


class Erfc(Special):
    """`erfc`, which SymPy would write as `2 - erfc(x)` at `-x`."""

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        # From the argument's two ends: deep in the tail, Arb's own bound for a ball is far too wide.
        x = evaluate(self.args[0])
        return x.lower().erfc().union(x.upper().erfc())


class Larger(Special):
    """`Max` of two. SymPy's own refuses what it takes to be complex, as it does W on branch -1."""


class LambertGap(Special):
    """`LambertGap(u, branch)` is `1 + W(-exp(-1-u))`."""


class BinomialMass(Special):
    """`BinomialMass(n, k, p, q)` is `binomial(n, k) p^k q^(n-k)`, where `q = 1 - p`."""


class Remainder(Special):
    """`Remainder(x, name, n)` is what `SERIES[name]` adds to its first `n` Taylor terms, over `x**n`."""


# The Taylor coefficients at 0 of each are at most about 1 in size. That of `log` is about 1, of `log(1+x)`.
SERIES = {f.__name__: f for f in (exp, log, sinh, cosh, tanh, sin, cos, tan, asin, atan, asinh, atanh, erf)}


def taylor_coefficient(name: str, k: int) -> Expr:
    return SERIES[name].taylor_term(k - (name == "log"), S.One)
