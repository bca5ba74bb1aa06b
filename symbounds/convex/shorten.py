"""Short forms of a dual's value. The prover checks the one that is chosen."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp
from sympy import Expr, S, log

from symbounds.algebra import rational
from symbounds.convex.invert import Core, Solution

Sign = Callable[[Expr], int | None]


def forms(e: Expr, root: Solution, sign: Sign) -> list[Expr]:
    """Equal forms of `e`, in the root's cores. `sign` gives the sign of a factor, where it is known."""
    e = _split_logs(e, root, sign)
    held = {part: sp.Dummy() for part in sp.ordered(e.atoms(log))}
    flat = e.xreplace(held)
    if not held:
        whole, cleared = rational.factor(e), _rationalised(e, root)
        return [form for x in (whole, cleared) for form in (x, sp.expand(x), sp.factor_terms(sp.expand(x)))]
    weights = {part: flat.diff(symbol) for part, symbol in held.items()}
    if any(weight.has(*held.values()) for weight in weights.values()):
        return [e]
    groups: dict[Expr, Expr] = {}
    for part, raw in weights.items():
        weight = rational.factor(raw)
        key, power = (rational.factor(-weight), -1) if rational.factor(-weight) in groups else (weight, 1)
        groups[key] = groups.get(key, S.One) * part.args[0] ** power
    logs = sp.Add(*(_weighted(weight, argument, sign) for weight, argument in groups.items()))
    rest = flat.xreplace(dict.fromkeys(held.values(), S.Zero))
    return [
        form
        for x in (rational.factor(rest), _rationalised(rest, root))
        for form in (x + logs, sp.factor_terms(x + logs))
    ]


def _square_roots(root: Solution) -> list[Core]:
    return [core for core in reversed(root.cores) if core.power in (S.Half, -S.Half)]


def _rationalised(e: Expr, root: Solution) -> Expr:
    """With each square root `r` only to the first power, and not below the line."""
    for core in _square_roots(root):
        r = core.symbol
        if not e.has(r) or not e.is_rational_function(r):
            continue
        square = core.base if core.power == S.Half else 1 / core.base
        (a, b), (c, d) = (_halves(part, r, square) for part in sp.fraction(sp.together(e)))
        norm = rational.factor(c**2 - d**2 * square)
        if norm != 0:
            e = rational.factor((a * c - b * d * square) / norm) + rational.factor((b * c - a * d) / norm) * r
    return rational.factor(e)


def _halves(polynomial: Expr, r: sp.Symbol, square: Expr) -> tuple[Expr, Expr]:
    """`(a, b)` with the polynomial equal to `a + b r`."""
    terms = sp.Poly(polynomial, r).terms()
    even, odd = (sp.Add(*(c * square ** (k // 2) for (k,), c in terms if k % 2 == rest)) for rest in (0, 1))
    return even, odd


def _weighted(weight: Expr, argument: Expr, sign: Sign) -> Expr:
    """`weight * log(argument)`, turned so that the weight is positive unless the argument is a reciprocal."""
    top, bottom = sp.fraction(argument)
    if top == 1 or (bottom != 1 and sign(weight) == -1):
        weight, argument = -weight, 1 / argument
    return sp.factor_terms(weight) * log(argument)


def _split_logs(e: Expr, root: Solution, sign: Sign) -> Expr:
    roots = {core.symbol: core for core in root.cores if core.power is not None and not core.power.is_integer}

    def opened(argument: Expr) -> Expr:
        if argument in roots:
            return roots[argument].power * opened(roots[argument].base)
        argument = min(rational.factor(argument), _rationalised(argument, root), key=sp.count_ops)
        pairs = [factor.as_base_exp() for factor in sp.Mul.make_args(argument) if factor != -1]
        signs = [sign(base) for base, _ in pairs]
        if not all(signs):
            return log(argument)
        parts = (opened(b) if b in roots else log(own * b) for own, (b, _) in zip(signs, pairs, strict=True))
        return sp.expand_log(
            sp.Add(*(power * part for part, (_, power) in zip(parts, pairs, strict=True))), factor=True
        )

    return e.replace(lambda part: isinstance(part, log), lambda part: opened(part.args[0]))


def finished(e: Expr, sign: Sign) -> Expr:
    """With exponentials joined, absolute values of known sign opened, and `a**2 / |a|` as `|a|`."""
    if e.has(sp.exp) and any(sum(map(_is_exponential, product.args)) > 1 for product in e.atoms(sp.Mul)):
        e = sp.powsimp(e, combine="exp", deep=True)
    e = e.xreplace({size: own * size.args[0] for size in e.atoms(sp.Abs) if (own := sign(size.args[0]))})
    for size in e.atoms(sp.Abs):
        t, inner = sp.Dummy(positive=True), size.args[0]
        squares = {
            power: t**power.exp for power in e.atoms(sp.Pow) if power.base == inner and power.exp.is_even
        }
        e = e.xreplace({size: t, **squares}).xreplace({t: size})
    return e


def _is_exponential(factor: Expr) -> bool:
    base, power = factor.as_base_exp()
    return base is S.Exp1 or not power.is_Rational
