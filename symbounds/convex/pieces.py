"""Cut a function of `lam > 0` into smooth pieces, up to where it stops being finite."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp
from sympy import Expr, Gt, Lt, S, Symbol, oo

from symbounds.algebra import rational
from symbounds.algebra.conditions import Conditions
from symbounds.algebra.derivative import derivative
from symbounds.algebra.exponentials import exponential_weights
from symbounds.algebra.series.expansion import SWITCHES, NoExpansion, UnknownSign, choose
from symbounds.algebra.series.limits import limit, sign_above
from symbounds.algebra.signs import evident_sign, surely_positive
from symbounds.convex.invert import invert
from symbounds.convex.parameters import Parameters
from symbounds.errors import LimitError, UnsupportedError

MOST_PIECES = 40
_ENTIRE = (sp.exp, sp.sinh, sp.cosh, sp.tanh, sp.asinh, sp.atan, sp.sin, sp.cos, sp.erf, sp.erfc)
_UNDEFINED = (oo, -oo, S.NaN, S.ComplexInfinity)


@dataclass(frozen=True)
class Piece:
    """`formula` is smooth on `start < lam < end`. An end that is a `Min` is the first of several poles."""

    formula: Expr
    start: Expr
    end: Expr

    def where(self, lam: Symbol) -> Conditions:
        above = (Gt(lam, self.start, evaluate=False),) if self.start != 0 else ()
        return above + tuple(Lt(lam, end, evaluate=False) for end in finite_ends(self.end))


def finite_ends(end: Expr) -> tuple[Expr, ...]:
    """The points of which an end is the first: none for `oo`."""
    return () if end is oo else end.args if isinstance(end, sp.Min) else (end,)


def is_linear(f: Expr, lam: Symbol) -> bool:
    bend = derivative(f, lam, 2)
    return bend == 0 or (
        not bend.has(sp.exp, sp.cosh) and sp.count_ops(bend) < 60 and rational.cancel(bend) == 0
    )


def value_at(e: Expr, point: Expr, side: int, params: Parameters) -> Expr:
    """The one-sided limit at an end of a piece, where `e` is built from continuous functions."""
    if point is not oo:
        try:
            return _continuous_value(e, params.lam, point)
        except NoExpansion:
            pass
    return limit(e, params.lam, point, params, side)


def _continuous_value(e: Expr, lam: Symbol, point: Expr) -> Expr:
    """Substitute from the inside out, and give up at a singular part, which a factor 0 could hide."""
    if e == lam or not e.has(lam):
        return point if e == lam else e
    value = e.func(*(_continuous_value(part, lam, point) for part in e.args))
    if value.has(*_UNDEFINED) or (value.is_Pow and value.base == 0):
        raise NoExpansion("singular")
    if (e.is_Add and _is_zero(value)) or (isinstance(value, sp.Sum) and value.function == 0):
        return S.Zero
    return value


def _is_zero(constant: Expr) -> bool:
    """A root of a quadratic, put back in, gives 0 only once its square root is squared."""
    has_root = any(x.exp.is_Rational and x.exp.q == 2 for x in constant.atoms(sp.Pow))
    if has_root and sp.count_ops(constant) < 200:
        constant = sp.expand(sp.fraction(sp.together(constant))[0])
    return bool(rational.cancel(constant) == 0)


def split(f: Expr, params: Parameters, upper: Expr = oo) -> list[Piece]:
    """The pieces from 0 up to `upper`, or to the first point past which `f` is infinite or not real."""
    pieces: list[Piece] = []
    start, singular = S.Zero, False
    while len(pieces) < MOST_PIECES:
        switches: dict[Expr, int] = {}
        formula = _resolve(f, start, params, switches)
        guards = None if formula.has(*_UNDEFINED) else _guards(formula, start, params)
        if guards is None or (singular and value_at(pieces[-1].formula, start, -1, params).is_infinite):
            return pieces
        end, zeros = _first_end(switches | guards, Piece(f, start, upper), params)
        pieces.append(Piece(formula, start, end))
        if isinstance(end, sp.Min) and not is_steep(pieces[-1], params):
            raise UnknownSign(end.args[0] - end.args[1])
        if end == upper or isinstance(end, sp.Min) or is_steep(pieces[-1], params):
            return pieces
        start, singular = end, any(guard in guards for guard in zeros)
    raise LimitError(f"The function has more than {MOST_PIECES} pieces.")


def _resolve(e: Expr, start: Expr, params: Parameters, switches: dict[Expr, int]) -> Expr:
    """The formula that holds just above `start`. `switches` gains the differences whose signs chose it."""
    if not e.has(params.lam) or not e.has(*SWITCHES, sp.Heaviside):
        return e
    if isinstance(e, sp.Heaviside):
        e = e.rewrite(sp.Piecewise)
    if not isinstance(e, SWITCHES):
        return e.func(*(_resolve(part, start, params, switches) for part in e.args))

    def sign(gap: Expr) -> int:
        gap = _resolve(gap, start, params, switches)
        side = _sign_above(gap, start, params)
        if side and gap.has(params.lam):
            switches[gap] = side
        return side

    return _resolve(choose(e, sign), start, params, switches)


def _sign_above(e: Expr, start: Expr, params: Parameters) -> int:
    return evident_sign(e) or sign_above(e, params.lam, start, params)


def _guards(formula: Expr, start: Expr, params: Parameters) -> dict[Expr, int] | None:
    """What must not vanish, with its sign, inner parts first; `None` if the formula is not real here."""
    guards: dict[Expr, int] = {}
    for part in sp.postorder_traversal(formula):
        if not part.has(params.lam) or not (part.is_Pow or part.is_Function) or isinstance(part, _ENTIRE):
            continue
        inner, any_sign = part.args[0], part.is_Pow and part.exp.is_integer
        if any_sign and part.exp.is_nonnegative:
            continue
        if isinstance(part, sp.atanh | sp.asin):
            inner = 1 - inner**2
        elif not (part.is_Pow or isinstance(part, sp.log)):
            name = part.func.__name__
            raise UnsupportedError(
                f"Cannot tell where {name} is smooth. Use powers, exp, log and hyperbolics."
            )
        weights = mixture(inner, params)
        if weights is not None and params.sign_on(rational.cancel(sum(weights.values()))) == 1:
            continue
        sign = _sign_above(inner, start, params)
        if sign == 0 or (sign < 0 and not any_sign):
            return None
        if inner.has(params.lam):
            guards[inner] = sign
    return guards


def mixture(e: Expr, params: Parameters) -> dict[Expr, Expr] | None:
    """`{x_j: p_j}` if `e` is `sum p_j exp(x_j lam)` with each weight shown nonnegative."""
    weights = exponential_weights(e, params.lam)
    return weights if weights is not None and all(map(params.nonnegative, weights.values())) else None


def _first_end(signs: dict[Expr, int], span: Piece, params: Parameters) -> tuple[Expr, list[Expr]]:
    """The first point of the span where one of the expressions vanishes, and those that do."""
    upper, free = span.end, span.formula.free_symbols | span.end.free_symbols
    ends: dict[Expr, list[Expr]] = {} if upper is oo else {upper: []}
    for e, sign in signs.items():
        for zero in _zeros(e, sign, Piece(e, span.start, sp.Min(*ends, evaluate=False)), params):
            order = {end: params.sign_on(zero - end) for end in ends}
            if same := [end for end in ends if order[end] == 0]:
                # The later form is kept: it is a guard's, and the formula is visibly singular there.
                found = ends.pop(same[0])
                ends[upper if same[0] == upper else zero] = [*found, e]
            elif not zero.free_symbols <= free:
                if not any(params.nonnegative(zero - end) for end in ends):
                    raise UnsupportedError(
                        f"Each term of a sum stops being finite at its own point, {params.outward(zero)}. "
                        "Give the sum's length and terms values first, or make the CGF with sb.cgf."
                    )
            elif 1 not in order.values():
                ends = {end: found for end, found in ends.items() if order[end] is None} | {zero: [e]}
    if len(ends) > 1:
        if upper in ends:
            raise UnknownSign(next(end for end in ends if end != upper) - upper)
        return sp.Min(*ends, evaluate=False), []
    return next(iter(ends.items()), (oo, []))


def _zeros(e: Expr, sign: int, span: Piece, params: Parameters) -> list[Expr]:
    """Points above the span's start that include every zero of `e` inside it."""
    lam, where = params.lam, span.where(params.lam)
    if surely_positive(sign * e):
        return []
    if not derivative(e, lam).has(lam):
        if params.nonnegative(sign * derivative(e, lam)):
            return []
        params.sign(derivative(e, lam))
        return [sp.factor_terms(-e.subs(lam, 0) / derivative(e, lam))]
    factors = [f.base if f.is_Pow else f for f in sp.Mul.make_args(rational.factor(e)) if f.has(lam)]
    if len(factors) > 1 or not derivative(factors[0], lam).has(lam):
        return [z for f in factors for z in _zeros(f, _sign_above(f, span.start, params), span, params)]
    if params.sign_on(e, where):
        return []
    if e.is_polynomial(lam) and (polynomial := sp.Poly(e, lam)).degree() == 2:
        a, b, c = polynomial.all_coeffs()
        spread = b**2 - 4 * a * c
        if params.sign_on(a) and params.sign_on(spread) == 1:
            both = [(side * sp.sqrt(spread) - b) / (2 * a) for side in (1, -1)]
            sides = [0 if params.vanishes(z - span.start) else params.sign_on(z - span.start) for z in both]
            if None not in sides:
                return [zero for zero, side in zip(both, sides, strict=True) if side == 1]
    root = invert(e, S.Zero, params, where)
    zero = None if root is None else root.opened(root.at(lam))
    if zero is None or zero.has(sp.I, *_UNDEFINED):
        raise UnsupportedError(
            f"Cannot find where {params.outward(e)} is 0, nor show that it never is. Give upper=, below "
            "that point, and use powers, exp, log and hyperbolics."
        )
    return [zero] if params.sign(zero - span.start) > 0 else []


@lru_cache(maxsize=64)
def is_steep(piece: Piece, params: Parameters) -> bool:
    """Whether the slope is seen to grow without bound at the end, or at whichever of several comes first.

    It looks at one term at a time, so a term whose weight may be 0 needs no case of its own.
    """
    lam, slope = params.lam, derivative(piece.formula, params.lam)
    if piece.end is oo:
        bend = derivative(slope, lam)
        return bool(
            not piece.formula.has(sp.log) and bend.is_positive and derivative(bend, lam).is_nonnegative
        )
    terms = [
        term.as_independent(lam, as_Add=False) for term in sp.Add.make_args(sp.expand_mul(slope, deep=False))
    ]
    for point in finite_ends(piece.end):
        weights = []
        for scale, core in terms:
            try:
                _continuous_value(core, lam, point)
            except NoExpansion:
                edge = limit(core, lam, point, params, -1)
                weights += [scale * sp.sign(edge)] if edge in (oo, -oo) else []
        if not (all(map(params.nonnegative, weights)) and 1 in map(params.sign_on, weights)):
            return False
    return True
