"""Sums of exponentials, which are the moment generating functions of finite laws."""

from __future__ import annotations

from sympy import Add, Expr, Mul, S, Symbol, cosh, exp, log, ordered


def exponential_weights(e: Expr, lam: Symbol) -> dict[Expr, Expr] | None:
    """`{x_j: p_j}` if `e` is `sum p_j exp(x_j lam)`."""
    weights: dict[Expr, Expr] = {}
    pending = [(S.One, e.rewrite(cosh, exp) if e.has(cosh) else e)]
    while pending:
        scale, term = pending.pop()
        own, rest = term.as_independent(lam, as_Add=False)
        if rest.is_Add:
            pending += [(scale * own, part) for part in rest.args]
            continue
        factors = [] if rest == 1 or own == 0 else Mul.make_args(rest)
        if not all(isinstance(factor, exp) for factor in factors):
            return None
        power = Add(*(factor.args[0] for factor in factors))
        slope = power.diff(lam)
        if slope.has(lam):
            return None
        weights[slope] = weights.get(slope, S.Zero) + scale * own * exp(power.subs(lam, 0))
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


def curved_terms(f: Expr, lam: Symbol, scale: Expr = S.One) -> list[tuple[Expr, Expr]]:
    """The terms of `f` that are not linear in `lam`, each as a constant factor and the rest."""
    own, core = f.as_independent(lam, as_Add=False)
    if core.is_Add:
        return [term for part in core.args for term in curved_terms(part, lam, scale * own)]
    return [(scale * own, core)] if core != lam and core.has(lam) else []
