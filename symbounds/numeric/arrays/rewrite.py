"""Other ways to write an expression, which lose fewer digits somewhere.

Each form has the expression's value wherever both are defined. Which is best at a point is settled by the
error bounds, so no rule here has to know where it helps.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache, partial, reduce
from itertools import permutations

from sympy import (
    Abs,
    Add,
    And,
    E,
    Expr,
    Function,
    KroneckerDelta,
    LambertW,
    Mul,
    Piecewise,
    Pow,
    Product,
    S,
    Sum,
    Symbol,
    binomial,
    cos,
    cosh,
    count_ops,
    erf,
    erfc,
    exp,
    factor,
    factorial,
    gamma,
    log,
    loggamma,
    sin,
    sinh,
    tanh,
)
from sympy.polys.fields import sfield

from symbounds.algebra.conditions import is_whole
from symbounds.algebra.hiding import StandIns
from symbounds.algebra.rational import factored
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.ranges import peel
from symbounds.numeric.arrays.primitives import (
    SERIES,
    BinomialMass,
    Erfc,
    Expm1,
    LambertGap,
    Larger,
    Log1p,
    Remainder,
    taylor_coefficient,
)

# Larger expressions are not multiplied out: that can take longer than high precision does.
_LARGEST = 80


@lru_cache(maxsize=4096)
def preferred(expression: Expr) -> Expr:
    """The form to try first. It is cheap to find, and nearly always at least as accurate."""
    if isinstance(expression, log):
        return _near_one(expression.args[0]) or expression
    if isinstance(expression, LambertW) and (gap := _lambert_gap(expression)) is not None:
        u, branch = gap.args
        return gap - 1 if branch else -exp(-u - gap)
    if isinstance(expression, Add):
        return cancel_anchors(expression, _anchored)
    if isinstance(expression, Sum):
        return _whole_less_one(expression)
    return _with_binomial_mass(expression) if expression.is_Mul else expression


def _with_binomial_mass(product: Mul) -> Expr:
    powers = [f for f in product.args if f.is_Pow and not f.exp.is_number]
    for choice in (f for f in product.args if isinstance(f, binomial)):
        n, k = choice.args
        for a, b in permutations(powers, 2):
            extra = (a.exp - k).expand(), (b.exp - n + k).expand()
            if all(x.is_Integer and x >= 0 for x in extra) and _fraction(a.base + b.base) == 1:
                rest = [f for f in product.args if f not in (choice, a, b)]
                mass = BinomialMass(n, k, _fraction(a.base), _fraction(b.base))
                return Mul(*rest, a.base ** extra[0], b.base ** extra[1], mass)
    return product


def _whole_less_one(total: Sum) -> Expr:
    """A sum over `i != k` as the whole sum less one term, which takes one pass for all `k`."""
    term, (index, lower, upper) = peel(total)
    for f in Mul.make_args(term):
        if f.is_Add and isinstance(delta := 1 - f, KroneckerDelta) and index in delta.args:
            skipped, rest = Add(*delta.args[:2]) - index, term / f
            if skipped.free_symbols and skipped.free_symbols.isdisjoint(rest.free_symbols | {index}):
                inside = And(lower <= skipped, skipped <= upper, is_whole(skipped))
                left_out = substitute(rest, {index: skipped})
                return Sum(rest, (index, lower, upper)) - Piecewise((left_out, inside), (0, True))
    return total


def _near_one(argument: Expr) -> Expr | None:
    if argument.is_Add and S.One in argument.args:
        return Log1p(argument - 1)
    top, bottom = argument.as_numer_denom()
    if (top.is_Add or bottom.is_Add) and not (top - bottom).is_Add and not argument.is_Add:
        return Log1p((top - bottom) / bottom)
    return None


def _lambert_gap(w: LambertW, anywhere: bool = False) -> Expr | None:
    """`1 + w`, if the argument is plainly negative, or else on request."""
    z, branch = (*w.args, S.Zero)[:2]
    if branch not in (0, -1):
        return None
    if z.could_extract_minus_sign() and any(isinstance(f, exp) and f.free_symbols for f in Mul.make_args(z)):
        exponents = Add(*(f.args[0] if f != E else 1 for f in Mul.make_args(z) if _is_exp(f)))
        rest = -Mul(*(f for f in Mul.make_args(z) if not _is_exp(f)))
        if rest == 1 or rest.is_positive:
            return LambertGap(_gathered(-1 - exponents) - log(rest), branch)
    return LambertGap(-log((-E * z).expand(deep=False)), branch) if anywhere or branch else None


def _is_exp(expression: Expr) -> bool:
    return isinstance(expression, exp) or expression == E


def _gathered(expression: Expr) -> Expr:
    """The expression over one denominator, if that cancels terms, as in `-1 + (d + 2u)/d`."""
    return min(expression, _fraction(expression), key=count_ops) if expression.is_Add else expression


def _anchored(f: Expr) -> list[tuple[int, Expr]]:
    """Ways to write `f` as a constant, plus a part that is accurate when it is small."""
    if isinstance(f, exp):
        return [(1, Expm1(f.args[0]))]
    if isinstance(f, cosh | cos):
        return [(1, 2 * sinh(f.args[0] / 2) ** 2 if isinstance(f, cosh) else -2 * sin(f.args[0] / 2) ** 2)]
    if isinstance(f, LambertW) and (gap := _lambert_gap(f)) is not None:
        return [(-1, gap)]
    return tails(f)


def tails(f: Expr) -> list[tuple[int, Expr]]:
    """`f` as its limit at either infinity, plus the rest. That dies away faster than precision can rise."""
    if isinstance(f, erf):
        return [(sign, -sign * Erfc(sign * f.args[0])) for sign in (1, -1)]
    if isinstance(f, tanh):
        return [(sign, -2 * sign / (1 + exp(2 * sign * f.args[0]))) for sign in (1, -1)]
    return [(2, -Erfc(-f.args[0]))] if isinstance(f, erfc) else []


def cancel_anchors(total: Add, anchored: Callable[[Expr], list[tuple[int, Expr]]]) -> Expr:
    """Write `c exp(x) - c` as `c expm1(x)`, and the like."""
    terms, new = set(total.args), []
    for term in total.args:
        factors = Mul.make_args(term)
        for place, f in enumerate(factors):
            for anchor, rest in anchored(f):
                scale = Mul(*factors[:place], *factors[place + 1 :])
                if {term, -scale * anchor} <= terms:
                    terms -= {term, -scale * anchor}
                    new.append(scale * rest)
    return Add(*terms, *new) if new else total


def alternatives(expression: Expr) -> Iterator[Expr]:
    """More forms, the cheapest first. Each is worked out only when it is asked for."""
    if preferred(expression) != expression:
        yield expression
    for rule in _RULES:
        if (form := _apply(rule, expression)) is not None:
            yield form


@lru_cache(maxsize=4096)
def _apply(rule: Callable[[Expr], Expr | None], expression: Expr) -> Expr | None:
    form = rule(expression)
    return (
        None
        if form is None or form == expression or form.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit)
        else form
    )


def _fraction(expression: Expr) -> Expr:
    hidden = StandIns()  # Powers stay as they are written, since another form may lose digits.
    return hidden.show(factored(hidden.hide(expression)))


def _steep(expression: Expr) -> bool:
    return any(p.exp.is_Integer and abs(p.exp) > 12 for p in expression.atoms(Pow))


def logarithm(x: Expr) -> Expr:
    """`log(x)` without forming `x`, which may be out of range. It is nan unless every part is positive."""
    if x.is_Mul:
        return Add(*map(logarithm, x.args))
    if isinstance(x, exp | Pow):
        return x.args[0] if isinstance(x, exp) else x.exp * logarithm(x.base)
    if isinstance(x, gamma | factorial):
        return loggamma(x.args[0] + int(isinstance(x, factorial)), evaluate=False)
    if isinstance(x, binomial):
        n, k = x.args
        signs = ((1, n), (-1, k), (-1, n - k))
        return Add(*(sign * loggamma(m + 1, evaluate=False) for sign, m in signs))
    if isinstance(x, cosh | sinh):
        return logarithm(exp(x.args[0]) / 2) + Log1p(exp(-2 * x.args[0]) * (1 if x.func is cosh else -1))
    if isinstance(x, Product):
        return Sum(logarithm(x.function), *x.limits)
    if x.is_Add and len(x.args) <= 6 and _grows(x):
        added = [term for term in x.args if not term.could_extract_minus_sign()]
        if added:
            total = reduce(_log_add, map(logarithm, added))
            taken = [exp(logarithm(-term) - total, evaluate=False) for term in x.args if term not in added]
            return total + Log1p(-Add(*taken)) if taken else total
    return log(x)


def _log_add(a: Expr, b: Expr) -> Expr:
    return Larger(a, b) + Log1p(exp(-Abs(a - b, evaluate=False), evaluate=False))


def _grows(x: Expr) -> bool:
    steep = any(not p.exp.is_Rational or abs(p.exp) > 16 for p in x.atoms(Pow))
    return steep or x.has(exp, cosh, sinh, gamma, factorial, binomial, Product)


def _through_logarithms(x: Expr) -> Expr | None:
    if isinstance(x, log):
        return logarithm(x.args[0])
    if isinstance(x, Mul | Pow) and _grows(x):
        sign = -1 if x.as_coeff_Mul()[0] < 0 else 1
        return sign * exp(logarithm(sign * x), evaluate=False)
    return None


def _from_one(x: Expr) -> Expr | None:
    if isinstance(x, log):
        return Log1p(_fraction(x.args[0] - 1))
    if isinstance(x, LambertW) and (gap := _lambert_gap(x, anywhere=True)) is not None:
        return gap - 1
    return None


def _one_fraction(x: Expr) -> Expr | None:
    if not x.is_Add:
        return None
    hidden = StandIns()
    rational = hidden.hide(x)
    # Only a W outside every other function: SymPy's own, such as Max, may refuse what stands in for it.
    opened = {name: isinstance(part, LambertW) and _from_one(part) or part for part, name in hidden.items()}
    return _fraction(rational.xreplace(opened))


def _conjugate(x: Expr) -> Expr | None:
    """`r + s = (r**2 - s**2) / (r - s)`, for a term `r` with a square root."""
    for term in x.args if x.is_Add else ():
        if any(
            f.is_Pow and f.exp.is_Rational and f.exp.q == 2 and f.base.is_Add for f in Mul.make_args(term)
        ):
            rest = x - term
            return _fraction(term**2 - rest**2) / (term - rest)
    return None


def _one_logarithm(x: Expr) -> Expr | None:
    """`c log a - c log b = c log(a/b)`."""
    terms, new = set(x.args if x.is_Add else ()), []
    parts = [(term, f) for term in x.args if term in terms for f in Mul.make_args(term) if isinstance(f, log)]
    for first, a in parts:
        for second, b in parts:
            if a != b and {first, second} <= terms and first / a + second / b == 0:
                terms -= {first, second}
                new.append(first / a * log(a.args[0] / b.args[0]))
    return Add(*terms, *new) if new else None


def _series(x: Expr, order: int) -> Expr | None:
    """Each function as Taylor terms plus a remainder, so that the terms cancel exactly, in symbols."""
    if not x.is_Add or count_ops(x) > _LARGEST:
        return None
    hidden = StandIns()
    opened = _open(x, order)
    if (
        not opened.has(Remainder)
        or count_ops(opened) > 4 * _LARGEST
        or _size(opened) > 3000
        or _steep(opened)
    ):
        return None
    field, fraction = sfield(hidden.hide(opened))
    parts = hidden.back
    places = [place for place, name in enumerate(field.symbols) if isinstance(parts[name], Remainder)]
    groups: dict[tuple[int, ...], dict] = {}
    for powers, coefficient in fraction.numer.terms():
        groups.setdefault(tuple(powers[place] for place in places), {})[powers] = coefficient
    if len(fraction.numer) + len(fraction.denom) > 300:
        return None
    # Factors such as (q - p)**2 keep digits, but a long polynomial can take minutes to factor.
    sums = (field.ring(group).as_expr() for group in groups.values())
    top = Add(*(factor(x) if len(x.args) <= 24 and len(x.free_symbols) <= 5 else x for x in sums))
    return (top / factor(fraction.denom.as_expr())).xreplace(parts)


def _size(x: Expr) -> int:
    """A rough count of the terms that multiplying out gives."""
    if x.is_Pow and x.exp.is_Integer:
        return int(binomial(_size(x.base) + min(abs(x.exp), 50) - 1, min(abs(x.exp), 50)))
    if x.is_Add or x.is_Mul:
        return int(x.func(*map(_size, x.args)))
    return 1


def _open(x: Expr, order: int) -> Expr:
    if x.is_Add or x.is_Mul or (x.is_Pow and x.exp.is_Integer):
        return x.func(*(_open(part, order) for part in x.args))
    if x.is_Pow and (x.base.is_Add or not x.exp.is_Rational) and x.free_symbols:
        x = exp(x.exp * log(x.base), evaluate=False)
    name = x.func.__name__
    if SERIES.get(name) is not x.func or not x.free_symbols:
        return x
    small = _fraction(x.args[0] - 1) if isinstance(x, log) else x.args[0]
    inner = (
        _open(x.args[0], order) - 1 if isinstance(x, log) and small.atoms(Function) else _open(small, order)
    )
    terms = [taylor_coefficient(name, k) * inner**k for k in range(order)]
    return Add(*terms) + inner**order * Remainder(small, Symbol(name), order)


_RULES = (
    _from_one,
    _through_logarithms,
    _one_logarithm,
    _conjugate,
    _one_fraction,
    partial(_series, order=2),
    partial(_series, order=5),
)
