"""Sums of exponentials, which are the moment generating functions of finite laws."""

from __future__ import annotations

from sympy import Add, Expr, Mul, S, Symbol, cosh, exp, log, ordered


def exponential_weights(e: Expr, lam: Symbol) -> dict[Expr, Expr] | None:
    """`{x_j: p_j}` if `e` is `sum p_j exp(x_j lam)`."""
    weights: dict[Expr, Expr] = {}
    for scale, rest in reversed(_scaled_terms(e.rewrite(cosh, exp) if e.has(cosh) else e, lam)):
        factors = [] if rest == 1 or scale == 0 else Mul.make_args(rest)
        if not all(isinstance(factor, exp) for factor in factors):
            return None
        power = Add(*(factor.args[0] for factor in factors))
        slope = power.diff(lam)
        if slope.has(lam):
            return None
        weights[slope] = weights.get(slope, S.Zero) + scale * exp(power.subs(lam, 0))
    return weights


def from_one_value(f: Expr, lam: Symbol) -> Expr:
    """With each `log(p exp(a lam) + q exp(b lam))` as `b lam + log(p exp((a - b) lam) + q)`."""

    def shifted(argument: Expr) -> Expr:
        weights = exponential_weights(argument, lam)
        if weights is None or len(weights) < 2:
            return log(argument)
        least = min(weights) if all(x.is_Rational for x in weights) else next(ordered(weights))
        return least * lam + log(Add(*(p * exp((x - least) * lam) for x, p in weights.items())))

    return f.replace(log, shifted)


def curved_terms(f: Expr, lam: Symbol) -> list[tuple[Expr, Expr]]:
    """The terms of `f` that are not linear in `lam`, each as a constant factor and the rest."""
    return [(scale, core) for scale, core in _scaled_terms(f, lam) if core != lam and core.has(lam)]


def _scaled_terms(f: Expr, lam: Symbol, scale: Expr = S.One) -> list[tuple[Expr, Expr]]:
    own, core = f.as_independent(lam, as_Add=False)
    if core.is_Add:
        return [term for part in core.args for term in _scaled_terms(part, lam, scale * own)]
    return [(scale * own, core)]
